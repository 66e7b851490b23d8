//! Hosts join and leave while a client writes.

use serde_json::json;

use super::Life;
use crate::{Starts, Writer, eventually};

/// The first label of each member, as etcd on `host` lists them.
fn members(life: &Life, host: &str) -> Vec<String> {
    let keys = life.either("/etc/etcd", "/etc/kubernetes/pki/etcd");
    let address = life.lab.address(host).unwrap();
    let ask = format!(
        "cd {keys}; curl --http1.1 -sS --cacert ca.crt --cert ./peer.crt --key peer.key https://{address}:2380/members"
    );
    let listed: Vec<serde_json::Value> = serde_json::from_str(&life.lab.sh(host, &ask)).unwrap();
    assert!(listed.iter().all(|it| it["isLearner"] != true), "{listed:?}");
    let label =
        |it: &serde_json::Value| it["name"].as_str().unwrap().split('.').next().unwrap().to_owned();
    let mut labels: Vec<_> = listed.iter().map(label).collect();
    labels.sort();
    labels
}

/// The new hosts are in the groups that openshift-ansible had for them.
pub(super) fn grow(life: &Life, grown: &Life) {
    let (lab, install) = (life.lab, &life.installer());
    let (writer, before) = (Writer::new(lab, install), Starts::of(lab));
    let masters = format!("master[2:{}].lab.test", grown.masters().len());
    install.set(&[
        "[OSEv3:children]",
        "new_masters",
        "new_etcd",
        "new_nodes",
        "[new_masters]",
        &masters,
        "[new_etcd]",
        &masters,
        "[new_nodes]",
        &format!("{masters} openshift_node_group_name=node-config-master-infra"),
        "node2.lab.test openshift_node_group_name=node-config-compute",
    ]);
    writer.assert_undisturbed_by("grow", || drop(install.json("apply").exits(0)));
    assert_eq!(members(life, "master2"), grown.masters());
    assert_eq!(life.cluster().ready_nodes(), grown.nodes());
    let mut restarted = before.since(lab);
    restarted.retain(|it| {
        it.starts_with("node1") && !it.contains("coredns")
            || it.starts_with("master1") && it.contains("etcd")
    });
    assert_eq!(restarted, ["node1 install-routes.service"]);
    grown.assert_settled();
}

pub(super) fn remove_node(life: &Life) {
    let (lab, install, cluster) = (life.lab, &life.installer(), life.cluster());
    cluster.start_pod("guarded", "node2", "trap exit TERM; sleep 86400 & wait");
    cluster.await_pod("guarded");
    let version = life.either("policy/v1beta1", "policy/v1");
    cluster.create(
        "-n default",
        &json!({
            "apiVersion": version, "kind": "PodDisruptionBudget", "metadata": { "name": "guard" },
            "spec": { "minAvailable": 1, "selector": { "matchLabels": { "app": "guarded" } } },
        }),
    );
    install.run("remove node2.lab.test").exits(2).says("--yes");
    install
        .run("remove node2.lab.test --dry-run")
        .exits(0)
        .says("default/guarded (nothing will replace it)")
        .says("service install-routes");
    assert_ne!(cluster.get("node node2.lab.test")["spec"]["unschedulable"], true);
    install.run("remove node2.lab.test --yes --drain-timeout 5").exits(1).says("disruption budget");
    cluster.await_pod("guarded");
    cluster.run("-n default delete poddisruptionbudget guard");
    Writer::new(lab, install).assert_undisturbed_by("node", || {
        install.answering("remove node2.lab.test", &[("Type yes", "yes")]).exits(0);
    });
    assert_eq!(cluster.ready_nodes(), life.without("node2").nodes());
    assert!(!lab.holds("node2", "test -e /var/lib/install || pgrep -f '[k]ubelet'"));
    life.without("node2").assert_settled();
}

pub(super) fn remove_dead_master(life: &Life) {
    let left = life.without("master1");
    let (lab, cluster, rest) = (life.lab, left.cluster(), &left.installer());
    // The registry, if there is one, has its folder on the dead host.
    let remove = "remove master1.lab.test --yes -e install_registry_node=master2.lab.test";
    rest.run(remove).exits(3).says("still Ready");
    lab.stop("master1").unwrap();
    rest.run("apply").exits(3).says("install remove master1.lab.test");
    rest.run("remove master2.lab.test --yes").exits(3).says("no quorum");
    let writer = Writer::new(lab, rest);
    writer.assert_writes("without-master1");
    eventually("its node to be missed", 120, || !cluster.ready_nodes().contains(&"master1".into()));
    writer.assert_undisturbed_by("dead", || {
        life.installer().run(remove).exits(0).says("has not been emptied");
    });
    assert_eq!(members(life, "master2"), ["master2", "master3"]);
    assert!(!lab.holds(
        "lb",
        &format!("grep -F {}: /etc/haproxy/haproxy.cfg", lab.address("master1").unwrap())
    ));
    left.assert_settled();
}

/// The second of two.
pub(super) fn remove_master(life: &Life) {
    let [stays, leaves] = life.masters()[..] else { panic!("{:?}", life.hosts) };
    let (install, left) = (&life.installer(), life.without(leaves));
    Writer::new(life.lab, install).assert_undisturbed_by("master", || {
        life.kill_and_resume(&format!("remove {leaves}.lab.test"), "", "stop");
    });
    assert_eq!(members(life, stays), [stays]);
    assert_eq!(left.cluster().ready_nodes(), left.nodes());
    let last = left.installer().run(&format!("remove {stays}.lab.test --yes"));
    last.exits(2).says("the only master");
    left.assert_settled();
}

/// As on a master that joins, whose kubelet runs before it is given this file.
pub(super) fn early_proxy(life: &Life) {
    let pods = "-n openshift-node pods -l app=proxy-and-dns --field-selector spec.nodeName=master1.lab.test";
    life.lab.sh("master1", "rm /etc/origin/node/bootstrap.kubeconfig");
    let name = life.cluster().run(&format!("get {pods} -o name"));
    life.cluster().run(&format!("-n openshift-node delete {name}"));
    eventually("the proxy to back off for 40 s", 240, || {
        life.cluster().run(&format!("get {pods} -o json")).contains("Back-off 40s")
    });
    life.installer().json("apply").exits(0).says("as it is backing off");
    life.assert_settled();
}
