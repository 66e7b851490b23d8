//! Reading inventories and arguments, and refusing bad ones.

use std::fs;

use serde_json::json;
use tests::{Installer, Run};

use crate::example;

fn last_line(install: &Installer) -> usize {
    fs::read_to_string(install.folder().join("hosts")).unwrap().lines().count()
}

#[test]
fn a_bad_line_is_refused_with_its_file_and_number() {
    let install = example("three-hosts");
    for (line, complaint) in [
        ("[nodes:banana]", "unknown type"),
        ("openshift_release=9.9", "does not support origin 9.9"),
        ("osm_cluster_network_cidr=banana", "must be an IPv4 range"),
        ("openshift_portal_net=10.128.0.0/16", "overlaps"),
        ("oreg_auth_user=puller", "needs oreg_auth_password"),
    ] {
        let number = last_line(install.set(&[line]));
        install.run("plan --offline").exits(2).says(complaint).says(&format!("hosts:{number}"));
        let checked = install.json("check --offline").exits(2).document();
        let error =
            checked["findings"].as_array().unwrap().iter().find(|f| f["severity"] == "error");
        assert_eq!(
            error.map(|f| (&f["file"], &f["line"])),
            Some((&json!("hosts"), &json!(number)))
        );
    }
}

#[test]
fn an_apply_of_a_bad_inventory_ends_with_a_summary() {
    let install = example("three-hosts");
    install.set(&["[nodes:banana]"]);
    assert_eq!(install.json("apply").exits(2).changes_nothing().summary()["outcome"], "bad_input");
}

#[test]
fn a_bad_line_is_not_shown_if_it_may_hold_a_secret() {
    let install = example("three-hosts");
    let number = last_line(install.set(&["ansible_ssh_pass: hunter2"]));
    install.run("plan --offline").exits(2).says(&format!("hosts:{number}")).never_says("hunter2");
}

#[test]
fn a_misspelt_variable_is_a_warning_with_a_suggestion() {
    let install = example("three-hosts");
    install.set(&["openshift_relase=3.11"]);
    install.run("check --offline").exits(0).says("did you mean openshift_release?");
}

#[test]
fn bad_arguments_are_refused() {
    let install = example("three-hosts");
    for (arguments, complaint) in [
        ("plan --offline -i absent", "cannot read absent"),
        ("plan --offline --phase banana", "certificates"),
        ("plan --offline --limit banana", "banana"),
        ("plan --offline --phase etcd --from etcd", "cannot be used with"),
        ("plan --offline --ssh-common-args \"'\"", "quote that is not closed"),
        ("aply", "apply"),
    ] {
        install.run(arguments).exits(2).says(complaint);
    }
}

#[test]
fn the_inventory_is_printed_as_it_was_read() {
    let read = example("three-hosts").json("inventory -e debug_level=4").exits(0).document();
    let node = &read["hostvars"]["node2.example.com"];
    assert_eq!(node["openshift_node_group_name"], "node-config-compute");
    assert_eq!((&node["openshift_release"], &node["debug_level"]), (&json!("3.11"), &json!("4")));
    assert!(read["groups"]["masters"].to_string().contains("master.example.com"), "{read}");
}

#[test]
fn phases_are_listed_in_order_without_an_inventory() {
    let run = |arguments| Run::from(Installer::new("").command(arguments).output().unwrap());
    let text = run("phases").exits(0).stdout;
    let names: Vec<_> = text.lines().map(|line| line.split(' ').next().unwrap()).collect();
    let order =
        ["initialize", "prerequisites", "certificates", "etcd", "masters", "nodes", "network"];
    assert_eq!(
        names.iter().copied().filter(|name| order.contains(name)).collect::<Vec<_>>(),
        order
    );

    let listed = run("phases --output json").exits(0).document();
    let listed: Vec<_> = listed["phases"].as_array().unwrap().iter().map(|p| &p["name"]).collect();
    assert_eq!(listed, names);
}

#[test]
fn a_fault_in_a_credential_does_not_show_it() {
    let install = example("three-hosts");
    let yaml = "openshift_additional_registry_credentials:\n- host: a.example.com\n  usr: me\n  password: hunter2\n";
    fs::create_dir(install.folder().join("group_vars")).unwrap();
    fs::write(install.folder().join("group_vars/all.yml"), yaml).unwrap();
    let run = install.set(&["rhsub_ak=hunter2"]).run("check --offline").exits(2);
    run.says("all.yml:").says("rhsub_").never_says("hunter2");
}

#[test]
fn a_repeated_option_counts_on_both_sides_of_the_command() {
    let install = example("three-hosts");
    let run =
        install.run("-e debug_level=x -u check check -e openshift_portal_net=y -u b --offline");
    run.exits(2).says("debug_level").says("openshift_portal_net");
    install.run("-e debug_level=x check -e debug_level=4 --offline").exits(0);
}

#[test]
fn output_that_is_lost_is_a_failure() {
    let full = fs::File::create("/dev/full").unwrap();
    let ended = example("three-hosts").command("phases").stdout(full).output().unwrap();
    let said = String::from_utf8_lossy(&ended.stderr);
    assert_eq!(ended.status.code(), Some(1), "{said}");
    assert!(said.contains("cannot write the output: No space left"), "{said}");
}
