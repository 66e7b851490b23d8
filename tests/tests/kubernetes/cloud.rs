//! The external cloud provider. The test plays the cloud controller, so no cloud is asked.

use serde_json::json;
use tests::{Cluster, Flavour, Story, TestLab, Topology, additions::write, eventually};

const TAINT: &str = "node.cloudprovider.kubernetes.io/uninitialized";
const PUBLIC: &str = "203.0.113.7";

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn nodes_wait_for_the_cloud_controller() {
    let lab = &TestLab::up(Topology::Small, Flavour::Kubernetes);
    let (install, kubectl, mut story) = (&lab.installer(), lab.cluster(), Story::default());
    let pod = json!({
        "hostNetwork": true,
        "terminationGracePeriodSeconds": 1,
        "tolerations": [{ "key": TAINT, "operator": "Exists" }],
        "containers": [{ "name": "controller", "image": Cluster::IMAGE, "command": ["sleep", "86400"] }],
    });
    let labels = json!({ "app": "cloud" });
    let controller = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": { "namespace": "kube-system", "name": "cloud" },
        "spec": { "selector": { "matchLabels": labels }, "template": { "metadata": { "labels": labels }, "spec": pod } },
    });
    write(install, "cloud.json", &controller.to_string());
    let settings = "kubernetes_external_cloud_provider=true\nkubernetes_metrics_server=false\ninstall_manifests=cloud.json";
    let mut apply = install.set(&[settings]).spawn("apply --output json");

    apply.await_event("change", |it| it["step"] == "manifests");
    eventually("the controller to run on a tainted node", 180, || {
        kubectl.try_run("-n kube-system get pods -l app=cloud").stdout.contains("Running")
    });
    for host in lab.labels() {
        // It fails on a node without the taint.
        let untaint = format!("taint node {host}.lab.test {TAINT}-");
        eventually("the node to register", 180, || kubectl.try_run(&untaint).code == Some(0));
    }
    apply.wait().exits(0);

    story.part("the cluster works, and a second apply does nothing", || {
        install.run("verify").exits(0);
        install.json("apply").exits(0).changes_nothing().never_says("install_kubelet_names");
    });
    story.part("an address that the cloud adds is certified once the inventory has it", || {
        let address = json!([{ "op": "add", "path": "/status/addresses/-", "value": { "type": "ExternalIP", "address": PUBLIC } }]);
        kubectl.run(&format!("patch node node1.lab.test --subresource=status --type=json -p '{address}'"));
        install.run("apply").exits(0).says("install_kubelet_names").says(PUBLIC);
        install.set(&[settings, &format!("install_kubelet_names={PUBLIC}")]);
        install.run("apply").exits(0).never_says("install_kubelet_names");
        eventually("a certificate for it", 180, || {
            let show = "openssl x509 -noout -text -in /var/lib/kubelet/pki/kubelet-server-current.pem";
            lab.try_sh("node1", show).stdout.contains(PUBLIC)
        });
    });
}
