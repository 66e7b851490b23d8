//! Each check on recorded answers: a healthy host, and its twin with one fault.

use std::collections::BTreeSet;

use cluster::{Cluster, Config, Login, Survey};
use host::{Address, Facts, HostName, Inspection, Os, Selinux};
use inventory::Inventory;

/// What `inspection.bash` prints on a healthy host, at the time 10,000.
const SEEN: &str = "time 10000
resolves m 192.0.2.1
resolves n 192.0.2.2
resolves 192.0.2.9 192.0.2.9
swap_kib 0
route 192.0.2.0/24 eth0
listens *:22 sshd
listens 127.0.0.53%lo:53 systemd-resolve
package docker 1.13.1
package etcd 3.2.22
storage 1000 800 4096 /var
";
const OVERLAY: &str = "docker Storage Driver=overlay2\n";
const POOL: &str = "docker Storage Driver=devicemapper
docker Data Space Used=9.5 GB
docker Data Space Total=10 GB
docker Metadata Space Used=1 MB
docker Metadata Space Total=20 MB
";

type Spoil = fn(&mut Survey);

fn address(interface: &str, network: &str) -> Address {
    Address { interface: interface.into(), network: network.parse().unwrap() }
}

fn healthy(name: &str, network: &str) -> Survey {
    let facts = Facts {
        is_root: true,
        hostname: name.into(),
        machine_id: name.into(),
        os: Os { id: "rhel".into(), version: "7.9".into(), ..Os::default() },
        kernel: "3.10.0-1160.el7.x86_64".into(),
        architecture: "x86_64".into(),
        selinux: Selinux::Enforcing,
        cpus: 2,
        memory_bytes: 15_500 << 20,
        free_bytes: [("/var".to_owned(), 50_000_000_000)].into(),
        addresses: vec![address("eth0", network)],
        ipv6_addresses: vec![("eth0".into(), "2001:db8::1".parse().unwrap())],
        default_interface: Some("eth0".into()),
        ..Facts::default()
    };
    Survey { facts, ..Survey::default() }
}

/// The findings on the node `n` beside a healthy master, with `lines` after the inventory, once
/// `spoil` has changed its facts and `seen` has been added to its answers.
fn findings(lines: &str, spoil: Spoil, seen: &str) -> Vec<String> {
    let text = format!(
        "[masters]\nm\n[etcd]\nm\n[nodes]\nm\nn\n[all:vars]\nopenshift_deployment_type=origin\n\
         install_pod_network=routed\nopenshift_node_group_name=node-config-compute\n{lines}"
    );
    let (config, faults) = Config::read(
        Inventory::parse("hosts", &text).unwrap(),
        &Default::default(),
        &Login::default(),
    );
    let mut node = healthy("n", "192.0.2.2/24");
    spoil(&mut node);
    let surveys = [(HostName::new("m"), healthy("m", "192.0.2.1/24")), (HostName::new("n"), node)];
    let cluster =
        Cluster::new(config.unwrap_or_else(|| panic!("{faults:?}")), surveys.into()).unwrap();
    let seen = Inspection::parse(&format!("{SEEN}{seen}"), [10_000, 10_001]);
    let found = crate::run(&cluster, &cluster.hosts[1], &seen).into_iter();
    found.map(|finding| format!("{} {}", finding.severity, finding.id)).collect()
}

const SDN: &str = "install_pod_network=sdn";
const OWN_EVICTION: &str = "openshift_node_groups=[{'name': 'node-config-compute', \
    'edits': [{'key': 'kubeletArguments.eviction-hard', 'value': ['imagefs.available<1Gi']}]}]";
const DUAL_STACK: &str = "openshift_deployment_type=kubernetes\ninstall_pod_network=vxlan\n\
    openshift_disable_check=operating_system,kernel_version\n\
    kubernetes_pod_cidr_ipv6=fd12:1::/55\nkubernetes_service_cidr_ipv6=fd12:2::/112";
const VSPHERE: &str = "openshift_cloudprovider_kind=vsphere\nopenshift_cloudprovider_vsphere_host=v\n\
    openshift_cloudprovider_vsphere_username=u\nopenshift_cloudprovider_vsphere_password=p\n\
    openshift_cloudprovider_vsphere_datacenter=d\nopenshift_cloudprovider_vsphere_datastore=s\n\
    [nodes]\nn openshift_kubelet_name_override=n";
const MASTER: &str = "[masters]\nn";
const ETCD: &str = "openshift_release=3.9\nopenshift_node_labels={'region': 'infra'}\n[etcd]\nn";
const KUBERNETES_CRIO: &str = "openshift_deployment_type=kubernetes\nopenshift_use_crio=true\nopenshift_disable_check=operating_system,kernel_version";
const KUBERNETES: &str =
    "openshift_deployment_type=kubernetes\nopenshift_disable_check=operating_system,kernel_version";

/// The finding, the inventory's lines, and the fault in a host's facts.
const BY_FACTS: &[(&str, &str, Spoil)] = &[
    ("error operating_system", "", |it| it.facts.os.version = "9.4".into()),
    ("error operating_system", "", |it| it.facts.os.id = "debian".into()),
    ("error operating_system", "", |it| it.facts.os.ostree = true),
    ("error operating_system", "", |it| it.facts.architecture = "aarch64".into()),
    ("error cloud_node_name", VSPHERE, |it| it.facts.hostname = "other".into()),
    ("error cgroup_version", "", |it| it.facts.cgroup_v2 = true),
    ("warning selinux", "", |it| it.facts.selinux = Selinux::Disabled),
    ("warning kernel_version", "", |it| it.facts.kernel = "3.10.0-327.el7.x86_64".into()),
    ("error kernel_modules", "", |it| it.facts.missing_modules = vec!["br_netfilter".into()]),
    ("error kernel_modules", SDN, |it| it.facts.missing_modules = vec!["openvswitch".into()]),
    ("error package_version", "openshift_release=3.11", |it| {
        it.installed_version = Some("3.10.0-1".into())
    }),
    ("warning cpu_availability", MASTER, |it| it.facts.cpus = 1),
    ("error memory_availability", "", |it| it.facts.memory_bytes = 6 << 30),
    ("error disk_availability", "", |it| it.facts.free_bytes = [("/var".into(), 1 << 30)].into()),
    ("error node_name", "", |it| it.facts.hostname = "localhost.localdomain".into()),
    ("error address", "etcd_ip=192.0.2.2", |it| {
        it.facts.addresses[0] = address("eth0", "192.0.2.3/24")
    }),
    ("warning machine_id", "", |it| it.facts.machine_id = "m".into()),
    ("error name_servers", "", |it| it.facts.nameservers = vec![[127, 0, 0, 1].into()]),
    ("error name_servers", KUBERNETES, |it| {
        it.facts.nameservers = vec![[192, 0, 2, 53].into(), [127, 0, 0, 1].into()]
    }),
    ("error routed_link", "", |it| it.facts.addresses[0] = address("eth0", "192.0.2.2/31")),
    ("error dual_stack", DUAL_STACK, |it| it.facts.ipv6_addresses.clear()),
    ("error virtual_address", "install_api_virtual_address=192.0.2.9", |it| {
        it.facts.addresses.push(address("eth1", "192.0.2.9/24"))
    }),
    ("error sdn_mtu", SDN, |it| it.facts.mtus = [("eth0".into(), 1460)].into()),
    ("error sdn_ranges", SDN, |it| it.facts.addresses.push(address("docker0", "172.30.0.1/16"))),
    ("error network_routes", "", |it| it.facts.nameservers = vec![[172, 30, 0, 2].into()]),
    ("error leftovers", ETCD, |it| it.has_etcd_data = true),
];

/// The same, with the fault in its answers.
const BY_ANSWERS: &[(&str, &str, &[&str])] = &[
    ("warning clock", "", &["time 10300"]),
    ("error clock", "", &["time 6000"]),
    ("warning swap", "", &["swap_kib 2097148"]),
    ("error container_runtime", "", &["package docker-ce 20.10.24"]),
    ("error container_runtime", "", &["package docker 1.12.6"]),
    ("error container_runtime", "docker_version=1.13.1", &["package docker 1.13.0"]),
    ("error container_runtime", KUBERNETES_CRIO, &["package cri-o 1.20.0"]),
    ("error etcd_version", ETCD, &["package etcd 2.3.7"]),
    ("error docker_storage", "", &["no_d_type yes"]),
    ("error docker_storage", "", &["docker Storage Driver=vfs"]),
    (
        "error docker_storage",
        "",
        &[POOL, "docker Data loop file=/var/lib/docker/devicemapper/data"],
    ),
    ("error docker_storage", "", &[POOL, "pool_reserve 0"]),
    ("error docker_storage", OWN_EVICTION, &[OVERLAY, "storage 1000 50 4096 /var"]),
    ("error disk_availability", "", &["storage 1000 140 4096 /var"]),
    ("error name_resolution", "", &["resolves m"]),
    ("error name_resolution", "", &["resolves m 127.0.0.1"]),
    ("error name_resolution", KUBERNETES, &["hidden_from_pods m"]),
    ("warning name_resolution", "", &["resolves n 127.0.1.1"]),
    ("warning resolver", "", &["wildcard example.com"]),
    ("error resolver", "", &["resolver_immutable yes"]),
    ("warning network_routes", "", &["route 10.0.0.0/8 eth1"]),
    ("error port_availability", "", &["listens :::10250 kubelet"]),
    ("error port_reachability", "", &["blocked 192.0.2.1:8443"]),
];

#[test]
fn each_fault_draws_its_finding_and_its_healthy_twin_none() {
    for &(expected, lines, spoil) in BY_FACTS {
        assert_eq!(findings(lines, |_| (), ""), [""; 0], "{expected}");
        let found = findings(lines, spoil, "");
        assert_eq!(found.first().map(String::as_str), Some(expected), "{found:?}");
    }
    for &(expected, lines, seen) in BY_ANSWERS {
        assert_eq!(findings(lines, |_| (), ""), [""; 0], "{seen:?}");
        assert_eq!(findings(lines, |_| (), &seen.concat()), [expected], "{seen:?}");
    }
}

#[test]
fn every_check_has_a_case() {
    let cases = BY_FACTS.iter().map(|case| case.0).chain(BY_ANSWERS.iter().map(|case| case.0));
    let provoked: BTreeSet<_> = cases.filter_map(|finding| finding.split(' ').nth(1)).collect();
    assert_eq!(provoked, crate::CHECKS.iter().map(|check| check.0).collect());
}

#[test]
fn what_only_looks_like_a_fault_is_none() {
    let none = [""; 0];
    assert_eq!(findings("", |it| it.installed_version = Some("3.11.0-1.el7".into()), ""), none);
    assert_eq!(findings("", |it| it.facts.missing_modules = vec!["openvswitch".into()], ""), none);
    assert_eq!(
        findings(SDN, |it| it.facts.addresses.push(address("tun0", "10.128.0.1/23")), ""),
        none
    );
    assert_eq!(findings("", |_| (), OVERLAY), none);
    assert_eq!(findings("", |_| (), &format!("{POOL}pool_reserve 20000000000")), none);
    assert_eq!(findings("", |_| (), "resolves n"), none);
    assert_eq!(findings("", |_| (), "hidden_from_pods m"), none);
    let listed: Spoil = |it| {
        it.facts.nameservers = vec![[127, 0, 0, 1].into()];
        it.facts.upstream_resolvers = Some("/run/NetworkManager/no-stub-resolv.conf".into());
    };
    assert_eq!(findings(KUBERNETES, listed, ""), none);
}

#[test]
fn thresholds_and_disabled_checks_are_honoured() {
    let small: Spoil = |node| node.facts.memory_bytes = 4 << 30;
    assert_eq!(findings("openshift_check_min_host_memory_gb=4", small, ""), [""; 0]);
    assert_eq!(
        findings("openshift_disable_check=docker_storage,memory_availability", small, ""),
        [""; 0]
    );
    assert_eq!(
        findings("openshift_check_min_host_disk_gb={'/var': {'nodes': 60}}", |_| (), ""),
        ["error disk_availability"]
    );
    assert_eq!(findings("max_overlay_usage_percent=10", |_| (), OVERLAY), ["error docker_storage"]);
}

#[test]
fn what_an_install_took_does_not_fail_its_rerun() {
    let installed: Spoil = |node| {
        (node.managed, node.facts.free_bytes) = (true, [("/var".to_owned(), 1 << 30)].into())
    };
    let own = "listens :::10250 hyperkube\nroute 10.128.2.0/23 eth0";
    assert_eq!(findings("", installed, own), ["warning disk_availability"]);
}
