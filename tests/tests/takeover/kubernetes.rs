use tests::{Flavour, PushedImage, TestLab, Topology, eventually};

use crate::{REGISTRY_ON_A_NODE, take_over};

#[test]
#[ignore = "takes long, and needs RELEASED_INSTALL"]
fn one_apply_takes_a_cluster_over() {
    let lab = &TestLab::up(Topology::Small, Flavour::Kubernetes);
    let (install, cluster) = (&lab.installer(), lab.cluster());
    install.set(&[REGISTRY_ON_A_NODE, "os_firewall_use_firewalld=true"]);
    take_over(
        lab,
        install,
        "create ingress web --rule 'web.apps.lab.test/*=web:8080'",
        |story, _| {
            story.part("nothing of ours is left in default", || {
                let kinds = "deployments,secrets,serviceaccounts,ingresses,persistentvolumeclaims";
                assert_eq!(
                    cluster.run(&format!(
                        "-n default get {kinds} -o jsonpath={{.items[*].metadata.name}}"
                    )),
                    "before default web"
                );
                cluster
                    .try_run("auth can-i list secrets --as system:serviceaccount:default:router")
                    .exits(1);
            });
            story.part("it is hardened, but for what could break its pods", || {
                lab.sh("master1", "pgrep -f 'apiserver .*[-]-audit-log-path.*--profiling=false'");
                assert!(!lab.holds("master1", "pgrep -f '[-]-service-account-extend-token'"));
                assert!(!lab.holds("node1", "grep seccomp /var/lib/kubelet/config.yaml"));
                assert_eq!(lab.sh("master1", "stat -c %U /var/lib/etcd"), "etcd");
            });
            story.part_with("LOCAL_PATH_PROVISIONER", "it gets no StorageClass unasked", || {
                assert_eq!(cluster.run("get storageclasses -o name"), "");
            });
            story.part("a push goes on as it did", || PushedImage::push(lab).assert_pulls());
            story.part("firewalld stops forwarding for others", || {
                let policy = lab.sh("node1", "firewall-cmd --info-policy install-pods");
                assert!(policy.contains(r#"rule priority="32767" reject"#), "{policy}");
            });
        },
    );
}

#[test]
#[ignore = "takes long, and needs RELEASED_INSTALL"]
fn images_outlive_a_first_run_that_renews_and_is_killed() {
    let lab = &TestLab::up(Topology::Single, Flavour::Kubernetes);
    let install = &lab.installer();
    install.released("apply").exits(0);
    let image = PushedImage::push(lab);
    let mut first = install.spawn("certs renew --all --output json");
    first.await_event("change", |it| it["step"] == "save the registry");
    first.kill();

    // As a restart of its node may. The next pod has nothing, and is saved too.
    lab.cluster().run("-n default delete pods -l docker-registry=default");
    lab.cluster().run("-n default rollout status deployment docker-registry");
    for step in ["registry handover", "registry"] {
        let mut next = install.spawn("resume --output json");
        next.await_event("change", |it| it["step"] == step);
        next.kill();
    }
    install.json("resume").exits(0);
    image.assert_pulls();
    install.json("apply").exits(0).changes_nothing();
}

#[test]
#[ignore = "takes long, and needs RELEASED_INSTALL"]
fn a_claim_follows_the_registry_with_its_volume() {
    let lab = &TestLab::up(Topology::Single, Flavour::Kubernetes);
    let (install, cluster) = (&lab.installer(), lab.cluster());
    install.set(&["openshift_hosted_registry_storage_kind=hostpath"]).released("apply").exits(0);
    let image = PushedImage::push(lab);
    install.json("apply").exits(0);
    image.assert_pulls();
    eventually("the old claim to go", 120, || {
        cluster.run("get pvc -A -o jsonpath={..metadata.namespace}") == "kube-system"
    });
    install.json("apply").exits(0).changes_nothing();
}
