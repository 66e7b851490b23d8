//! The commands that read a live cluster, and what the installer refuses to do to it.

use std::process::Command;

use serde_json::json;
use tests::{Cluster, Installer, Run, TestLab};

pub fn status(lab: &TestLab, install: &Installer) {
    install.run("status").exits(0).says("Last run").says("node2.lab.test    healthy");
    assert_eq!(install.json("status").exits(0).document()["healthy"], true);

    lab.sh("node2", "systemctl stop origin-node");
    let unready = install.run("status");
    assert_eq!(install.json("apply").exits(0).changed(), ["node2 create origin-node"]);
    unready.exits(1).says("node2.lab.test    needs the kubelet to answer");
}

/// On a node, where the client has no other credentials to fall back on.
pub fn kubeconfig(lab: &TestLab, install: &Installer) {
    lab.put("node1", "/root/printed", "600", install.run("kubeconfig").exits(0).stdout);
    assert_eq!(lab.sh("node1", "oc --config=/root/printed whoami"), "system:admin");

    let personal = install.run("kubeconfig --user ann --group system:cluster-readers").exits(0);
    lab.put("node1", "/root/printed", "600", personal.stdout);
    assert_eq!(lab.sh("node1", "oc --config=/root/printed whoami"), "ann");
    assert!(lab.holds("node1", "oc --config=/root/printed get nodes"));
    assert!(!lab.holds("node1", "oc --config=/root/printed get secrets -n kube-system"));
}

pub fn another_pod_network(lab: &TestLab) {
    let install = lab.installer();
    install.set(&["osm_cluster_network_cidr=10.132.0.0/14"]);
    let refused = install.json("apply").exits(3).changes_nothing();
    refused.says("was installed with osm_cluster_network_cidr=10.128.0.0/14");
}

pub fn requests(lab: &TestLab, install: &Installer) {
    let cluster = lab.cluster();
    let as_node = "--as=system:node:node1.lab.test --as-group=system:nodes";
    request(&cluster, "stranger", "--config=/etc/origin/node/bootstrap.kubeconfig");
    request(&cluster, "node1", as_node);
    install.json("apply").exits(0);
    let verdict = |name| cluster.get(&format!("csr {name}"))["status"]["conditions"].clone();
    assert_eq!(verdict("node1")[0]["type"], "Approved");
    assert_eq!(verdict("stranger"), json!(null));
    // In five minutes `status` would call it stuck.
    cluster.run("delete csr stranger");
}

/// Asks for the client certificate of the node with this first label.
fn request(cluster: &Cluster, label: &str, credentials: &str) {
    let make = format!(
        "openssl req -new -newkey rsa:2048 -nodes -keyout /dev/null \
         -subj /O=system:nodes/CN=system:node:{label}.lab.test | base64 -w 0"
    );
    let encoded = Run::from(Command::new("sh").args(["-c", &make]).output().unwrap()).stdout;
    let usages = ["digital signature", "key encipherment", "client auth"];
    let request = json!({
        "apiVersion": "certificates.k8s.io/v1beta1",
        "kind": "CertificateSigningRequest",
        "metadata": { "name": label },
        "spec": { "request": encoded, "usages": usages },
    });
    cluster.create(credentials, &request);
}

pub fn forbidden_forwarding(lab: &TestLab, install: &Installer) {
    let allow = |answer| {
        let edit = format!("sed -i '/^AllowTcpForwarding/s/ .*/ {answer}/' /etc/ssh/sshd_config");
        lab.sh("master1", &format!("{edit}; systemctl restart ssh"));
    };
    allow("no");
    let runs = ["plan", "apply"].map(|command| install.run(command));
    allow("yes");
    for run in runs {
        run.exits(3).says("sshd forbids TCP forwarding").says("AllowTcpForwarding local");
    }
}
