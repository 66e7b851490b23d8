//! `status` is healthy only when the cluster is.

use std::process::Command;

use serde_json::json;

use super::Life;
use crate::Run;

pub(super) fn faults(life: &Life) {
    let (lab, install, cluster) = (life.lab, &life.installer(), life.cluster());
    let shows = |words: &str| drop(install.run("status").exits(1).says(words));
    life.assert_settled();

    cluster.run(life.either("adm cordon node1.lab.test", "cordon node1.lab.test"));
    shows("cordoned: node1.lab.test");
    cluster.run(life.either("adm uncordon node1.lab.test", "uncordon node1.lab.test"));

    // No route to it can be made, and that must not hold up the other nodes' routes.
    let status = json!({ "addresses": [{ "type": "InternalIP", "address": "192.0.2.1" }] });
    let odd = json!({ "apiVersion": "v1", "kind": "Node", "metadata": { "name": "odd" }, "status": status });
    cluster.create("", &odd);
    shows("not in the inventory: odd");
    install.json("apply").exits(0).says("not in the inventory: odd");
    install.run("remove odd --yes").exits(0);
    install.run("status").says("Last run: remove");

    let (namespace, set) = life.either(("openshift-node", "sync"), ("kube-system", "kube-proxy"));
    let orphan = life.either("--cascade=false", "--cascade=orphan");
    cluster.run(&format!("-n {namespace} delete daemonset {set} {orphan}"));
    shows(&format!("{namespace}/{set} to be ready"));
    install.json("apply").exits(0);

    let ending = life.either("/etc/origin/master/ending.crt", "/etc/kubernetes/pki/ending.crt");
    let make = "openssl req -new -newkey rsa:2048 -nodes -keyout key -subj /CN=a -out request && \
                openssl x509 -req -in request -signkey key -days 0";
    let made = Command::new("sh").args(["-c", make]).current_dir(install.folder()).output();
    lab.put("master1", ending, "644", Run::from(made.unwrap()).exits(0).stdout);
    shows("ending.crt on master1.lab.test expire");
    lab.sh("master1", &format!("rm {ending}"));

    const RECORD: &str = "/var/lib/install/v1/unfinished.json";
    lab.put("master1", RECORD, "600", "torn");
    shows(&format!("cannot read the masters' {RECORD}"));
    lab.sh("master1", &format!("rm {RECORD}"));
    life.assert_settled();
}
