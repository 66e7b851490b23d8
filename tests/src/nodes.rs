//! Changes to the nodes of a running cluster, which has the lab's own inventory and a node1.

use serde_json::{Value, json};

use crate::{Installer, TestLab, retry};

/// Not up to 3.9, which has no node groups.
pub fn taints_and_labels_follow_the_inventory(lab: &TestLab, install: &Installer) {
    let cluster = lab.cluster();
    let edit = match lab.is_openshift {
        true => {
            "{'key': 'kubeletArguments.register-with-taints', 'value': ['team=a:PreferNoSchedule']}"
        }
        false => {
            "{'key': 'registerWithTaints', 'value': [{'key': 'team', 'value': 'a', 'effect': 'PreferNoSchedule'}]}"
        }
    };
    // As the lab's own groups have it.
    let usual = if lab.is_openshift { "{'key': 'enableUnidling', 'value': False}, " } else { "" };
    let groups = format!(
        "openshift_node_groups=[{{'name': 'node-config-master-infra', 'labels': \
         ['node-role.kubernetes.io/master=true', 'node-role.kubernetes.io/infra=true'], 'edits': [{usual}]}}, \
         {{'name': 'node-config-compute', 'labels': ['node-role.kubernetes.io/compute=true', 'zone=a'], \
         'edits': [{usual}{edit}, {{'key': 'kubeletArguments.node-labels', 'value': ['disk=ssd']}}]}}]"
    );
    let taint = if lab.is_openshift { "adm taint" } else { "taint" };
    cluster.run(&format!("{taint} node node1.lab.test mine=x:PreferNoSchedule"));
    cluster.run("label node node1.lab.test mine=x");
    let seen = || {
        let node = cluster.get("node node1.lab.test");
        let taints = node["spec"]["taints"].as_array().unwrap().iter();
        let taints = taints.filter(|it| it["effect"] == "PreferNoSchedule");
        let labels = ["mine", "zone", "disk"].map(|key| node["metadata"]["labels"][key].clone());
        json!([Value::from_iter(taints.map(|it| json!([it["key"], it["value"]]))), labels])
    };

    install.set(&[&groups]).json("apply").exits(0);
    let changed = seen();
    install.json("apply").exits(0).changes_nothing();
    install.set(&[]).json("apply").exits(0);
    assert_eq!(changed, json!([[["mine", "x"], ["team", "a"]], ["x", "a", "ssd"]]));
    assert_eq!(seen(), json!([[["mine", "x"]], ["x", null, null]]));
    cluster.run(&format!("{taint} node node1.lab.test mine-"));
}

/// Something is to be created, but no node joins, so no route changes.
pub fn a_plan_restarts_what_the_apply_does(lab: &TestLab, install: &Installer) {
    let unit = if lab.is_openshift { "origin-node" } else { "kubelet" };
    lab.sh("node1", &format!("systemctl stop {unit}"));
    let planned = install.json("plan").exits(0).changed();
    assert_eq!(install.json("apply").exits(0).changed(), planned);
    assert_eq!(planned, [format!("node1 create {unit}")]);
}

/// On Kubernetes.
pub fn a_deleted_admin_binding_stays_deleted(lab: &TestLab, install: &Installer) {
    const BINDING: &str = "clusterrolebinding kubeadm:cluster-admins";
    let cluster = lab.cluster();
    cluster.run(&format!("delete {BINDING} --wait=false"));
    let (apply, status) = (install.json("apply"), install.run("status"));
    let revoked = cluster.try_run("get nodes");
    cluster.try_run(&format!(
        "--kubeconfig /etc/kubernetes/super-admin.conf create {BINDING} \
         --clusterrole cluster-admin --group kubeadm:cluster-admins"
    ));
    revoked.exits(1).says("Forbidden");
    apply.exits(0).changes_nothing().says("was deleted and stays so");
    status.exits(0);
    install.json("apply").exits(0).changes_nothing().never_says("was deleted");
}

/// On 3.10 and 3.11.
pub fn a_deleted_bootstrap_token_stays_revoked(lab: &TestLab, install: &Installer) {
    const CURRENT: &str = "/etc/origin/node/bootstrap.kubeconfig";
    let cluster = lab.cluster();
    lab.sh("node1", &format!("cp {CURRENT} /root/leaked"));
    let secrets = cluster.run("-n openshift-infra get secrets -o name");
    let secret = secrets.lines().find(|it| it.contains("node-bootstrapper-install")).unwrap();
    cluster.run(&format!("-n openshift-infra delete {secret}"));
    install.json("apply").exits(0);
    let ask = |kubeconfig| lab.try_sh("node1", &format!("oc --config={kubeconfig} whoami"));
    ask(CURRENT).exits(0);
    retry("the old token to be refused", 30, || {
        ask("/root/leaked").ok_if(|run| run.text().contains("logged in"))
    });
    install.json("apply").exits(0).changes_nothing();
}

/// Up to 3.9, where a kubelet that starts before the API admits pods by the labels in its own file.
pub fn a_reboot_keeps_the_routers_pod(lab: &TestLab) {
    let cluster = lab.cluster();
    let routers = || {
        let pods = "-n default get pods -l router -o jsonpath='{range .items[*]}{.metadata.name} \
            {.status.phase} {.status.containerStatuses[0].ready} {.status.containerStatuses[0].containerID}{end}'";
        cluster.try_run(pods)
    };
    let before = routers().exits(0).stdout;
    let (pod, container) = before.rsplit_once(' ').unwrap();
    lab.stop("master1").unwrap();
    lab.start("master1").unwrap();
    retry("the same pod to run in a new container", 240, || {
        routers().ok_if(|run| run.stdout.starts_with(pod) && !run.stdout.contains(container))
    });
}
