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
fn a_cluster_that_began_without_storage_and_metrics_gets_them_only_when_asked() {
    let images = |began_without, line: &str| {
        let vars = format!("deployment_type=kubernetes\n{line}");
        let mut cluster = fixtures::cluster_with(schema(), HOSTS, &vars);
        cluster.config.began_without_defaults = began_without;
        let all = crate::images(&cluster, &cluster.hosts[0]);
        ["local-path", "metrics-server", "prometheus"]
            .map(|name| all.iter().any(|it| it.1.contains(name)))
    };
    assert_eq!(images(false, ""), [true, true, false]);
    assert_eq!(
        images(false, "kubernetes_storage=false\nkubernetes_monitoring=true"),
        [false, true, true]
    );
    assert_eq!(images(true, ""), [false; 3]);
    assert_eq!(images(true, "kubernetes_storage=true"), [true, false, false]);
}

#[test]
fn a_fault_in_a_setting_of_kubernetes_is_found_at_its_line() {
    const OIDC: &str = "kubernetes_oidc_client_id=a\nkubernetes_oidc_issuer_url=https://a";
    const SERVICES: &str = "kubernetes_service_cidr_ipv6=fd00:2::/112";
    for (line, others, expected) in [
        ("kubernetes_storage_class=nfs", "", "needs a host in [nfs]"),
        ("kubernetes_storage_class=ceph", "", "must be local-path or nfs"),
        ("kubernetes_oidc_issuer_url=https://a", "", "needs kubernetes_oidc_client_id"),
        ("kubernetes_oidc_issuer_url=http://a", "kubernetes_oidc_client_id=a", "begins https://"),
        ("kubernetes_oidc_prefix=sys", OIDC, "the cluster's own users"),
        ("kubernetes_oidc_prefix=-", OIDC, "the cluster's own users"),
        ("kubernetes_registry_mirrors={'docker.io': 'https://u:p@a'}", "", "without a login"),
        ("kubernetes_registry_mirrors={'../a': ['b']}", "", "is not HOST or HOST:PORT"),
        ("install_api_virtual_address=172.30.0.9", "", "lies in the cluster's range"),
        ("kubernetes_pod_cidr_ipv6=fd00:1::/56", "", "needs kubernetes_service_cidr_ipv6"),
        ("kubernetes_pod_cidr_ipv6=fd00:1::/110", SERVICES, "at most 103"),
        ("kubernetes_pod_cidr_ipv6=fd00::/16", SERVICES, "overlaps"),
        ("kubernetes_pod_cidr_ipv6=fe80::/56", SERVICES, "must lie in fc00::/7"),
    ] {
        let text = format!("{HOSTS}\n[all:vars]\ndeployment_type=kubernetes\n{line}\n{others}\n");
        let inventory = Inventory::parse("hosts", &text).unwrap();
        let (_, findings) = Config::read(inventory, schema(), &Login::default());
        let found = findings.iter().find(|it| it.is_error() && it.message.contains(expected));
        assert_eq!(found.and_then(|it| Some(it.location.as_ref()?.line)), Some(7), "{findings:?}");
    }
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
