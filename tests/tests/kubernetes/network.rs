//! The default network, on hosts in two subnets whose network drops pods' addresses.

use serde_json::json;
use tests::{Cluster, Flavour, Installer, Story, TestLab, Topology, eventually, verify};

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn pods_talk_across_subnets_and_policies_are_enforced() {
    let lab = &TestLab::up(Topology::Apart, Flavour::Kubernetes);
    let (install, cluster, mut story) = (&lab.installer(), lab.cluster(), Story::default());
    install.run("check -e install_pod_network=routed").exits(3).says("install_pod_network=vxlan");
    let lacking = "kubernetes_network_policy_image=registry.lab.test:5000/absent:1";
    install
        .run(&format!("check -e kubernetes_network_policy=true -e {lacking}"))
        .exits(3)
        .says("absent:1");
    install.run("apply").exits(0);

    story.part("verify passes, and a second run changes nothing", || {
        verify::passes_with_components(lab, install);
        install.json("apply").exits(0).changes_nothing();
    });
    story.part("pods reach each other", || start_pods(lab));
    story.part("no pod reaches the tunnel's port", || {
        let send = format!("-n default exec stranger -- nslookup -port=4789 -timeout=1 -retry=1 a {}", lab.address("node2").unwrap());
        cluster.try_run(&send);
        let counted = lab.sh("node1", "iptables -w -t mangle -vxnL CNI-INSTALL-FORWARD | awk '{ all += $1 } END { print all }'");
        assert_ne!(counted, "0");
    });
    story.part("the tunnel and its rules come back", || {
        lab.sh("node2", "ip link delete install-vxlan; iptables -w -t mangle -F; iptables -w -D FORWARD -s 10.128.0.0/14 -j ACCEPT");
        cluster.await_hello("friend", "guarded:8080");
        lab.sh("node2", "iptables -w -t mangle -S INPUT | grep 4789");
    });
    story.part_with("KUBE_ROUTER", "a policy blocks what it should and nothing else", || {
        policy(lab);
        lab.sh("node2", "iptables -w -t mangle -S CNI-INSTALL-PODS | tail -1 | grep DROP");
        assert!(verify::passes(lab, install).contains(&"network policy node2.lab.test".into()));
    });
    story.part("another network is refused", || {
        let run = install.run("apply -e install_pod_network=routed -e openshift_disable_check=*");
        run.exits(3).says("was installed with install_pod_network=vxlan");
    });
    story.part_with("KUBE_ROUTER", "enforcement is turned off", || turned_off(lab, install));
    story.part("an uninstall takes the tunnel away", || {
        install.run("uninstall --yes").exits(0);
        assert!(!lab.holds("node2", "ip link show install-vxlan || ls /etc/cni/net.d/*vxlan*"));
    });
}

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn a_routed_cluster_stays_so_even_on_bare_hosts() {
    let lab = &TestLab::up(Topology::Single, Flavour::Kubernetes);
    let install = &lab.installer();
    install.run("apply -e install_pod_network=routed").exits(0);
    install.json("apply").exits(0).changes_nothing();
    for command in ["etcd backup backup.tar", "uninstall --yes", "etcd restore backup.tar --yes"] {
        install.run(command).exits(0);
    }
    assert_eq!(lab.sh("master1", "cd /etc/cni/net.d; ls 10-*"), "10-routed.conflist");
    install.json("apply").exits(0).changes_nothing();
}

fn reaches(lab: &TestLab, pod: &str, service: &str) -> bool {
    let fetch = format!("-n default exec {pod} -- timeout 5 wget -qO- http://{service}:8080/");
    lab.cluster().try_run(&fetch).stdout.trim() == "hello"
}

fn start_pods(lab: &TestLab) {
    let cluster = lab.cluster();
    let pods = [
        ("guarded", "node2"),
        ("open", "node2"),
        ("neighbour", "node2"),
        ("friend", "node1"),
        ("stranger", "node1"),
    ];
    for (name, host) in pods {
        cluster.start_pod(name, host, Cluster::SERVE);
        cluster.run(&format!("-n default expose pod {name} --port=8080"));
    }
    pods.iter().for_each(|(name, _)| cluster.await_hello(name, "guarded:8080"));
}

fn policy(lab: &TestLab) {
    let cluster = lab.cluster();
    let labelled = |name| json!({ "matchLabels": { "app": name } });
    let spec = json!({ "podSelector": labelled("guarded"), "ingress": [{ "from": [{ "podSelector": labelled("friend") }] }] });
    let metadata = json!({ "name": "friends" });
    cluster.create("-n default", &json!({ "apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec }));
    eventually("the policy to hold", 60, || !reaches(lab, "stranger", "guarded"));
    let pairs = [
        ("neighbour", "guarded"),
        ("friend", "guarded"),
        ("stranger", "open"),
        ("guarded", "stranger"),
    ];
    assert_eq!(pairs.map(|(from, to)| reaches(lab, from, to)), [false, true, true, true]);
}

fn turned_off(lab: &TestLab, install: &Installer) {
    install.set(&["kubernetes_network_policy=false"]).run("apply").exits(0);
    assert!(reaches(lab, "stranger", "guarded"));
    install.json("apply").exits(0).changes_nothing();
}

/// kube-router reads all rules and writes them back, and so may revive one that went in between.
#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn a_routers_ports_open_again_when_old_rules_come_back() {
    let lab = &TestLab::up(Topology::Small, Flavour::Kubernetes);
    lab.installer().run("apply").exits(0);
    let (cluster, marker) = (lab.cluster(), "http://router.invalid/ping");
    cluster.run("-n kube-system scale deployment router --replicas=0");
    let closed = "iptables-save -t filter >/root/rules; grep -q 'dport 80 .*REJECT' /root/rules";
    eventually("the router's ports to close", 60, || lab.holds("master1", closed));
    cluster.run("-n kube-system scale deployment router --replicas=1");
    cluster.await_route(marker, "", "OK");
    lab.sh("master1", "iptables-restore -w -T filter </root/rules");
    cluster.await_route(marker, "", "OK");
}
