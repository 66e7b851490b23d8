//! Each release is installed and verified, and each fault that `verify` looks for is provoked.

use tests::{
    Flavour, Installer, Kubernetes, Options, Story, TestLab, Topology,
    verify::{self, assert_named, causes, from_pods_of, while_dropping},
};

use crate::cis;

fn install_and_verify(options: Options, version: &str) -> (TestLab, Installer) {
    let lab = TestLab::up_with(Topology::Small, Flavour::Kubernetes, options);
    let install = lab.installer();
    install.json("apply").exits(0);
    assert_eq!(
        lab.cluster().get("node node1.lab.test")["status"]["nodeInfo"]["kubeletVersion"],
        version
    );
    verify::passes_with_components(&lab, &install);
    cis::assert_scored_items_hold(&lab);
    install.json("apply").exits(0).changes_nothing();
    (lab, install)
}

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn the_oldest_release_works() {
    install_and_verify(
        Options { kubernetes: Some(Kubernetes::V1_32), ..Options::default() },
        "v1.32.3",
    );
}

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn the_next_works_on_the_newest_runtime_and_a_restore_moves_the_revision_on() {
    let options =
        Options { kubernetes: Some(Kubernetes::V1_33), newest: true, ..Options::default() };
    let (lab, install) = install_and_verify(options, "v1.33.4");
    let (cluster, runtime) =
        (lab.cluster(), "get node node1.lab.test -o jsonpath={..containerRuntimeVersion}");
    assert!(cluster.run(runtime).starts_with("containerd://2."));
    assert!(lab.sh("node1", "dnf --version").contains("dnf5"));

    let create = |name: &str| -> u64 {
        cluster
            .run(&format!("create configmap {name} -o jsonpath={{..resourceVersion}}"))
            .parse()
            .unwrap()
    };
    install.run("etcd backup backup.tar").exits(0);
    // The second restore must also pass all that the first has reached.
    for _ in 0..2 {
        let seen = create("lost");
        install.json("etcd restore backup.tar --yes").exits(0);
        assert!(create("first") > seen);
        let watch = format!(
            "get --raw '/api/v1/configmaps?watch=1&timeoutSeconds=3&resourceVersion={seen}'"
        );
        assert!(cluster.run(&watch).contains(r#""code":410"#));
    }
}

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn each_fault_is_named() {
    let lab = &TestLab::up(Topology::Small, Flavour::Kubernetes);
    let (install, cluster, mut story) = (&lab.installer(), lab.cluster(), Story::default());
    install.run("verify").exits(3).says("master1.lab.test is not installed");
    story.part("a first install fails until its pods can talk", || first_install(lab, install));
    story.part("two nodes that cannot talk", || {
        verify::names_both_ends(lab, install, ["node1", "node2"])
    });
    story.part("packets of full size", || {
        let large = format!("{} -m length --length 1400:65535", from_pods_of(lab, "node1"));
        let causes = causes(while_dropping(lab, "node2", &large, || install.json("verify")));
        assert_named(&causes, "pods on node1 cannot reach pods on node2 (small packets arrive");
    });
    story.part("Services, a kubelet and the router", || {
        let run = while_dropping(lab, "node1", "-d 172.30.0.0/16 -p tcp --dport 8080", || {
            while_dropping(lab, "node2", "-p tcp --dport 10250 -i eth0", || {
                while_dropping(lab, "master1", "-p tcp --dport 80", || install.json("verify"))
            })
        });
        let causes = causes(run);
        assert_named(&causes, "a pod on node1 cannot reach the Service");
        assert_named(&causes, " node2 (");
        assert_named(&causes, "the router on master1 does not answer");
        assert_eq!(causes.len(), 3, "{causes:#?}");
    });
    story.part("DNS and a pull", || {
        let access = "/etc/containerd/certs.d/docker-registry.default.svc:5000";
        lab.sh("node2", &format!("mv {access} /root/access"));
        let run = while_dropping(lab, "node1", "-d 172.30.0.10 -p udp", || install.json("verify"));
        lab.sh("node2", &format!("mv /root/access {access}"));
        let causes = causes(run);
        assert_named(&causes, "the name server 172.30.0.10 of a pod on node1 does not answer");
        assert_named(&causes, "on node2 cannot pull docker-registry.default.svc:5000/");
    });
    story.part("a cordoned and tainted node is tested too", || {
        cluster.run("cordon node1.lab.test");
        cluster.run("taint node node1.lab.test own=true:NoExecute");
        assert!(verify::passes(lab, install).contains(&"pod to pod node1.lab.test".into()));
    });
}

fn first_install(lab: &TestLab, install: &Installer) {
    install.run("apply --phase prerequisites").exits(0);
    // Pods' packets that come from node1's end of the tunnel, whichever range it is given.
    let octets = lab.address("node1").unwrap().octets().map(|it| format!("{it:02x}"));
    let mac = format!("0e:00:{}", octets.join(":"));
    let rule = format!("-s 10.128.0.0/14 -m mac --mac-source {mac} -p tcp --dport 8080");
    while_dropping(lab, "node2", &rule, || {
        let first = causes(install.json("apply"));
        assert_named(&first, "pods on node1 cannot reach pods on node2");
        let second = install.run("apply").exits(1).never_says("Done");
        second.says("pods on node1.lab.test cannot reach pods on node2.lab.test");
    });
    install.json("resume").exits(0);
    install.json("apply").exits(0).changes_nothing();
}
