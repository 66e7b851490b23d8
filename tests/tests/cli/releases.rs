//! What single releases and deployment types do differently.

use std::{collections::BTreeSet, fs};

use tests::{Installer, files_under};

const HOST: &str = "one.example.com";

fn one_host() -> Installer {
    let hosts = ["masters", "etcd", "nodes"].map(|group| format!("[{group}]\n{HOST}\n")).concat();
    Installer::new(hosts + "[all:vars]\n")
}

/// The plan for one host with every role, and then the kinds of object and the images in it.
fn plan(variables: &[&str]) -> String {
    let install = one_host();
    let plan = install.set(variables).run("plan --offline --out out").exits(0).stdout;
    let mut used = BTreeSet::new();
    for (path, text) in files_under(&install.folder().join("out")) {
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        if path.starts_with("objects") {
            used.insert(format!("object {} of {}\n", field("kind: "), field("apiVersion: ")));
        }
        let lines = text.lines().map(|line| line.trim_start_matches([' ', '-']));
        let images = lines.filter_map(|line| line.strip_prefix("image: "));
        used.extend(images.map(|image| format!("image {image}\n")));
    }
    let steps = plan.split("Log: ").next().unwrap().replace(&format!(" on {HOST}"), "");
    steps + &String::from_iter(used)
}

fn openshift(deployment: &str, release: &str, more: &[&str]) -> String {
    let node = match release {
        "3.10" | "3.11" => "openshift_node_group_name=node-config-all-in-one",
        _ => "openshift_node_labels={'region': 'infra'}",
    };
    let names =
        format!("openshift_deployment_type={deployment}\nopenshift_release='{release}'\n{node}");
    plan(&[&[&*names], more].concat())
}

/// Even another order of its fields would restart every node of every installed cluster.
#[test]
fn a_nodes_configuration_is_as_it_was_released() {
    let install = one_host();
    install.set(&[
        "openshift_deployment_type=origin",
        "openshift_release=3.11",
        "openshift_node_group_name=node-config-all-in-one",
        "install_pod_network=routed",
    ]);
    install.run("plan --offline --out out").exits(0);
    let path = install.folder().join(format!("out/hosts/{HOST}/etc/origin/node/node-config.yaml"));
    assert_eq!(fs::read_to_string(path).unwrap(), include_str!("released/node-config.yaml"));
}

#[test]
fn cockpit_runs_on_enterprise_masters_that_ask_for_it() {
    let lines = ["osm_use_cockpit=true", "osm_cockpit_plugins=['cockpit-storaged']"];
    let plan = openshift("openshift-enterprise", "3.10", &lines);
    assert!(
        ["cockpit-ws", "cockpit-storaged", "cockpit.socket"].iter().all(|it| plan.contains(it)),
        "{plan}"
    );
    assert!(!openshift("origin", "3.10", &lines).contains("cockpit-ws"));
}

#[test]
fn an_image_of_3_9_may_be_named_in_parts() {
    let lines = [
        "openshift_service_catalog_image_version=v3.9.9",
        "openshift_web_console_prefix=mirror.test/a-",
    ];
    let plan = openshift("origin", "3.9", &lines);
    assert!(plan.contains("docker.io/openshift/origin-service-catalog:v3.9.9"), "{plan}");
    assert!(plan.contains("mirror.test/a-web-console:v3.9\n"), "{plan}");
}
