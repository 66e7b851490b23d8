use inventory::Inventory;

use crate::*;

/// The configuration, or the first error.
fn read(vars: &str) -> Result<Config, String> {
    let text = format!(
        "[masters]\nm\n[nodes]\nm\nn\n[all:vars]\nopenshift_deployment_type=origin\n\
         openshift_node_group_name=node-config-compute\n{vars}\n"
    );
    let (config, findings) = Config::read(
        Inventory::parse("hosts", &text).unwrap(),
        &Default::default(),
        &Login::default(),
    );
    config.ok_or_else(|| findings.into_iter().find(Finding::is_error).unwrap().message)
}

#[test]
fn the_sdn_is_okds_default() {
    let multitenant = "os_sdn_network_plugin_name=redhat/openshift-ovs-multitenant";
    for (vars, mode, plugin) in [
        ("", PodNetwork::Sdn, "redhat/openshift-ovs-subnet"),
        (multitenant, PodNetwork::Sdn, "redhat/openshift-ovs-multitenant"),
        (&format!("{multitenant}\ninstall_pod_network=routed"), PodNetwork::Routed, "cni"),
        ("openshift_use_openshift_sdn=false", PodNetwork::None, "cni"),
        ("os_sdn_network_plugin_name=cni", PodNetwork::None, "cni"),
        ("openshift_deployment_type=kubernetes", PodNetwork::Vxlan, "cni"),
    ] {
        let network = read(vars).unwrap().network;
        assert_eq!((network.mode, network.plugin_name()), (mode, plugin), "{vars}");
        assert_eq!(network.isolates_projects(), vars == multitenant);
    }
}

#[test]
fn an_installed_cluster_keeps_its_network_unless_the_inventory_names_one() {
    let mode = |vars: &str| {
        let config = read(&format!("openshift_deployment_type=kubernetes\n{vars}")).unwrap();
        let bare = Cluster::assumed(config.clone()).unwrap().hosts.into_iter();
        let routed =
            bare.map(|it| (it.name, Survey { pod_network: Some(PodNetwork::Routed), ..it.survey }));
        Cluster::new(config, routed.collect()).unwrap().config.network.mode
    };
    let asked = ["", "install_pod_network=vxlan", "os_sdn_network_plugin_name=cni"];
    assert_eq!(asked.map(mode), [PodNetwork::Routed, PodNetwork::Vxlan, PodNetwork::None]);
}

#[test]
fn faults_are_named() {
    for (vars, expected) in [
        ("os_sdn_network_plugin_name=ovs-subnet", "must be one of: redhat/"),
        ("install_pod_network=sdn\nopenshift_use_openshift_sdn=false", "is false, and"),
        ("install_pod_network=sdn\nopenshift_deployment_type=kubernetes", "does not have"),
        ("openshift_node_sdn_mtu=100", "at least 576"),
        ("openshift_node_port_range=2-1", "a range of ports"),
        ("openshift_node_open_ports=[{'port': '70000/tcp'}]", "has no `port`"),
        ("openshift_node_open_ports=[1]", "has no `port`"),
        ("openshift_node_dnsmasq_additional_config_file=/nowhere", "cannot be read"),
    ] {
        let error = read(vars).unwrap_err();
        assert!(error.contains(expected), "{vars}: {error}");
    }
}

#[test]
fn open_ports_go_by_role() {
    let config = read(
        "openshift_master_open_ports=[{'service': 'a', 'port': '11/tcp'}]\n\
         openshift_node_open_ports=[{'port': '12-13/udp'}, {'port': '14/tcp', 'cond': False}]",
    );
    let ports = config.unwrap().hosts.into_iter().map(|host| host.network.open_ports);
    let (master, node) = (OpenPorts::Tcp(PortRange(11..=11)), OpenPorts::Udp(PortRange(12..=13)));
    assert_eq!(Vec::from_iter(ports), [vec![master, node.clone()], vec![node]]);
}

#[test]
fn hosts_bypass_the_proxy_unless_told_not_to() {
    for generate in [true, false] {
        let vars = format!(
            "openshift_http_proxy=http://p\nopenshift_generate_no_proxy_hosts={generate}\n\
                            openshift_master_cluster_hostname=api"
        );
        let cluster = Cluster::assumed(read(&vars).unwrap()).unwrap();
        let bypass = cluster.proxy_environment(&cluster.hosts[1]).remove("NO_PROXY").unwrap();
        let has = |name| bypass.split(',').any(|entry| entry == name);
        assert_eq!([has("m"), has("n"), has("api"), has(".svc")], [generate, true, true, true]);
    }
}
