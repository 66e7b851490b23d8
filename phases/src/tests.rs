//! What is refused before a run, and that every shape of cluster gives a sound graph.

use cluster::{Cluster, Config, Login};
use engine::Graph;
use host::HostName;
use inventory::Inventory;
use jiff::Timestamp;
use resources::Artifact;

use crate::{Install, Intent, Stored, stored_paths};

const ORIGIN: &str = "openshift_deployment_type=origin\ninstall_pod_network=routed";
const KUBERNETES: &str = "openshift_deployment_type=kubernetes";
const SMALL: &str = "[masters]\nm1\n[nodes]\nm1\nn1";

pub(crate) fn cluster(groups: &str, vars: &str) -> Cluster {
    let text =
        format!("{groups}\n[all:vars]\nopenshift_node_group_name=node-config-compute\n{vars}\n");
    let (config, findings) =
        Config::read(Inventory::parse("hosts", &text).unwrap(), &Login::default());
    let mut cluster = Cluster::assumed(config.unwrap_or_else(|| panic!("{findings:?}"))).unwrap();
    cluster.hosts.iter_mut().for_each(|host| host.survey.managed = true);
    cluster
}

fn graph(cluster: &Cluster) -> Graph {
    Graph::new(
        Install::new(cluster, Stored::default(), &Intent::default(), Timestamp::now())
            .ok()
            .unwrap()
            .steps()
            .unwrap(),
    )
    .unwrap()
}

/// The files of a host as an install writes them, but for its keys.
fn files(graph: &Graph, host: &str) -> Vec<(String, String)> {
    let steps = graph.steps().filter(|step| step.id().host == Some(HostName::new(host)));
    let artifacts =
        steps.flat_map(|step| step.resources()).filter_map(|resource| resource.artifact().unwrap());
    let file = |artifact| {
        if let Artifact::File { path, content } = artifact { Some((path, content)) } else { None }
    };
    artifacts.filter_map(file).collect()
}

#[test]
fn every_shape_gives_a_graph() {
    let apart = "[masters]\nm1\nm2\n[etcd]\ne1\nm2\nn1\n[lb]\nlb\n[nodes]\nm1\nm2\nn1\nn2";
    for product in
        [ORIGIN, &format!("{KUBERNETES}\nopenshift_use_crio=true\ninstall_pod_network=none")]
    {
        let graph = graph(&cluster(apart, product));
        let has_key = |host| files(&graph, host).iter().any(|(path, _)| path.ends_with("/ca.key"));
        assert_eq!(
            ["m1", "m2", "e1", "n1", "n2", "lb"].map(has_key),
            [true, true, false, false, false, false]
        );
    }
}

#[test]
fn what_cannot_change_on_a_live_cluster_is_refused() {
    let kubeconfig = "clusters: [{cluster: {server: 'https://m1:6443'}}]";
    let installed = cluster(SMALL, KUBERNETES);
    let graph = graph(&installed);
    let refusals = |groups: &str, vars: &str| {
        let (mut changed, mut stored) = (cluster(groups, vars), Stored::default());
        changed.hosts[0].survey.has_etcd_data = true;
        for host in &changed.hosts {
            let (mut files, read) =
                (files(&graph, host.name.as_str()), stored_paths(&changed, host));
            files.extend(
                (!host.roles.master)
                    .then(|| ("/etc/kubernetes/kubelet.conf".into(), kubeconfig.into())),
            );
            let files = files
                .into_iter()
                .filter(|(path, _)| read.contains(path))
                .map(|(path, text)| (path, text.into_bytes()));
            stored.files.insert(host.name.clone(), files.collect());
        }
        let mut ids: Vec<_> = crate::initialize::conflicts(&changed, &stored, &Intent::default())
            .iter()
            .map(|finding| finding.id)
            .collect();
        ids.dedup();
        ids
    };
    let with = |line| format!("{KUBERNETES}\n{line}");
    assert_eq!(refusals(SMALL, &with("debug_level=4")), [""; 0]);
    assert_eq!(refusals(SMALL, &with("openshift_portal_net=172.31.0.0/16")), ["installed_network"]);
    assert_eq!(refusals(SMALL, &with("osm_host_subnet_length=8")), ["installed_network"]);
    assert_eq!(refusals(SMALL, &with("openshift_master_cluster_hostname=api")), ["installed_api"]);
    assert_eq!(refusals(SMALL, &with("openshift_use_crio=true")), ["installed_runtime"]);
    assert_eq!(refusals(&format!("{SMALL}\n[etcd]\nm1\nn1"), KUBERNETES), [""; 0]);
    assert_eq!(refusals(SMALL, &with("etcd_ip=10.0.0.9")), ["etcd_members"]);
    assert_eq!(refusals(SMALL, ORIGIN), ["foreign_cluster"]);
}

#[test]
fn upstreams_repositories_and_images_are_the_default() {
    let graph = graph(&cluster(SMALL, &format!("{KUBERNETES}\nkubernetes_version=1.36.2")));
    let all: String = files(&graph, "m1").into_iter().map(|(_, content)| content).collect();
    for expected in [
        "baseurl=https://pkgs.k8s.io/core:/stable:/v1.36/rpm/\n",
        "registry.k8s.io/kube-apiserver:v1.36.2",
        "registry.k8s.io/etcd:3.6.8-0",
        "registry.k8s.io/pause:3.10.2",
    ] {
        assert!(all.contains(expected), "{expected}");
    }
}

#[test]
fn the_etcd_packages_own_settings_are_no_cluster() {
    let mut cluster = cluster(&format!("{SMALL}\n[etcd]\ne1"), ORIGIN);
    cluster.hosts.iter_mut().for_each(|host| host.survey.managed = false);
    for (line, refused) in [
        ("#ETCD_INITIAL_CLUSTER=\"default=http://localhost:2380\"", false),
        ("ETCD_INITIAL_CLUSTER=a=b", true),
    ] {
        let files =
            [(HostName::new("e1"), [("/etc/etcd/etcd.conf".into(), line.into())].into())].into();
        let stored = Stored { files, ..Stored::default() };
        let conflicts = crate::initialize::conflicts(&cluster, &stored, &Intent::default());
        assert_eq!(!conflicts.is_empty(), refused, "{line}");
    }
}

#[test]
fn an_operators_admission_plugins_come_beside_node_restriction() {
    let graph = graph(&cluster(
        SMALL,
        &format!(
            "{KUBERNETES}\nosm_api_server_args={{'enable-admission-plugins': ['AlwaysPullImages']}}"
        ),
    ));
    let all: String = files(&graph, "m1").into_iter().map(|(_, content)| content).collect();
    assert!(all.contains("plugins=NodeRestriction") && all.contains("plugins=AlwaysPullImages"));
}

/// The content of one file of `m1`.
fn file(vars: &str, path: &str) -> String {
    let mut files = files(&graph(&cluster(SMALL, vars)), "m1").into_iter();
    files.find(|(it, _)| it == path).unwrap_or_else(|| panic!("no {path}")).1
}

#[test]
fn each_release_has_a_repository_of_its_own() {
    let repositories = |more| file(&format!("{ORIGIN}\n{more}"), "/etc/yum.repos.d/install.repo");
    let released = repositories("openshift_release=3.7");
    assert!(
        released.contains("[okd-3.7]") && released.contains("/paas/$basearch/openshift-origin37/")
    );
    assert!(!released.contains("buildlogs"));
    let testing = repositories("openshift_release='3.10'\nopenshift_repos_enable_testing=true");
    assert!(
        testing
            .contains("https://buildlogs.centos.org/centos/7/paas/$basearch/openshift-origin310/")
    );
    assert!(
        !repositories("openshift_release=3.9\nopenshift_deployment_type=openshift-enterprise")
            .contains('[')
    );
}

#[test]
fn dockers_options_are_the_inventorys() {
    let vars = format!(
        "{ORIGIN}\nopenshift_docker_log_driver=json-file\nopenshift_docker_options=--debug"
    );
    let options =
        "--signature-verification=false --log-driver=json-file --log-opt=max-size=50m --debug";
    assert!(file(&vars, "/etc/sysconfig/docker").contains(&format!("OPTIONS=\"{options}\"\n")));
}

#[test]
fn older_masters_get_only_the_fields_and_flags_that_they_take() {
    for (release, is_listed) in [("3.6", false), ("3.7", true), ("3.9", true)] {
        let config = file(
            &format!("{ORIGIN}\nopenshift_release={release}"),
            "/etc/origin/master/master-config.yaml",
        );
        assert!(config.contains("clusterNetworkCIDR: "), "{release}");
        assert!(!config.contains("signing-duration"), "{release}");
        assert_eq!(config.contains("clusterNetworks:"), is_listed, "{release}");
    }
}

#[test]
fn the_registry_and_an_older_broker_share_an_nfs_server() {
    let kinds =
        "openshift_hosted_registry_storage_kind=nfs\nopenshift_hosted_etcd_storage_kind=nfs";
    let graph = graph(&cluster(
        &format!("{SMALL}\n[nfs]\nn1"),
        &format!("{ORIGIN}\nopenshift_release=3.9\n{kinds}"),
    ));
    let (_, exports) =
        files(&graph, "n1").into_iter().find(|(path, _)| path.ends_with(".exports")).unwrap();
    let nodes = "198.18.0.1(rw,root_squash) 198.18.0.2(rw,root_squash)";
    let both = format!("\"/exports/registry\" {nodes}\n\"/exports/etcd\" {nodes}\n");
    assert!(exports.ends_with(&both), "{exports}");
}

#[test]
fn the_journal_gets_the_inventorys_settings() {
    let vars = format!(
        "{ORIGIN}\njournald_vars_to_replace=[{{'var': 'Compress', 'val': True}}, {{'var': 'SystemMaxUse', 'val': '8G'}}]"
    );
    let text = file(&vars, "/etc/systemd/journald.conf.d/install.conf");
    assert!(text.ends_with("[Journal]\nCompress=true\nSystemMaxUse=8G\n"), "{text}");
}

#[test]
fn the_empty_file_that_precedes_an_older_masters_package_is_no_cluster() {
    let cluster = cluster(SMALL, &format!("{ORIGIN}\nopenshift_release=3.9"));
    let empty = ("/etc/origin/master/master-config.yaml".into(), Vec::new());
    let stored =
        Stored { files: [(HostName::new("m1"), [empty].into())].into(), ..Stored::default() };
    let install = Install::new(&cluster, stored, &Intent::preview(None), Timestamp::now());
    assert_eq!(install.err().map(|findings| findings[0].message.clone()), None);
}

#[test]
fn an_adopted_hosts_runtime_is_left_until_its_proxys_password_changes() {
    const MARK: &str = "/var/lib/install/v1/adopted/runtime";
    let adopted = |password| {
        let proxy = format!("openshift_http_proxy=http://user:{password}@proxy:3128");
        let mut cluster = cluster(SMALL, &format!("{ORIGIN}\n{proxy}"));
        cluster.hosts.iter_mut().for_each(|host| host.survey.adopted = true);
        cluster
    };
    let [old, new] = ["old", "new"].map(adopted);
    let intent = Intent::preview(None);
    let mut install =
        Install::new(&old, Stored::default(), &intent, Timestamp::now()).ok().unwrap();
    let mut mark_after = |cluster, mark: Option<&str>| {
        let held = mark.map(|it| (HostName::new("n1"), [(MARK.into(), it.into())].into()));
        (install.cluster, install.stored.files) = (cluster, held.into_iter().collect());
        let files = files(&Graph::new(install.steps().unwrap()).unwrap(), "n1");
        files.into_iter().find(|(path, _)| path == MARK).unwrap().1
    };
    let mark = mark_after(&old, None);
    assert_eq!(mark_after(&old, Some(&mark)), mark);
    assert_eq!(mark_after(&old, mark.split(' ').next()), mark);
    assert_eq!(mark_after(&new, Some(&mark)), "managed");
}
