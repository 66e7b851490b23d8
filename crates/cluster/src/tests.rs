use host::Transport;
use inventory::Inventory;

use crate::*;

pub(crate) const BASE: &str = "[masters]\nm1\n[etcd]\nm1\n[nodes]\nm1 openshift_node_group_name=node-config-all-in-one\n\
    [all:vars]\nopenshift_deployment_type=origin\ninstall_pod_network=routed\nopenshift_release=3.11\n";

pub(crate) fn read(more: &str) -> (Option<Config>, Vec<Finding>) {
    Config::read(
        Inventory::parse("hosts", &format!("{BASE}{more}\n")).unwrap(),
        &Default::default(),
        &Login::default(),
    )
}

/// The findings that `more`, from line 11 on, draws.
pub(crate) fn findings(more: &str) -> Vec<String> {
    let line = |finding: &Finding| finding.location.as_ref().map_or(0, |at| at.line);
    read(more)
        .1
        .iter()
        .filter(|finding| finding.id != "left_out")
        .map(|finding| format!("{} {}: {}", line(finding), finding.severity, finding.message))
        .collect()
}

#[test]
fn a_clean_inventory_draws_no_finding() {
    assert_eq!(
        findings("my_helper=1\nopenshift_metrics_install_metrics=false\ncontainerized=no"),
        [""; 0]
    );
}

#[test]
fn each_fault_is_reported_at_its_line() {
    for (line, expected) in [
        ("openshift_release=3.20", "11 error: install does not support origin 3.20"),
        (
            "openshift_pkg_version=-3.9.0",
            "11 error: openshift_pkg_version is of 3.9.0, but the release is 3.11",
        ),
        (
            "openshift_master_api_port=https",
            "11 error: openshift_master_api_port must be a number from 1 to 65535",
        ),
        (
            "osm_default_node_selector='client: common'",
            "11 error: osm_default_node_selector must be labels, as KEY=VALUE,…",
        ),
        (
            "osm_cluster_network_cidr=172.16.0.0/12",
            "11 error: the pod network 172.16.0.0/12 overlaps the service network 172.30.0.0/16",
        ),
        (
            "osm_host_subnet_length=20",
            "11 error: the pod network 10.128.0.0/14 is smaller than one node's subnet, which has 20 host bits",
        ),
        (
            "openshift_portal_net=172.30.0.1/16",
            "11 warning: openshift_portal_net is not the start of its range; that is 172.30.0.0/16",
        ),
        ("oreg_url={{ mirror }}", "11 error: oreg_url cannot be rendered: mirror is undefined"),
        (
            "openshift_additional_repos=[{'id': 'a'}]",
            "11 error: openshift_additional_repos has an item, number 1, that has no `baseurl`",
        ),
        (
            "openshift_use_calico=true",
            "11 error: openshift_use_calico asks for a vendor's network plugin, which install does not support",
        ),
        (
            "openshift_metering_install=true",
            "11 warning: openshift_metering_install is not acted on: install does not support metering",
        ),
        (
            "openshift_portal_nett=1",
            "11 warning: openshift_portal_nett is not a variable that install acts on",
        ),
        ("ANSIBLE_USER=a", "11 warning: ANSIBLE_USER is not a variable that install acts on"),
        (
            "openshift_pkg_version=-latest",
            "11 error: openshift_pkg_version must be a version such as -3.11.0",
        ),
        (
            "openshift_image_tag=latest",
            "11 warning: openshift_image_tag is no version such as v3.11, so its images may be of another release",
        ),
        ("docker_version=1.12.6", "11 error: docker_version must be 1.13 or later for origin 3.11"),
        (
            "openshift_master_cluster_method=pacemaker",
            "11 error: openshift_master_cluster_method must be native; install supports no other",
        ),
        (
            "openshift_portal_net=172.17.0.0/16",
            "11 warning: 172.17.0.0/16 overlaps 172.17.0.0/16, which Docker takes for its bridge",
        ),
        (
            &format!("openshift_kubelet_name_override={0}.{0}", "a".repeat(32)),
            "11 error: openshift_kubelet_name_override must have at most 63 characters",
        ),
        (
            "template_service_broker_remove=yes\ntemplate_service_broker_install=yes",
            "11 warning: template_service_broker_remove and template_service_broker_install are both true, and removal wins",
        ),
        (
            "[glusterfs]\nm1",
            "2 error: [glusterfs] asks for GlusterFS, which install does not support",
        ),
        ("[nodes]\nn1", "12 error: n1 has no openshift_node_group_name"),
        (
            "[nodes]\nm1 openshift_node_group_name=node-config-infra",
            "12 error: m1 is given 2 node groups, and only the last counts",
        ),
    ] {
        assert_eq!(findings(line), [expected]);
    }
}

#[test]
fn all_faults_are_reported_at_once() {
    let (config, findings) =
        read("openshift_deployment_type=nope\nopenshift_ip=x\ndebug_level=high");
    assert_eq!((config.is_none(), findings.len()), (true, 3));
}

#[test]
fn a_line_break_cannot_add_an_option_to_a_repository() {
    assert!(
        read(r"openshift_additional_repos=[{'id': 'a', 'baseurl': 'x\ngpgcheck=0'}]").0.is_none()
    );
}

#[test]
fn a_hosts_own_line_outranks_its_group_under_either_name() {
    let config = read("ansible_user=group\n[nodes]\nm1 ansible_ssh_user=own").0.unwrap();
    let Transport::Ssh(ssh) = &config.hosts[0].target.transport else { panic!("not ssh") };
    assert_eq!(ssh.user.as_deref(), Some("own"));
}

#[test]
fn etcd_comes_from_the_mirror_of_the_other_images() {
    let software = read("oreg_url=mirror.example.com:5000/okd/origin-${component}:${version}")
        .0
        .unwrap()
        .software;
    assert_eq!(software.image("pod"), "mirror.example.com:5000/okd/origin-pod:v3.11");
    assert_eq!(software.etcd_image, "mirror.example.com:5000/coreos/etcd:v3.2.32");
}

#[test]
fn the_proxy_is_bypassed_for_the_clusters_own_addresses() {
    let config = read(
        "openshift_https_proxy=http://proxy:3128\nopenshift_no_proxy=.corp\netcd_ip=192.0.2.9",
    )
    .0
    .unwrap();
    let cluster = Cluster::assumed(config).unwrap();
    let environment = cluster.proxy_environment(&cluster.hosts[0]);
    for expected in [".corp", ".svc", ".cluster.local", "172.30.0.1", "192.0.2.9", "m1"] {
        assert!(environment["NO_PROXY"].split(',').any(|entry| entry == expected), "{expected}");
    }
}

const KUBERNETES: &str = "openshift_deployment_type=kubernetes\nkubernetes_version=1.34";

#[test]
fn a_variable_without_meaning_for_the_product_is_reported() {
    assert_eq!(
        findings(KUBERNETES),
        ["10 note: openshift_release has no meaning for kubernetes 1.34"]
    );
    assert_eq!(
        findings("kubernetes_version=1.34"),
        ["11 note: kubernetes_version has no meaning for origin 3.11"]
    );
}

#[test]
fn a_mirror_holds_all_of_kubernetes_images() {
    for mirror in [
        "oreg_url=m.example.com/k/${component}:${version}",
        "kubernetes_image_repository=m.example.com/k/",
    ] {
        let software = read(&format!("{KUBERNETES}\n{mirror}")).0.unwrap().software;
        assert_eq!(software.image("kube-proxy"), "m.example.com/k/kube-proxy:v1.34.11");
        assert_eq!(software.etcd_image, "m.example.com/k/etcd:v3.6.14");
    }
}

#[test]
fn an_unnamed_patch_release_is_the_installed_one() {
    for (named, expected) in [("", "1.34.9"), (".1", "1.34.1")] {
        let config = read(&format!("{KUBERNETES}{named}\nopenshift_ip=192.0.2.1")).0.unwrap();
        let survey =
            Survey { installed_version: Some("1.34.9-150500.1.1".into()), ..Survey::default() };
        let software = Cluster::new(config, [(host::HostName::new("m1"), survey)].into())
            .unwrap()
            .config
            .software;
        assert_eq!(software.package_version, expected);
        assert!(software.image("kube-proxy").ends_with(expected));
    }
}

#[test]
fn the_balancer_is_the_default_name_of_the_api() {
    let cluster = Cluster::assumed(read("[lb]\nfront").0.unwrap()).unwrap();
    assert_eq!(cluster.api_url(), "https://front:8443");
    assert_eq!(
        findings("[lb]\nm1"),
        ["2 error: m1 is in [lb] and in [masters], which listen on the same port"]
    );
}

/// Up to 3.9, with a master and the nodes `infra` and `plain`.
fn older(release: &str, more: &str) -> Vec<NodeConfig> {
    let text = format!(
        "[masters]\nm1\n[etcd]\nm1\n[nodes]\nm1\ninfra openshift_node_labels=\"{{'region': 'infra'}}\"\nplain\n\
        [all:vars]\nopenshift_deployment_type=origin\nopenshift_release={release}\n{more}\n"
    );
    let (config, findings) = Config::read(
        Inventory::parse("hosts", &text).unwrap(),
        &Default::default(),
        &Login::default(),
    );
    let hosts = config.unwrap_or_else(|| panic!("{findings:?}")).hosts;
    hosts.into_iter().filter_map(|host| host.node).collect()
}

#[test]
fn masters_take_no_pods_before_3_9_unless_they_are_told_to() {
    let schedulable =
        |nodes: Vec<NodeConfig>| Vec::from_iter(nodes.iter().map(|it| it.schedulable));
    assert_eq!(schedulable(older("3.7", "")), [Some(false), None, None]);
    assert_eq!(schedulable(older("3.7", "openshift_schedulable=true")), [Some(true); 3]);
    assert_eq!(schedulable(older("3.9", "")), [None; 3]);
}

#[test]
fn nodes_of_3_9_are_labelled_by_their_roles() {
    let labels = |node: &NodeConfig| Vec::from_iter(node.group.labels.keys().cloned()).join(" ");
    assert_eq!(
        Vec::from_iter(older("3.9", "").iter().map(labels)),
        ["node-role.kubernetes.io/master", "region", "node-role.kubernetes.io/compute"]
    );
}

#[test]
fn labels_among_the_kubelets_arguments_count_as_labels() {
    let flags =
        "openshift_node_kubelet_args={'node-labels': ['region=a,disk=ssd'], 'max-pods': ['9']}";
    let infra = &older("3.7", flags)[1];
    assert_eq!([&infra.group.labels["region"], &infra.group.labels["disk"]], ["infra", "ssd"]);
    assert_eq!(infra.kubelet_argument("max-pods"), Some("9"));
}

#[test]
fn a_literal_in_quotes_is_read_as_the_literal() {
    let nodes = older("3.7", r#"openshift_node_kubelet_args="{'max-pods': ['9']}""#);
    assert_eq!(nodes[0].kubelet_argument("max-pods"), Some("9"));
}

#[test]
fn an_nfs_server_may_export_from_its_root() {
    let more = ["kind=nfs", "host=files", "nfs_directory=/"]
        .map(|it| format!("openshift_hosted_registry_storage_{it}\n"));
    let hosted = read(&more.concat()).0.unwrap().hosted;
    assert!(
        format!("{:?}", hosted.storage).contains(r#"path: "/registry""#),
        "{:?}",
        hosted.storage
    );
}

#[test]
fn a_node_group_is_defined_once() {
    let group = "{'name': 'node-config-all-in-one'}";
    let found = findings(&format!("openshift_node_groups=[{group}, {group}]"));
    assert_eq!(
        found[0],
        "11 error: openshift_node_groups has two groups called `node-config-all-in-one`"
    );
}
