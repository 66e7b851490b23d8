use cluster::{Config, Login};
use inventory::Inventory;

use crate::{cluster_console::ClusterConsole, schema, web_console::WebConsole};

const HOSTS: &str = "[masters]\nm\n[nodes]\nm";

#[test]
fn no_variable_is_declared_twice() {
    let mut names = Vec::from_iter(schema().honoured().flat_map(|about| about.names));
    names.sort();
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}

#[test]
fn each_release_has_its_own_consoles() {
    let consoles = |release| {
        let vars = format!("deployment_type=origin\nopenshift_release='{release}'");
        let hosted = fixtures::cluster_with(schema(), HOSTS, &vars).config.hosted;
        (hosted.addon::<WebConsole>().is_some(), hosted.addon::<ClusterConsole>().is_some())
    };
    let expected = [(false, false), (true, false), (true, false), (true, true)];
    assert_eq!(["3.7", "3.9", "3.10", "3.11"].map(consoles), expected);
}

#[test]
fn a_fault_in_an_addons_own_variable_is_found_at_its_line() {
    for (line, expected) in [
        ("openshift_web_console_nodeselector={'a': 'b'}", "could run nowhere: no node has a=b"),
        ("openshift_web_console_inactivity_timeout_minutes=3", "must be 0, or at least 5"),
        ("openshift_console_key=/a.key", "openshift_console_key needs openshift_console_cert"),
        ("openshift_console_instal=false", "is not a variable"),
    ] {
        let text = format!(
            "{HOSTS} openshift_node_group_name=node-config-all-in-one\n[all:vars]\n\
            openshift_deployment_type=origin\nopenshift_release=3.11\n{line}\n"
        );
        let inventory = Inventory::parse("hosts", &text).unwrap();
        let (_, findings) = Config::read(inventory, schema(), &Login::default());
        let found = findings.iter().find(|it| it.message.contains(expected));
        assert_eq!(found.and_then(|it| Some(it.location.as_ref()?.line)), Some(8), "{findings:?}");
    }
}
