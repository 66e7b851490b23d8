//! What `-i`, `-e` and `--limit` may name: directories, host lists, programs and files of variables.
#![cfg(test)]

mod support;

use std::fs;
use std::os::fd::AsRawFd;
use std::os::unix::fs::symlink;
use std::process::Command;

use inventory::{Inventory, MAX_FOLDER_DEPTH, Vault};
use serde_json::json;
use support::{Site, assert_says, host_names, hostvars, utf16, var};

#[test]
fn a_directory_is_read_by_name_without_what_editors_leave() {
    let site =
        Site::new(&[("d/b/x", "b"), ("d/a", "a"), ("d/c.yml", "g: {hosts: c}"), ("d/e", "")]);
    for name in ["a~", ".a.swp", "a.bak", "a.orig", "README.md", "x.ini", "b/group_vars/all"] {
        site.write(&format!("d/{name}"), "[broken");
    }
    symlink("nobody@nowhere", site.path("d/.#a")).unwrap();
    let inventory = site.load(&["d"]).unwrap();
    assert_eq!(host_names(&inventory), "a b c");
    assert_eq!(inventory.hosts()[1].file, Some(site.path("d/b/x").into()));
    assert_says(inventory.warnings(), "x.ini is skipped");
}

#[test]
fn a_list_of_hosts_needs_no_file() {
    let load = |list: &str| Inventory::load(&[list.into()], &[], &Vault::default());
    let inventory = load("a, b:2222,[::1]:22,").unwrap();
    assert_eq!(
        hostvars(&inventory),
        json!({"a": {}, "b": {"ansible_port": 2222}, "::1": {"ansible_port": 22}})
    );
    assert_eq!(inventory.hosts()[0].file, None);
    assert_says(&load("a,b:x").unwrap_err(), "port");
    assert_says(&load("absent/a,b").unwrap_err(), "cannot read");
    assert_eq!(host_names(&Site::new(&[("a,b", "h")]).load(&["a,b"]).unwrap()), "h");
}

#[test]
fn a_pipe_is_read_when_it_is_named_and_skipped_in_a_folder() {
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::io::Write::write_all(&mut writer, b"g: {hosts: h}").unwrap();
    drop(writer);
    let path = format!("/dev/fd/{}", reader.as_raw_fd()).into();
    assert_eq!(host_names(&Inventory::load(&[path], &[], &Vault::default()).unwrap()), "h");

    for name in ["pipe", "host_vars", "group_vars/all", "group_vars/ungrouped/pipe"] {
        let site = Site::new(&[("hosts", "h"), ("group_vars/ungrouped/empty", "")]);
        assert!(Command::new("mkfifo").arg(site.path(name)).status().unwrap().success());
        assert_says(site.load(&[""]).unwrap().warnings(), "is skipped, because it is not a");
    }
}

#[test]
fn folders_that_never_end_or_lead_nowhere_are_refused() {
    for (target, cause) in [(".", "links to a folder that holds it"), ("absent", "cannot read")] {
        for (link, source) in [("d/link", "d"), ("group_vars/all/link", "hosts")] {
            let site = Site::new(&[("hosts", "h"), ("d/hosts", "h"), ("group_vars/all/a", "")]);
            symlink(target, site.path(link)).unwrap();
            assert_says(&site.load(&[source]).unwrap_err(), cause);
        }
    }
    let site = Site::new(&[(&format!("{}hosts", "d/".repeat(MAX_FOLDER_DEPTH + 1)), "h")]);
    assert_eq!(host_names(&site.load(&["d"]).unwrap()), "h");
    assert_says(&site.load(&[""]).unwrap_err(), "folders nest");
}

#[test]
fn links_cannot_multiply_a_folder_without_bound() {
    let site = Site::new(&[]);
    for name in 0..500 {
        site.write(&format!("leaf/{name}.txt"), "");
    }
    fs::create_dir(site.path("d")).unwrap();
    for name in 0..500 {
        symlink("../leaf", site.path(&format!("d/{name}"))).unwrap();
    }
    assert_says(&site.load(&["d", "d"]).unwrap_err(), "/d, the inventory's folders hold more");
}

#[test]
fn a_later_source_outranks_a_deeper_group_but_all_outranks_none() {
    let site = Site::new(&[
        ("one/hosts", "[child]\nh e=line\n[parent:children]\nchild\n[child:vars]\nc=inline\n"),
        ("one/group_vars/child", "{a: child, b: child}"),
        ("one/host_vars/h", "{d: one, e: one}"),
        ("one/more", ""),
        ("two/hosts", ""),
        ("two/group_vars/parent", "a: parent"),
        ("two/group_vars/all", "{b: all, c: all}"),
        ("two/host_vars/h", "d: two"),
    ]);
    let inventory = site.load(&["one/hosts", "two"]).unwrap();
    assert_eq!(
        hostvars(&inventory)["h"],
        json!({"a": "parent", "b": "child", "c": "all", "d": "two", "e": "one"})
    );
    let host = &inventory.hosts()[0];
    assert_eq!(inventory.host_assignments(host, "e").len(), 1);
    assert_eq!(inventory.first_of(host, &["a", "d"]).unwrap().name, "d");

    let again = site.load(&["one/hosts", "two", "two/../one/more"]).unwrap();
    assert_eq!(var(&again, "a").value, "child");
    assert_eq!(again.assignments().count(), inventory.assignments().count());
}

#[test]
fn only_the_variable_files_in_use_are_read_and_all_their_faults_reported() {
    let site = Site::new(&[
        ("hosts", "[g]\nh\n[empty]\n"),
        ("group_vars/empty", "["),
        ("group_vars/g.yml", "# nothing\n"),
        ("group_vars/g.json", "["),
        ("host_vars/other", "["),
    ]);
    assert_says(site.load(&["hosts"]).unwrap().warnings(), "g.json is skipped");

    site.write("group_vars/all", "password=hunter2\n");
    site.write("host_vars/h/a.yml", "password: 'hunter2\n");
    site.write("host_vars/h/b.yml", b"a\0:\0");
    let errors = site.load(&["hosts"]).unwrap_err();
    assert_eq!(errors.len(), 3);
    for (error, cause) in errors.chunks(1).zip(["not =", "unclosed quote", "UTF-16"]) {
        assert_says(error, cause);
    }
    assert!(!format!("{errors:?}").contains("hunter2"));
}

#[test]
fn extra_vars_come_from_files_and_yaml() {
    let site = Site::new(&[("hosts", "h"), ("host_vars/h", "a: 0"), ("vars", "a: 3.10\nb: 1\n")]);
    let inventory = site.load_with(&["hosts"], &[site.at("vars"), "{b: yes}".into()]).unwrap();
    assert_eq!(hostvars(&inventory)["h"], json!({"a": 3.1, "b": true}));
    assert_eq!(Vec::from_iter(inventory.extra_vars().map(|var| &var.text)), ["3.10", "yes"]);
    assert_says(&site.load_with(&[], &[site.at("absent")]).unwrap_err(), "cannot read");
    assert_says(&site.load_with(&[], &[site.at("hosts")]).unwrap_err(), "expected a mapping");
}

#[test]
fn a_pattern_takes_terms_from_a_file() {
    let site = Site::new(&[("hosts", "h[1:4]"), ("none", "\n")]);
    site.write("retry", utf16("h3\r\n\r\nh1\r\n", u16::to_le_bytes));
    let inventory = site.load(&["hosts"]).unwrap();
    let hosts = inventory.select(&format!("{},h4,!h1", site.at("retry"))).unwrap();
    assert_eq!(Vec::from_iter(hosts.iter().map(|host| &host.name)), ["h3", "h4"]);
    let empty = inventory.select(&format!("{},!h1", site.at("none")));
    assert_says(&[empty.unwrap_err()], "names no host");
}

fn program(body: &str) -> Site {
    let site = Site::new(&[("group_vars/all", "beside: 1")]);
    site.executable("hosts", &format!("#!/bin/sh\n{body}\n"));
    site
}

#[test]
fn a_program_lists_groups_and_hostvars() {
    let site = program(
        r#"[ "$1" = --list ] || exit 1; echo chatter >&2
        echo '{"a": ["h"], "b": {"children": ["a", "c"], "vars": {"v": 3.10}}, "old": {"w": 1},
               "_meta": {"hostvars": {"h": {"x": [true]}, "unlisted": {}}}}'"#,
    );
    let inventory = site.load(&["hosts"]).unwrap();
    assert_eq!(
        inventory.to_json(),
        json!({
            "groups": {"a": ["h"], "b": ["h"], "c": [], "old": ["old"]},
            "hostvars": {"h": {"beside": 1, "v": 3.1, "x": [true]}, "old": {"beside": 1, "w": 1}},
        })
    );
    assert!(inventory.warnings().is_empty());
    assert_eq!(var(&inventory, "v").text, "3.10");
    assert!(var(&inventory, "v").location.source.is_secret);
    assert!(!var(&inventory, "beside").location.source.is_secret);
}

#[test]
fn a_program_without_meta_is_asked_for_each_host() {
    let site = program(
        r#"case "$*" in --list) echo '{"g": ["a", "b", "c"]}';;
           "--host a") echo '{"v": 1}';; "--host c") echo usage >&2; exit 2;; esac"#,
    );
    let inventory = site.load(&["hosts"]).unwrap();
    assert_eq!(
        hostvars(&inventory),
        json!({"a": {"beside": 1, "v": 1}, "b": {"beside": 1}, "c": {"beside": 1}})
    );
    assert_says(inventory.warnings(), "--host c failed");
}

#[test]
fn a_program_that_fails_is_explained() {
    for (body, cause) in [
        ("echo hunter2; printf 'hunter2\\nno token\\n\\n' >&2; exit 3", "3): no token"),
        ("echo hunter2", "did not print JSON"),
        ("", "did not print JSON"),
        ("echo '[\"hunter2\"]'", "mapping of groups"),
        ("echo '{\"g\": {\"hosts\": \"hunter2\"}}'", "list of hosts"),
        ("exec yes hunter2", "printed more than"),
    ] {
        let errors = program(body).load(&["hosts"]).unwrap_err();
        assert_says(&errors, cause);
        assert!(!format!("{errors:?}").contains("hunter2"));
    }
    let site = Site::new(&[]);
    site.executable("hosts", "#!/bin/sh\r\necho {}\r\n");
    assert_says(&site.load(&["hosts"]).unwrap_err(), "not CRLF");
}

#[test]
fn text_that_is_executable_by_accident_is_read() {
    let site = Site::new(&[]);
    site.executable("ini", "a\n");
    site.executable("yaml", "g: {hosts: b}\n");
    assert_eq!(host_names(&site.load(&["ini", "yaml"]).unwrap()), "a b");
}
