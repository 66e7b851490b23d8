use host::Transport;
use inventory::Inventory;
use serde_json::json;

use crate::*;

const HOSTS: &str = "[kube_control_plane]\nm1 ip=10.0.0.1\n[kube_node]\nn1 ip=10.0.0.2\n\
    [etcd:children]\nkube_control_plane\n[all:vars]\n";

fn read(text: &str) -> (Option<Config>, Vec<Finding>) {
    Config::read(Inventory::parse("hosts", text).unwrap(), &Default::default(), &Login::default())
}

fn cluster(more: &str) -> Cluster {
    let (config, findings) = read(&format!("{HOSTS}{more}\n"));
    Cluster::assumed(config.unwrap_or_else(|| panic!("{findings:?}"))).unwrap()
}

/// The warnings and errors that `more`, from line 8 on, draws.
fn faults(more: &str) -> Vec<String> {
    let findings = read(&format!("{HOSTS}{more}\n")).1.into_iter();
    let line = |it: &Finding| it.location.as_ref().map_or(0, |at| at.line);
    let faults = findings.filter(|it| it.severity > Severity::Note);
    faults.map(|it| format!("{} {}: {}", line(&it), it.severity, it.message)).collect()
}

#[test]
fn hosts_alone_give_kubesprays_defaults() {
    let cluster = cluster("");
    let (network, node) = (&cluster.config.network, &cluster.hosts[1]);
    assert_eq!(
        (network.pods.to_string(), network.services.to_string(), network.node_prefix),
        ("10.233.64.0/18".into(), "10.233.0.0/18".into(), 24)
    );
    assert_eq!((&*node.node_name, node.ip), ("n1", [10, 0, 0, 2].into()));
    assert_eq!(cluster.kubelet_server(node), "https://127.0.0.1:6443");
    assert_eq!(cluster.public_api_url(), "https://10.0.0.1:6443");
    assert!(cluster.runs_haproxy(node) && !cluster.runs_haproxy(&cluster.hosts[0]));
    assert!(cluster.config.hosted.routers.is_empty() && cluster.config.hosted.registry.is_none());
    assert_eq!(faults(""), [""; 0]);
}

#[test]
fn old_groups_count_and_the_operators_own_do_not() {
    let text = "[masters]\nm\n[kube-master:children]\nmasters\n[kube-node]\nm\nn\n[lb]\nl";
    let hosts = read(text).0.unwrap().hosts;
    let roles = Vec::from_iter(hosts.iter().map(|it| format!("{}: {}", it.name(), it.roles)));
    assert_eq!(roles, ["m: master, etcd, node", "n: node"]);
    let labels = &hosts[0].node.as_ref().unwrap().group.labels;
    assert!(labels.contains_key("node-role.kubernetes.io/compute"), "it takes pods");
}

#[test]
fn a_balancer_or_a_virtual_address_stands_before_the_masters() {
    let urls = |more| {
        let cluster = cluster(more);
        assert!(!cluster.runs_haproxy(&cluster.hosts[1]));
        [0, 1].map(|at| cluster.kubelet_server(&cluster.hosts[at])).join(" ")
            + " "
            + &cluster.public_api_url()
    };
    assert_eq!(
        urls(
            "loadbalancer_apiserver={'address': '10.0.0.9', 'port': 8383}\napiserver_loadbalancer_domain_name=k.example.com"
        ),
        "https://10.0.0.1:6443 https://10.0.0.9:8383 https://k.example.com:8383"
    );
    assert_eq!(
        urls(
            "kube_vip_enabled=true\nkube_vip_controlplane_enabled=true\nkube_vip_address=10.0.0.8"
        ),
        "https://10.0.0.1:6443 https://10.0.0.8:6443 https://10.0.0.8:6443"
    );
}

#[test]
fn flags_labels_mirrors_and_ranges_are_carried_over() {
    let Cluster { config, hosts, .. } = cluster(
        "kube_version=v1.33.4\nkube_feature_gates=['A=true']\nkube_scheduler_feature_gates=['B=False']\n\
         kube_oidc_auth=true\nkube_oidc_url=https://id.example.com\nkube_oidc_client_id=k\n\
         node_labels={'zone': 'a'}\nnode_taints=['gpu=yes:NoSchedule']\nkubelet_max_pods=50\n\
         containerd_registries_mirrors=[{'prefix': 'docker.io', 'mirrors': [{'host': 'https://m.example.com', 'skip_verify': True}]}]\n\
         containerd_registry_auth=[{'registry': 'm.example.com', 'username': 'u', 'password': 'not-shown-1'}]\n\
         ipv6_stack=true\ncluster_name=k.example\nosm_cluster_network_cidr=10.9.0.0/16\nkube_pods_subnet=10.8.0.0/16",
    );
    assert_eq!(config.software.tag(), "v1.33.4");
    let (api, scheduler) = (&config.api.server_arguments.0, &config.api.scheduler_arguments.0);
    assert_eq!([&api["feature-gates"][0], &scheduler["feature-gates"][0]], ["A=true", "B=false"]);
    assert_eq!(api["oidc-issuer-url"], ["https://id.example.com"]);
    let group = &hosts[1].config.node.as_ref().unwrap().group;
    assert_eq!((&*group.labels["zone"], &*group.taints[0].key), ("a", "gpu"));
    assert!(group.edits.contains(&(vec!["maxPods".into()], json!(50))));
    assert_eq!(hosts[1].config.runtime.mirrors.0["docker.io"][0].host, "m.example.com");
    assert_eq!(config.logins[0].user, "u");
    assert_eq!(config.network.ipv6.unwrap().node_prefix, 120);
    assert_eq!(config.network.domain, "k.example");
    assert_eq!(config.network.pods.to_string(), "10.9.0.0/16", "ours outranks theirs");
}

#[test]
fn a_default_draws_nothing_and_a_change_is_named_as_kubespray_names_it() {
    for (line, expected) in [
        ("enable_nodelocaldns=yes\nkube_proxy_mode=ipvs\nndots=2\nmy_own=1", ""),
        ("kube_cert_dir='{{ kube_config_dir }}/ssl'", ""),
        (
            "ndots=5",
            "8 warning: ndots is not acted on: install does not have that setting of kubespray",
        ),
        (
            "metallb_enabled=true\nmetallb_protocol=bgp",
            "8 warning: metallb_enabled is not acted on",
        ),
        ("etcd_data_dir=/data", "8 error: etcd_data_dir asks for another folder for etcd's data"),
        ("kube_network_plugin=cilium", "8 error: kube_network_plugin asks for cilium"),
        ("kube_network_plugin=cilium\ninstall_pod_network=none", ""),
        ("container_manager=docker", "8 error: container_manager must be containerd or crio"),
        ("kube_pods_subnet=10.233.0.0", "8 error: kube_pods_subnet must be an IPv4 range"),
        ("node_taints=['a=b']", "8 error: node_taints has the taint `a=b`"),
        (
            "kube_kubeadm_apiserver_extra_args={'event-tll': '2h'}",
            "8 warning: kube_kubeadm_apiserver_extra_args sets `event-tll`",
        ),
    ] {
        let found = faults(line);
        assert!(found.len() <= 1 && found.concat().starts_with(expected), "{line}: {found:?}");
        assert_eq!(found.is_empty(), expected.is_empty(), "{line}: {found:?}");
    }
}

#[test]
fn hosts_are_reached_through_the_bastion_whose_values_stay_text() {
    let cluster = cluster("[bastion]\nbastion ansible_host=b.example.com ansible_user=me;id%");
    let Transport::Ssh(ssh) = &cluster.hosts[0].config.target.transport else { panic!() };
    assert_eq!(ssh.arguments, ["-oProxyCommand=ssh -W '[%h]:%p' -l 'me;id%%' -- b.example.com"]);
}

#[test]
fn in_another_inventory_its_names_are_the_operators_own() {
    assert_eq!(crate::tests::findings("ip=nonsense\nkube_version=1\nnode_labels=3"), [""; 0]);
}

#[test]
fn a_mirrors_login_is_masked_and_its_place_is_not() {
    let line = "containerd_registries_mirrors=[{'prefix': 'docker.io', 'mirrors': \
        [{'host': 'https://m.example.com', 'header': {'Authorization': 'Basic not-shown-2'}}]}]";
    let inventory = Inventory::parse("hosts", &format!("{HOSTS}{line}")).unwrap();
    let (schema, var) = (variables::Schema::default(), inventory.assignments().last().unwrap());
    let shown = variables::Masks::new(&schema, &inventory).of(var).to_string();
    assert!(shown.contains("m.example.com") && !shown.contains("not-shown"), "{shown}");
}

#[test]
fn the_mirror_of_kubernetes_images_is_not_taken_for_docker_hubs() {
    let software = cluster("kube_image_repo=k.example.com").config.software;
    assert_eq!(software.tagged("pause", "3"), "k.example.com/pause:3");
    assert_eq!(software.library("traefik", "3"), "docker.io/library/traefik:3");
}

#[test]
fn a_finding_is_reworded_by_whole_names() {
    let mut finding = Finding::error("variable", "kubernetes_storage_image, kubernetes_storage");
    super::reword(&mut finding);
    assert_eq!(finding.message, "kubernetes_storage_image, local_path_provisioner_enabled");
}
