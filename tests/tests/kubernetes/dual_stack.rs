//! IPv6 beside IPv4.

use serde_json::json;
use tests::{Cluster, Installer, TestLab};

pub const SETTINGS: &[&str] = &[
    "kubernetes_pod_cidr_ipv6=fd77:1::/55",
    "kubernetes_service_cidr_ipv6=fd77:2::/112",
    // The kube-router that can be built for the lab knows only IPv4.
    "kubernetes_network_policy=false",
];

/// The lab's network gives none.
pub fn give_addresses(lab: &TestLab, install: &Installer) {
    let refused = install.run("check");
    lab.labels().for_each(|host| give_address(lab, host));
    refused.exits(3).says("has no lasting IPv6 address");
}

pub fn give_address(lab: &TestLab, host: &str) {
    let last = lab.address(host).unwrap().octets()[3];
    lab.sh(host, &format!("sysctl -qw net.ipv6.conf.{{all,default,eth0}}.disable_ipv6=0; ip -6 address add fd77::{last}/64 dev eth0 nodad"));
}

pub fn works(lab: &TestLab, install: &Installer) {
    let cluster = lab.cluster();
    cluster.start_pod("six", "node2", Cluster::SERVE);
    cluster.start_pod("client", "node1", "exec sleep 86400");
    let spec = json!({ "selector": { "app": "six" }, "ports": [{ "port": 8080 }], "ipFamilies": ["IPv6"] });
    cluster.create("", &json!({ "apiVersion": "v1", "kind": "Service", "metadata": { "name": "six" }, "spec": spec }));
    ["six", "client"].iter().for_each(|it| drop(cluster.await_pod(it)));
    let address = cluster.run("get pod six -o 'jsonpath={.status.podIPs[1].ip}'");
    assert!(address.starts_with("fd77:1:"), "{address}");
    cluster.await_hello("client", &format!("[{address}]:8080"));
    cluster.await_hello("client", "six.default.svc.cluster.local:8080");
    assert_eq!(lab.sh("master1", &format!("curl -gsS -m 5 http://[{address}]:8080/")), "hello");

    lab.sh("node2", "ip link delete install-vxlan");
    cluster.await_hello("client", &format!("[{address}]:8080"));
    let single = "apply -e kubernetes_pod_cidr_ipv6= -e kubernetes_service_cidr_ipv6=";
    install.run(single).exits(3).says("was installed with kubernetes_pod_cidr_ipv6=fd77:1::/55");
}
