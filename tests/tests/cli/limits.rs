//! Inventories that are too large are refused by every command, and those that are only large are read.

use std::fs;

use serde_json::json;
use tests::Installer;

/// A master and `nodes` more. Lines that are set come under `[all:vars]`, from line 10 on.
fn cluster(nodes: usize) -> Installer {
    Installer::new(format!(
        "[masters]\nm\n[nodes]\nm openshift_node_group_name=node-config-master-infra\n\
         n[1:{nodes}] openshift_node_group_name=node-config-compute\n\
         [all:vars]\nopenshift_deployment_type=origin\nopenshift_release=3.11\n\
         openshift_master_default_subdomain=apps.example.com\n"
    ))
}

#[track_caller]
fn is_refused(install: &Installer, commands: &[&str], cause: &str, place: &str) {
    for command in commands {
        let run = install.run(command).exits(2).says(cause).says(place);
        assert_eq!(run.text().matches("error: ").count(), 1, "{run}");
    }
}

const CONFIGURING: [&str; 3] = ["check --offline", "plan --offline", "images"];

#[test]
fn an_alias_that_all_hosts_inherit_is_refused() {
    let install = cluster(200);
    fs::create_dir(install.folder().join("group_vars")).unwrap();
    let copies = format!("text: &a {}\ncopies: [{}]", "x".repeat(1 << 16), ["*a"; 200].join(","));
    fs::write(install.folder().join("group_vars/all"), copies).unwrap();
    for commands in [&CONFIGURING[..], &["inventory"]] {
        is_refused(&install, commands, "expand to more than 2 GiB", "group_vars/all:2");
    }
}

#[test]
fn a_flood_of_variables_is_refused() {
    let install = cluster(2);
    install.set(&[&String::from_iter((0..300_000).map(|n| format!("v{n}=1\n")))]);
    is_refused(&install, &["check --offline", "inventory"], "50000 different", "hosts:50006");
}

#[test]
fn a_costly_template_for_each_host_is_refused() {
    let install = cluster(400);
    install.set(&["openshift_docker_options=-{{ (inventory_hostname * 3000000) | length }}"]);
    is_refused(&install, &CONFIGURING, "templates of all hosts together", "hosts:10");
}

#[test]
fn a_long_setting_for_each_host_is_refused() {
    let install = cluster(400);
    let long = format!("openshift_docker_insecure_registries={}", "a,".repeat(20_000));
    is_refused(install.set(&[&long]), &CONFIGURING, "settings of all hosts", "hosts:10");

    fs::write(install.folder().join("dns.conf"), "#".repeat(1 << 20)).unwrap();
    install.set(&["openshift_node_dnsmasq_additional_config_file=dns.conf"]);
    is_refused(&install, &CONFIGURING[..1], "settings of all hosts", "hosts:10");
}

#[test]
fn every_node_as_a_master_is_refused() {
    let install = cluster(400);
    install.set(&["[masters:children]", "nodes"]);
    is_refused(&install, &CONFIGURING, "[masters] has more than 100 hosts", "hosts:5");
}

#[test]
fn a_fault_of_every_host_is_cut_short() {
    let install = cluster(2);
    install.set(&["[nodes]", "bare[1:3000]"]);
    install.run("check --offline").exits(2).says("the rest are not shown").says("1001 errors");
}

#[test]
fn fifty_thousand_hosts_pass() {
    let install = cluster(50_000);
    let mut lines = vec![
        "osm_cluster_network_cidr=10.0.0.0/8".to_owned(),
        "osm_host_subnet_length=8".into(),
        "openshift_public_hostname={{ inventory_hostname }}.example.com".into(),
    ];
    lines
        .extend((0..150).map(|n| format!("own_{n}=something that the site's other playbooks use")));
    install.set(&[&lines.join("\n")]).run("check --offline").exits(0).says("0 errors, 0 warnings");
}

#[test]
fn too_few_subnets_are_counted_and_either_remedy_works() {
    let install = cluster(600);
    install
        .run("check --offline")
        .exits(2)
        .says(
            "there are 601 nodes, and the pod network 10.128.0.0/14 has a /23 for only 512 of them",
        )
        .says("hosts:5")
        .says("widen osm_cluster_network_cidr to a /13, or lower osm_host_subnet_length to 8");
    for remedy in ["osm_cluster_network_cidr=10.128.0.0/13", "osm_host_subnet_length=8"] {
        install.set(&[remedy]).run("check --offline").exits(0);
    }
    install.set(&["osm_cluster_network_cidr=10.0.0.0/8", "osm_host_subnet_length=6"]);
    let run = install.run("check --offline").exits(2).says("has 262144 subnets of /26");
    run.says("narrow osm_cluster_network_cidr to a /10, or raise osm_host_subnet_length to 8");
}

#[test]
fn an_inventory_that_is_printed_in_pieces_is_one_document() {
    let install =
        Installer::new("b a='x\\n\\n'\na\n[g]\nb\n[empty]\n[all:vars]\nl=[1, {'k': 'a\\n\\n'}]\n");
    let run = install.json("inventory").exits(0);
    assert_eq!(run.stdout, format!("{:#}\n", run.document()));
    assert_eq!(run.document()["groups"], json!({ "empty": [], "g": ["b"] }));
    let text = install.run("inventory").exits(0).stdout;
    assert_eq!(text, resources::yaml::write(&run.document()).unwrap());

    let empty = Installer::new("");
    assert_eq!(empty.json("inventory").document(), json!({ "groups": {}, "hostvars": {} }));
    assert_eq!(empty.run("inventory").stdout, "groups: {}\nhostvars: {}\n");
}
