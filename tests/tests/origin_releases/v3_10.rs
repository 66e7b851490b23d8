use tests::{Options, Story, TestLab, Topology, ha, release};

use crate::{apply, guard_registry, install_and_use};

#[test]
#[ignore = "needs ORIGIN_3_10"]
fn three_hosts_are_installed_and_used() {
    let lab = &TestLab::origin("3.10", Topology::Small, Options::default());
    install_and_use(lab, &[], |story, _, alice| {
        story.part("a template is provisioned", || alice.provision());
    });
}

/// Its images come through a proxy that asks for a login.
#[test]
#[ignore = "needs ORIGIN_3_10"]
fn enterprise_runs_on_crio() {
    assert!(release("3.10").join("cri-o").exists(), "ORIGIN_3_10 must also hold the folder cri-o");
    let lab = &TestLab::origin(
        "3.10",
        Topology::Single,
        Options { enterprise: true, ..Options::default() },
    );
    let (install, mut story) = (&lab.installer(), Story::default());
    let lines = [
        &*guard_registry(lab),
        "openshift_use_crio=true",
        "openshift_enable_service_catalog=false",
    ];
    apply(install.set(&lines));
    story.part("pods talk, and none is Docker's", || {
        lab.cluster().assert_pods_talk("master1", "master1");
        assert_eq!(lab.sh("master1", "docker ps -aq"), "");
    });
    story.part("the masters' commands work", || {
        assert_eq!(lab.sh("master1", "master-exec api api echo inside"), "inside");
        assert!(lab.sh("master1", "master-logs etcd etcd 2>&1").contains("etcdserver"));
    });
    story.part("a second apply does nothing", || ha::assert_settled(lab, install));
    story.part("a change to Docker is refused", || {
        install.run("apply -e openshift_use_crio=false").exits(3).says("another container runtime");
    });
}
