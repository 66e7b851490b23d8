//! Claims of the default class.

use serde_json::json;
use tests::{Cluster, TestLab, eventually};

/// A pod on the first host writes to the claim `kept`, and once it is gone one on the second reads that.
pub fn outlives_its_pod(lab: &TestLab, [first, second]: [&str; 2]) {
    let cluster = lab.cluster();
    let object = |kind, spec| json!({ "apiVersion": "v1", "kind": kind, "metadata": { "name": "kept" }, "spec": spec });
    let claim = json!({ "accessModes": ["ReadWriteOnce"], "resources": { "requests": { "storage": "1Gi" } } });
    cluster.create("", &object("PersistentVolumeClaim", claim));
    let run_on = |host, command: &str| {
        let spec = json!({
            "nodeSelector": { "kubernetes.io/hostname": lab.host(host).unwrap().name() },
            "terminationGracePeriodSeconds": 1,
            "securityContext": { "runAsUser": 1234 },
            "containers": [{
                "name": "user",
                "image": Cluster::IMAGE,
                "command": ["sleep", "86400"],
                "volumeMounts": [{ "name": "data", "mountPath": "/data" }],
            }],
            "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": "kept" } }],
        });
        cluster.create("", &object("Pod", spec));
        cluster.await_pod("kept");
        let said = cluster.run(&format!("exec kept -- sh -c '{command}'"));
        cluster.run("delete pod kept");
        said
    };
    run_on(first, "mkdir /data/own; echo precious >/data/own/file");
    assert_eq!(run_on(second, "cat /data/own/file"), "precious");
}

/// `folder` holds the volumes on `host`.
pub fn goes_with_its_claim(lab: &TestLab, host: &str, folder: &str) {
    lab.sh(host, &format!("grep -r precious {folder}"));
    lab.cluster().run("delete pvc kept");
    eventually("the volume to go", 120, || !lab.cluster().run("get pv -o name").contains("pvc-"));
    assert_eq!(lab.sh(host, &format!("ls -A {folder}")), "");
}
