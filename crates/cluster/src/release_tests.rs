//! What the same inventory means in each release and edition.

use inventory::Inventory;

use crate::*;

const OLD: &str = "[masters]\nm1\n[etcd]\nm1\n[nodes]\nm1\nn1 openshift_node_labels=\"{'region': 'infra'}\"\nn2\n";
const NEW: &str =
    "[masters]\nm1\n[etcd]\nm1\n[nodes]\nm1 openshift_node_group_name=node-config-all-in-one\n";
const ENTERPRISE: &str = "openshift_deployment_type=openshift-enterprise";

fn read(hosts: &str, release: &str, more: &str) -> (Option<Config>, Vec<String>) {
    let text = format!(
        "{hosts}[all:vars]\nopenshift_deployment_type=origin\nopenshift_release='{release}'\n{more}\n"
    );
    let (config, findings) = Config::read(
        Inventory::parse("hosts", &text).unwrap(),
        &Default::default(),
        &Login::default(),
    );
    let faults = findings.iter().filter(|finding| finding.severity != Severity::Note);
    (config, faults.map(|finding| finding.message.clone()).collect())
}

fn config(hosts: &str, release: &str, more: &str) -> Config {
    let (config, faults) = read(hosts, release, more);
    assert_eq!(faults, [""; 0]);
    config.unwrap()
}

#[test]
fn the_catalog_comes_with_3_7() {
    let has_catalog = |release| config(OLD, release, "").hosted.catalog.on().is_some();
    assert_eq!(["3.6", "3.7", "3.9"].map(has_catalog), [false, true, true]);
}

#[test]
fn older_releases_find_infra_nodes_by_their_region() {
    let hosted = config(OLD, "3.7", "").hosted;
    let nodes =
        |pods: &Pods| pods.placement.nodes.iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(nodes(&hosted.routers[0].pods), ["n1"]);
    assert_eq!(nodes(&hosted.template_broker.on().unwrap().pods), ["n1"]);
    assert_eq!(nodes(&hosted.catalog.on().unwrap().pods), ["m1"]);
}

#[test]
fn images_are_named_as_each_edition_published_them() {
    let images = |hosts, release, more: &str| {
        let hosted = config(hosts, release, more).hosted;
        [
            &hosted.template_broker.on().unwrap().pods,
            &hosted.ansible_broker.on().unwrap().pods,
            &hosted.registry_console.unwrap(),
        ]
        .map(|pods| pods.image.clone())
    };
    assert_eq!(
        images(OLD, "3.7.2", ""),
        [
            "docker.io/openshift/origin:v3.7.2",
            "docker.io/ansibleplaybookbundle/origin-ansible-service-broker:v3.7",
            "registry.access.redhat.com/openshift3/registry-console:v3.7",
        ]
    );
    let mirror =
        format!("{ENTERPRISE}\noreg_url=m.example.com/openshift3/ose-${{component}}:${{version}}");
    assert_eq!(
        images(NEW, "3.11.784", &mirror),
        [
            "m.example.com/openshift3/ose-template-service-broker:v3.11.784",
            "m.example.com/openshift3/ose-ansible-service-broker:v3.11.784",
            "m.example.com/openshift3/registry-console:v3.11",
        ]
    );
}

#[test]
fn what_a_release_cannot_do_is_named() {
    let shared = format!(
        "{NEW}n1 openshift_use_crio=true openshift_node_group_name=node-config-all-in-one\n"
    );
    for (hosts, release, more, expected) in [
        (
            NEW,
            "3.11",
            ENTERPRISE,
            "registry.redhat.io, which has the images of openshift-enterprise 3.11, needs a login",
        ),
        (NEW, "3.11", "oreg_auth_user=a", "oreg_auth_user needs oreg_auth_password"),
        (NEW, "3.11", "rhsub_ak=key", "rhsub_ak needs rhsub_orgid"),
        (NEW, "3.11", "container_runtime_docker_storage_type=devicemapper", "must be overlay2"),
        (&shared, "3.11", "", "m1 runs Docker, but shares the settings of nodes that run CRI-O"),
        (NEW, "3.11", "etcd_data_dir=/srv/etcd", "etcd_data_dir is not a variable that install"),
        (NEW, "3.11", "etcd_version=latest", "must be a version"),
        (NEW, "3.11", "osn_storage_plugin_deps=cifs", "none of ceph, glusterfs and iscsi"),
        (OLD, "3.7", "openshift_use_crio=true", "has no package before 3.9"),
        (
            OLD,
            "3.9",
            "openshift_use_crio_only=true\ncontainerized=true",
            "a containerized host runs on Docker",
        ),
        (
            OLD,
            "3.9",
            "openshift_hosted_etcd_storage_kind=nfs",
            "the Ansible broker is to use NFS, and there is no server",
        ),
        (OLD, "3.6", "openshift_enable_service_catalog=true", "the preview of the service catalog"),
    ] {
        let (_, faults) = read(hosts, release, more);
        assert!(faults.len() == 1 && faults[0].contains(expected), "{more}: {faults:?}");
    }
}

#[test]
fn a_group_for_crio_points_its_kubelets_at_it() {
    let hosts = format!(
        "{NEW}n1 openshift_use_crio=true openshift_node_group_name=node-config-compute-crio\n"
    );
    let config = config(&hosts, "3.11", "");
    let runtimes = config
        .hosts
        .iter()
        .map(|host| host.node.as_ref().unwrap().kubelet_argument("container-runtime"));
    assert_eq!(runtimes.collect::<Vec<_>>(), [None, Some("remote")]);
    let edited = config.node_groups.iter().filter(|group| !group.edits.is_empty());
    assert_eq!(edited.map(|group| &group.name).collect::<Vec<_>>(), ["node-config-compute-crio"]);
}

#[test]
fn old_kubelets_avoid_a_systemd_that_refuses_them() {
    let driver = |hosts, release, more, systemd| {
        let mut cluster = Cluster::assumed(config(hosts, release, more)).unwrap();
        cluster.hosts[0].survey.facts.systemd = systemd;
        cluster.cgroup_driver(&cluster.hosts[0]).to_owned()
    };
    assert_eq!(driver(OLD, "3.9", "", 219), "systemd");
    assert_eq!(driver(OLD, "3.9", "", 238), "cgroupfs");
    assert_eq!(driver(NEW, "3.10", "", 238), "cgroupfs");
    assert_eq!(driver(NEW, "3.11", "", 238), "systemd");
    assert_eq!(
        driver(OLD, "3.9", "openshift_node_kubelet_args={'cgroup-driver': ['cgroupfs']}", 219),
        "cgroupfs"
    );
}
