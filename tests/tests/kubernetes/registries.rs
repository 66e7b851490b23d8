//! A registry that exists only through a mirror, which wants a login.

use serde_json::json;
use tests::{Installer, TestLab};

pub const PASSWORD: &str = "Zq81-mirror-Xk42";
pub const SETTINGS: &[&str] = &[
    "kubernetes_registry_mirrors={'far.lab.test': ['http://master1.lab.test:5001/lab', 'http://master1.lab.test:5001/kubernetes']}",
    "openshift_additional_registry_credentials=[{'host': 'master1.lab.test:5001', 'user': 'node', 'password': 'Zq81-mirror-Xk42'}]",
    "openshift_master_open_ports=[{'service': 'mirror', 'port': '5001/tcp'}]",
];
const FAR_DNS: &str = "-e kubernetes_coredns_image=far.lab.test/coredns/coredns";

pub fn start_mirror(lab: &TestLab) {
    lab.put("master1", "/root/mirror.py", "644", include_str!("mirror.py"));
    lab.sh(
        "master1",
        &format!("systemd-run /usr/libexec/platform-python /root/mirror.py node:{PASSWORD}"),
    );
}

pub fn faults_are_found(install: &Installer) {
    install.run(&format!("check {FAR_DNS}:v1.8.4")).exits(0);
    let missing = install.run(&format!("check {FAR_DNS}:v0")).exits(3);
    missing.says("at its mirror master1.lab.test:5001, the registry has no such image");
    let anonymous = install
        .run(&format!("check {FAR_DNS}:v1.8.4 -e openshift_additional_registry_credentials=[]"));
    anonymous.exits(3).says("at its mirror master1.lab.test:5001, the registry wants a login");
}

pub fn a_pod_pulls(lab: &TestLab) {
    let container =
        json!({ "name": "far", "image": "far.lab.test/busybox", "command": ["sleep", "86400"] });
    let spec = json!({ "containers": [container], "terminationGracePeriodSeconds": 1 });
    lab.cluster().create(
        "",
        &json!({ "apiVersion": "v1", "kind": "Pod", "metadata": { "name": "far" }, "spec": spec }),
    );
    lab.cluster().await_pod("far");
}

pub fn install_pulls(lab: &TestLab, install: &Installer) {
    install.run(&format!("apply --phase prerequisites {FAR_DNS}:v1.8.4")).exits(0);
    lab.sh("node2", "ctr -n k8s.io images ls -q | grep far.lab.test/coredns");
}
