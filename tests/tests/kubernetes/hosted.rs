//! The ingress controller and the registry, on a cluster without infra nodes, where the router
//! runs on master1.

use tests::{Cluster, Installer, TestLab};

const PUBLIC: &str = "docker-registry-default.apps.lab.test";
const TRUST: &str = "/etc/kubernetes/pki/ca.crt";

pub fn push_run_and_reach(lab: &TestLab) {
    let cluster = lab.cluster();
    let login = cluster.run("get secret registry-push -o go-template='{{.data.username | base64decode}}:{{.data.password | base64decode}}'");
    let (image, router) = (Cluster::IMAGE, lab.address("master1").unwrap());
    lab.sh(
        "master1",
        &format!("echo {router} {PUBLIC} >>/etc/hosts; ctr images pull --plain-http {image}"),
    );
    let push = |login: &str| {
        lab.try_sh(
            "master1",
            &format!("ctr images push --tlscacert {TRUST} --user {login} {PUBLIC}/a/web:1 {image}"),
        )
    };
    push("push:wrong").exits(1).says("401");
    push(&login).exits(0);
    let address = cluster.run("get service docker-registry -o jsonpath={.spec.clusterIP}");
    let upload = format!(
        "curl -sS -o /dev/null -w '%{{http_code}}' --cacert {TRUST} -X POST https://{address}:5000/v2/a/web/blobs/uploads/"
    );
    assert_eq!(lab.sh("node1", &upload), "405");

    cluster.run(&format!(
        "run web --image docker-registry.default.svc:5000/a/web:1 --command -- sh -c '{}'",
        Cluster::SERVE
    ));
    cluster.run("expose pod web --port 8080");
    cluster.run("create ingress web --rule 'web.apps.lab.test/*=web:8080'");
    cluster.await_route("http://web.apps.lab.test/", "", "hello");
    cluster.await_route("https://web.apps.lab.test/", &format!("--cacert {TRUST}"), "hello");
}

pub fn stalled_router(lab: &TestLab, install: &Installer, settings: &[&str]) {
    let absent = "registry.lab.test:5000/library/traefik:later";
    install.set(&[settings, &[&format!("kubernetes_ingress_image={absent}")]].concat());
    let (why, _) = install.json("apply --phase hosted").exits(1).failure();
    assert!(why.contains(&format!("on master1.lab.test cannot pull {absent}")), "{why}");
    lab.sh(
        "master1",
        &format!("ctr -n k8s.io images tag registry.lab.test:5000/library/traefik:v3.7.1 {absent}"),
    );
    install.run("resume").exits(0);
    install.set(settings).run("apply --phase hosted").exits(0);
}

/// The lab's kernel has no NFS, so the registry is turned off, which is reported.
pub fn nfs(lab: &TestLab, install: &Installer, settings: &[&str]) {
    let lines = [
        "openshift_hosted_manage_registry=false",
        "openshift_hosted_registry_storage_kind=nfs",
        "[nfs]",
        "node2.lab.test",
    ];
    let apply = install.set(&[settings, &lines].concat()).run("apply");
    install.set(settings);
    apply.exits(0).says("no longer asks for default/docker-registry, which stays installed");
    let cluster = lab.cluster();
    assert_eq!(cluster.get("pvc registry-claim")["status"]["phase"], "Bound");
    assert_eq!(cluster.get("deployment docker-registry")["status"]["availableReplicas"], 1);
    assert!(lab.holds(
        "node2",
        "exportfs -s | grep '^/exports/registry .*,root_squash'; firewall-cmd --query-port 2049/tcp"
    ));
}
