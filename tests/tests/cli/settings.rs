//! `ansible.cfg` and the `ANSIBLE_*` variables.

use std::{
    fs::{self, Permissions},
    os::unix::fs::PermissionsExt as _,
};

use serde_json::{Value, json};
use tests::{Installer, Run};

use crate::example;

fn write(install: &Installer, name: &str, text: &str) {
    let path = install.folder().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Without `-i`, and with a home of its own.
fn run(install: &Installer, arguments: &str, environment: &[(&str, &str)]) -> Run {
    let mut command = install.command(arguments);
    command.env("HOME", install.folder().join("home")).envs(environment.iter().copied());
    command.output().unwrap().into()
}

fn hosts(run: Run) -> String {
    let listed = run.exits(0).document()["hostvars"].take();
    Vec::from_iter(listed.as_object().unwrap().keys().map(String::as_str)).join(" ")
}

const LIST: &str = "inventory --output json";

#[test]
fn the_first_file_is_read_and_variables_and_options_outrank_it() {
    let install = Installer::new("option");
    for name in ["here", "home/home", "named/named", "variable"] {
        write(&install, name, name.rsplit('/').next().unwrap());
    }
    install.configure("[defaults]\ninventory = here\n");
    write(&install, "home/.ansible.cfg", "[defaults]\ninventory = ~/home, $OTHER\n");
    write(&install, "named/ansible.cfg", "[defaults]\nhostfile = named\n");
    let named = ("ANSIBLE_CONFIG", "named");

    assert_eq!(hosts(run(&install, LIST, &[])), "here");
    assert_eq!(hosts(run(&install, LIST, &[named])), "named");
    assert_eq!(hosts(run(&install, LIST, &[named, ("ANSIBLE_INVENTORY", "variable")])), "variable");
    assert_eq!(hosts(install.json("inventory")), "option");
    let absent = run(&install, LIST, &[("ANSIBLE_CONFIG", "absent")]);
    assert_eq!(hosts(absent.says("ANSIBLE_CONFIG is passed over")), "here");

    fs::set_permissions(install.folder(), Permissions::from_mode(0o777)).unwrap();
    let passed_over = run(&install, LIST, &[("OTHER", "../variable")]);
    assert_eq!(hosts(passed_over.says("anyone may write this folder")), "home variable");
}

#[test]
fn a_file_as_people_save_it_reads_as_a_clean_one() {
    let install = Installer::new("one");
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for saved in [
        b"\xef\xbb\xbf[defaults]\r\ninventory = hosts\r\n".to_vec(),
        b"[defaults]\rinventory: hosts".to_vec(),
        b"# caf\xe9\n[defaults] ; ours\n\n  Inventory = \"./hosts\"  # mine\n  forks=5 ;more\n".to_vec(),
        b"[defaults]\ninventory = old\n[galaxy]\ntoken =\n[defaults]\ninventory =\n\thosts,\n\thosts\n".to_vec(),
        b"[DEFAULT]\ninventory = hosts\n[defaults]\nremote_user =\ncontrol_path = %(directory)s/%%h\n".to_vec(),
        utf16("\u{feff}[defaults]\r\ninventory = hosts\r\n"),
    ] {
        install.configure(&saved);
        assert_eq!(hosts(run(&install, LIST, &[])), "one", "{}", String::from_utf8_lossy(&saved));
    }
}

#[test]
fn a_fault_is_named_with_its_line_which_is_not_quoted() {
    let install = example("kubernetes");
    for (text, cause, line) in [
        ("forks = 5", "this line is in no section", 1),
        ("[defaults\n", "this section's name is not closed", 1),
        ("[galaxy]\nhunter3\n", "neither a setting nor a comment", 2),
        ("[defaults]\n\nforks = 0\n", "forks must be a whole number, 1 or more", 3),
        ("[defaults]\nhost_key_checking = Ture\n", "host_key_checking must be true or false", 2),
        ("[defaults]\nremote_user = a\n forks = 1\n", "goes on in the next line", 2),
        ("[defaults]\nhash_behaviour = deep\n", "must be replace or merge", 2),
        ("[ssh_connection]\nssh_args = -o 'hunter3\n", "has a quote that is not closed", 2),
        ("[defaults]\nvault_password_file = absent\n", "vault_password_file: cannot read", 2),
    ] {
        let run = install.configure(text).run("check --offline").exits(2).never_says("hunter3");
        run.says(cause).says(&format!("at ansible.cfg:{line}"));
    }
    install.configure("[privilege_escalation]\nbecome_method = su\n");
    let findings = install.json("check --offline").exits(0).findings();
    let expected = json!("become_method is su, and sudo is used instead");
    assert!(findings.iter().any(|it| it["message"] == expected), "{findings:?}");
}

#[test]
fn verbose_says_what_was_taken_and_from_where() {
    let install = example("kubernetes");
    install.configure(
        "[defaults]\nremote_user = ann\nforks = 7\nretry_files_enabled = no\n\
        [ssh_connection]\nssh_args = -o ProxyCommand='relay --pass hunter3 %h'\n",
    );
    run(&install, "check --offline -i hosts -v -f 3", &[("ANSIBLE_TIMEOUT", "9")])
        .exits(0)
        .says("remote_user = ann, from ansible.cfg:2")
        .says("ANSIBLE_TIMEOUT = 9, from the environment")
        .says("ssh_args = ")
        .never_says("hunter3")
        .never_says("forks")
        .never_says("retry_files");
    install.run("check --offline").exits(0).never_says("remote_user");
}

#[test]
fn vault_passwords_come_from_files_and_identities() {
    let case = xtask::workspace().join("crates/inventory/tests/cases/vault-whole-file");
    let expected: Value =
        serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
    let (install, case) = (Installer::new(""), case.display());
    let opens = |lines: String, options: &str| {
        install.configure(format!("[defaults]\ninventory = {case}/hosts\n{lines}"));
        let run = run(&install, &format!("{LIST} --show-secrets {options}"), &[]).exits(0);
        assert_eq!(run.document(), expected);
        run
    };
    write(&install, "wrong", "wrong");
    write(&install, "draft", &format!("#!/bin/sh\n[ $2 = live ] && cat {case}/vault-pass\n"));
    // Another process writes it: a thread that forked while we held it open would make it busy.
    let mut copy = std::process::Command::new("install");
    assert!(
        copy.args(["draft", "keys-client"])
            .current_dir(install.folder())
            .status()
            .unwrap()
            .success()
    );

    opens(format!("vault_password_file = {case}/vault-pass"), "");
    opens("vault_identity_list = test@wrong, live@keys-client".into(), "");
    opens(String::new(), "--vault-id live@keys-client");
    opens("vault_password_file = absent".into(), &format!("--vault-id {case}/vault-pass"))
        .says("warning: vault_password_file: cannot read absent");
}

#[test]
fn the_file_says_which_names_a_directory_skips_and_how_dictionaries_meet() {
    let install = Installer::new("");
    write(&install, "site/hosts.ini", "one d=\"{'a': 1}\"\n[all:vars]\nd={'b': 2}");
    write(&install, "site/key.creds", "[");
    write(&install, "site/old-hosts", "[");
    install.configure(
        "[defaults]\ninventory = site\nhash_behaviour = merge\ninventory_ignore_extensions = ~, .creds\n\
         [inventory]\nignore_patterns = ^old\n",
    );
    let listed = run(&install, LIST, &[]).exits(0).document();
    assert_eq!(listed["hostvars"], json!({"one": {"d": {"a": 1, "b": 2}}}));
}
