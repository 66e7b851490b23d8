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
        ("kubernetes_storage_class=ceph", "", "must be one of: local-path, nfs"),
        ("kubernetes_oidc_issuer_url=https://a", "", "needs kubernetes_oidc_client_id"),
        ("kubernetes_oidc_issuer_url=http://a", "kubernetes_oidc_client_id=a", "begins https://"),
        ("kubernetes_oidc_prefix=sys", OIDC, "the cluster's own users"),
        ("kubernetes_oidc_prefix=-", OIDC, "the cluster's own users"),
        ("kubernetes_registry_mirrors={'docker.io': 'https://u:p@a'}", "", "without a login"),
        ("kubernetes_registry_mirrors={'../a': ['b']}", "", "is not HOST or HOST:PORT"),
        ("install_api_virtual_address=172.30.0.9", "", "lies in the cluster's range"),
        ("kubernetes_pod_cidr_ipv6=fd00:1::/56", "", "needs kubernetes_service_cidr_ipv6"),
        ("kubernetes_pod_cidr_ipv6=fd00:1::/118", SERVICES, "at most 111"),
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

fn origin(release: &str, lines: &str) -> cluster::Cluster {
    let hosts = format!("{HOSTS} openshift_node_group_name=node-config-all-in-one");
    let vars = format!("deployment_type=origin\nopenshift_release='{release}'\n{lines}");
    fixtures::cluster_with(schema(), &hosts, &vars)
}

#[test]
fn only_a_cluster_that_began_with_the_monitoring_operator_gets_it_unasked() {
    let has_it = |began_without, line| {
        let mut cluster = origin("3.11", line);
        cluster.config.began_without_defaults = began_without;
        crate::images(&cluster, &cluster.hosts[0]).iter().any(|it| it.1.contains("grafana"))
    };
    let asked = "openshift_cluster_monitoring_operator_install=true";
    assert_eq!([has_it(false, ""), has_it(true, ""), has_it(true, asked)], [true, false, true]);
}

#[test]
fn each_database_server_has_storage_of_its_own() {
    let claims = |lines: &str| {
        let cluster = origin("3.11", &format!("openshift_metrics_install_metrics=true\n{lines}"));
        let show = |it: &cluster::Claim| {
            let place = it.export.as_ref().map(|it| &*it.path).or(it.host_path());
            format!("{} {:?} {}", it.name, it.class, place.unwrap_or("-"))
        };
        Vec::from_iter(crate::claims(&cluster).skip(1).map(show))
    };
    assert_eq!(claims(""), [r#"metrics-local-claim Some("") /var/lib/install-data/metrics"#]);
    assert_eq!(claims("openshift_metrics_cassandra_storage_type=emptydir"), [""; 0]);
    assert_eq!(claims("openshift_metrics_storage_kind=dynamic"), ["metrics-cassandra-1 None -"]);
    assert_eq!(
        claims(
            "openshift_metrics_storage_kind=nfs\nopenshift_metrics_storage_host=a\nopenshift_metrics_cassandra_replicas=2"
        ),
        [
            r#"metrics-cassandra-1 Some("") /exports/metrics"#,
            r#"metrics-cassandra-2 Some("") /exports/metrics-2"#
        ]
    );
}

#[test]
fn a_fault_in_a_setting_of_metrics_logging_or_a_cloud_is_found_at_its_line() {
    for (line, expected) in [
        ("openshift_logging_es_cluster_size=3", "no storage for them"),
        ("openshift_logging_es_number_of_replicas=1", "must be less than"),
        ("openshift_logging_es_memory_limit=8GB", "an amount such as"),
        ("openshift_logging_curator_run_hour=24", "up to 23"),
        ("openshift_metrics_resolution=1s", "at least 5s"),
        ("openshift_metrics_hawkular_nodeselector={'a': 'b'}", "Hawkular could run nowhere"),
        ("openshift_cluster_monitoring_operator_prometheus_retention=15", "such as 15d"),
        ("openshift_cluster_monitoring_operator_alertmanager_config=a: [", "has a `route`"),
        (
            "openshift_cloudprovider_kind=openstack",
            "needs openshift_cloudprovider_openstack_password",
        ),
        ("openshift_cloudprovider_kind=ovirt", "one of: aws"),
        ("deployment_subtype=full", "one of: basic, registry"),
        ("install_kubelet_names=a/b", "neither a name nor an address"),
    ] {
        let text = format!(
            "{HOSTS} openshift_node_group_name=node-config-all-in-one\n[all:vars]\n\
            openshift_deployment_type=origin\nopenshift_release=3.11\n{line}\n\
            openshift_metrics_install_metrics=true\nopenshift_logging_install_logging=true\n"
        );
        let inventory = Inventory::parse("hosts", &text).unwrap();
        let (_, findings) = Config::read(inventory, schema(), &Login::default());
        let found = findings.iter().find(|it| it.is_error() && it.message.contains(expected));
        assert_eq!(found.and_then(|it| Some(it.location.as_ref()?.line)), Some(8), "{findings:?}");
    }
}
