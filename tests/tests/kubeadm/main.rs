//! Adoption of a cluster that the real kubeadm made.

use tests::{
    Cluster, Flavour, Installer, Kubernetes, Options, Starts, Story, TestLab, Topology,
    rotate::rotate, upgrade,
};
use xtask::lab::Service;

const RANGES: [&str; 3] = [
    "osm_cluster_network_cidr=10.244.0.0/16",
    "openshift_portal_net=10.96.0.0/12",
    "osm_host_subnet_length=8",
];
const CAS: &str = "cd /etc/kubernetes/pki; sha256sum {,front-proxy-,etcd/}ca.{crt,key} sa.key";

fn call(lab: &TestLab, host: &str, words: &str) -> String {
    let [repository, registry] = [Service::Repository, Service::Registry].map(Service::authority);
    let (prepare, own) = (xtask::bench::KUBEADM, include_str!("kubeadm.sh"));
    lab.sh(host, &format!("repository={repository} registry={registry}\n{prepare}\n{own}\n{words}"))
}

fn install_with_kubeadm(lab: &TestLab, hosts: &[&str]) {
    let join = call(lab, "master1", "prepare 1.33.4; found_cluster");
    for node in &hosts[1..] {
        let extra = "echo KUBELET_EXTRA_ARGS=--pods-per-core=30 >/etc/sysconfig/kubelet";
        call(lab, node, &format!("prepare 1.33.4; {extra}; {join} --ignore-preflight-errors=all"));
    }
    for host in hosts {
        connect(lab, host, hosts);
    }
}

/// Gives a node its bridge, and routes between it and the others.
fn connect(lab: &TestLab, host: &str, others: &[&str]) {
    let range = |host: &str| {
        tests::retry("the node's range", 120, || {
            let get = format!("get node {host}.lab.test -o jsonpath={{.spec.podCIDR}}");
            lab.cluster().try_run(&get).ok_if(|it| !it.stdout.is_empty())
        })
        .stdout
    };
    call(lab, host, &format!("bridge {}", range(host)));
    for other in others.iter().filter(|it| **it != host) {
        for (from, to) in [(host, *other), (*other, host)] {
            lab.sh(
                from,
                &format!("ip route replace {} via {}", range(to), lab.address(to).unwrap()),
            );
        }
    }
}

#[test]
#[ignore = "takes long; LONG_TESTS=1 and CRICTL run it"]
fn a_cluster_of_kubeadms_is_adopted_and_upgraded() {
    let options = Options { kubernetes: Some(Kubernetes::V1_33), ..Options::default() };
    let lab = &TestLab::up_with(Topology::Small, Flavour::Kubernetes, options);
    let (install, cluster, mut story) = (&lab.installer(), lab.cluster(), Story::default());
    install_with_kubeadm(lab, &["master1", "node1", "node2"]);
    cluster.run("create secret generic kept --from-literal=word=before");
    cluster.start_pod("server", "node1", Cluster::SERVE);
    cluster.start_pod("client", "node2", "exec sleep 86400");
    cluster.run("expose pod server --port=80 --target-port=8080");
    cluster.await_pod("server");
    cluster.await_pod("client");
    cluster.run("-n kube-system rollout status deployment coredns");
    let (cas, starts) = (lab.sh("master1", CAS), Starts::of(lab));

    story.part("nothing changes until it is asked for, with the cluster's own ranges", || {
        install.run("apply --adopt").exits(3).says("set osm_cluster_network_cidr=10.244.0.0/16");
        install.set(&RANGES).run("apply").exits(3).says("--adopt");
        install.run("upgrade --yes").exits(3).says("apply --adopt");
        assert_eq!(starts.since(lab), [""; 0]);
    });
    let install = &lab.installer_for_walkthroughs();
    install.follow("taking-over.md");
    story.part("its pods, its runtime and its CAs were left alone", || {
        let is_spared = |it: &&String| {
            ["default/", "kube-proxy", "coredns", "containerd"].iter().any(|name| it.contains(name))
        };
        assert_eq!(Vec::from_iter(starts.since(lab).iter().filter(is_spared)), [""; 0]);
        assert_eq!(lab.sh("master1", CAS), cas);
        cluster.await_hello("client", "server.default.svc.cluster.local");
        upgrade::assert_over(lab, install, "v1.33.4");
        install.run("verify").exits(0);
    });
    story.part("its settings are kept", || assert_kept(lab));
    story.part("it is upgraded", || {
        add(install, "kubernetes_version=1.34")
            .run("upgrade --yes")
            .exits(0)
            .says("from 1.33.4 to 1.34.3");
        upgrade::assert_over(lab, install, "v1.34.3");
        let image = cluster.run("-n kube-system get daemonset kube-proxy -o jsonpath={..image}");
        assert!(image.ends_with(":v1.34.3"), "{image}");
        assert_kept(lab);
    });
    story.part("it is renewed, and its Secrets get a key of ours", || day_two(lab, install));
    story.part("a kept flag is dropped by the inventory", || {
        add(install, "osm_api_server_args={'event-ttl': []}").run("apply").exits(0);
        assert!(!lab.holds("master1", "grep event-ttl /etc/kubernetes/manifests/*"));
    });
}

/// Adds a variable to the inventory that `init` wrote.
fn add<'a>(install: &'a Installer, line: &str) -> &'a Installer {
    let path = install.folder().join("hosts");
    let text = std::fs::read_to_string(&path).unwrap();
    std::fs::write(path, format!("{text}[OSEv3:vars]\n{line}\n")).unwrap();
    install
}

fn day_two(lab: &TestLab, install: &Installer) {
    install.run("certs renew --all").exits(0);
    rotate(install, "encryption", &[]);
    assert!(!lab.holds("master1", "grep aescbc /etc/kubernetes/pki/encryption.yaml"));
    assert_kept(lab);
    install.run("verify").exits(0);
}

#[track_caller]
fn assert_kept(lab: &TestLab) {
    let cluster = lab.cluster();
    assert_eq!(
        cluster.run("get secret kept -o 'go-template={{.data.word | base64decode}}'"),
        "before"
    );
    assert_eq!(cluster.get("node master1.lab.test")["status"]["capacity"]["pods"], "77");
    cluster.run("create configmap audited");
    cluster.run("delete configmap audited");
    lab.sh(
        "master1",
        "grep -q event-ttl=3h /etc/kubernetes/manifests/kube-apiserver.yaml
         grep -q max-request-bytes=2000000 /etc/kubernetes/manifests/etcd.yaml
         grep -q audited /var/log/own/audit.log; : >/var/log/own/audit.log
         grep -q api.example.com <<<$(openssl x509 -text -in /etc/kubernetes/pki/apiserver.crt)",
    );
    lab.sh("node1", "grep -qa pods-per-core=30 /proc/$(systemctl show -P MainPID kubelet)/cmdline");
    assert_eq!(lab.sh("node1", "ls /etc/cni/net.d"), "20-own.conflist");
}
