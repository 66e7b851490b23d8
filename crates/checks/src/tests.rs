use cluster::{Cluster, Config, Login, Survey};
use host::{Address, Facts, HostName, Os};
use inventory::Inventory;

fn healthy(name: &str, address: &str) -> Survey {
    let facts = Facts {
        is_root: true,
        hostname: name.into(),
        os: Os { id: "rhel".into(), version: "7.9".into(), ..Os::default() },
        memory_bytes: 15_500 << 20,
        free_bytes: [("/var".to_owned(), 50_000_000_000)].into(),
        addresses: vec![Address { interface: "eth0".into(), network: address.parse().unwrap() }],
        default_interface: Some("eth0".into()),
        ..Facts::default()
    };
    Survey { facts, ..Survey::default() }
}

/// The findings on a node beside a healthy master, once `spoil` has changed it.
fn findings(vars: &str, spoil: fn(&mut Survey)) -> Vec<String> {
    findings_on("routed", vars, spoil)
}

fn findings_on(network: &str, vars: &str, spoil: fn(&mut Survey)) -> Vec<String> {
    let text = format!(
        "[masters]\nm\n[nodes]\nm\nn {vars}\n[all:vars]\nopenshift_deployment_type=origin\n\
         install_pod_network={network}\nopenshift_node_group_name=node-config-compute\n"
    );
    let config =
        Config::read(Inventory::parse("hosts", &text).unwrap(), &Login::default()).0.unwrap();
    let mut node = healthy("n", "192.0.2.2/24");
    spoil(&mut node);
    let cluster = Cluster::new(
        config,
        [(HostName::new("m"), healthy("m", "192.0.2.1/24")), (HostName::new("n"), node)].into(),
    )
    .unwrap();
    crate::run(&cluster, &cluster.hosts[1], &Default::default())
        .iter()
        .map(|finding| format!("{} {}", finding.severity, finding.id))
        .collect()
}

#[test]
fn a_healthy_host_draws_no_finding() {
    assert_eq!(findings("", |node| node.installed_version = Some("3.11.0-1.el7".into())), [""; 0]);
}

#[test]
fn each_fault_draws_its_finding() {
    type Case = (&'static str, fn(&mut Survey));
    let cases: [Case; 9] = [
        ("name_servers", |node| node.facts.nameservers = vec![[127, 0, 0, 1].into()]),
        ("operating_system", |node| node.facts.os.version = "9.4".into()),
        ("operating_system", |node| node.facts.os.id = "debian".into()),
        ("package_version", |node| node.installed_version = Some("3.10.0-1".into())),
        ("memory_availability", |node| node.facts.memory_bytes = 6 << 30),
        ("disk_availability", |node| node.facts.free_bytes = [("/var".to_owned(), 1 << 30)].into()),
        ("node_name", |node| node.facts.hostname = "M".into()),
        ("address", |node| node.facts.addresses[0].network = "192.0.2.1/24".parse().unwrap()),
        ("routed_link", |node| {
            node.facts.addresses[0].network = "198.51.100.2/24".parse().unwrap()
        }),
    ];
    for (check, spoil) in cases {
        assert_eq!(findings("", spoil), [format!("error {check}")]);
    }
}

#[test]
fn the_sdn_needs_room_on_each_link_and_its_ranges_to_itself() {
    fn add(node: &mut Survey, interface: &str, address: &str) {
        let network = address.parse().unwrap();
        node.facts.addresses.push(Address { interface: interface.into(), network });
    }
    let on_sdn = |spoil| findings_on("sdn", "", spoil);
    assert_eq!(on_sdn(|node| add(node, "tun0", "10.128.0.1/23")), [""; 0]);
    assert_eq!(on_sdn(|node| add(node, "docker0", "172.30.0.1/16")), ["error sdn_ranges"]);
    assert_eq!(on_sdn(|node| node.facts.mtus = [("eth0".into(), 1460)].into()), ["error sdn_mtu"]);
}

#[test]
fn thresholds_and_disabled_checks_are_honoured() {
    let small: fn(&mut Survey) = |node| node.facts.memory_bytes = 4 << 30;
    assert_eq!(findings("openshift_check_min_host_memory_gb=4", small), [""; 0]);
    assert_eq!(
        findings("openshift_disable_check=docker_storage,memory_availability", small),
        [""; 0]
    );
    assert_eq!(
        findings(r#"openshift_check_min_host_disk_gb="{'/var': {'nodes': 60}}""#, |_| ()),
        ["error disk_availability"]
    );
}

#[test]
fn the_space_that_an_install_took_does_not_fail_its_rerun() {
    let installed: fn(&mut Survey) = |node| {
        (node.managed, node.facts.free_bytes) = (true, [("/var".to_owned(), 1 << 30)].into())
    };
    assert_eq!(findings("", installed), ["warning disk_availability"]);
}
