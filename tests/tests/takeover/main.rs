//! Clusters that the released binary, which `RELEASED_INSTALL` names, has installed.

mod kubernetes;
mod origin_3_11;
mod origin_3_9;

use tests::{Cluster, Installer, PushedImage, Story, TestLab};

/// Off the masters, so that its node can be removed.
const REGISTRY_ON_A_NODE: &str =
    "openshift_hosted_registry_selector=node-role.kubernetes.io/compute=true";

/// `expose` makes `http://web.apps.lab.test/` lead to the Service `web`. `more` adds to the story.
fn take_over(
    lab: &TestLab,
    install: &Installer,
    expose: &str,
    more: impl FnOnce(&mut Story, &PushedImage),
) {
    let (cluster, mut story) = (lab.cluster(), Story::default());
    install.released("apply").exits(0);
    let image = PushedImage::push(lab);
    let run = |name: &str| {
        let flags =
            format!("--restart Never --image-pull-policy Always --image {}", PushedImage::NAME);
        cluster
            .run(&format!("-n default run {name} {flags} --command -- sh -c '{}'", Cluster::SERVE));
        cluster.await_pod(name);
    };
    run("web");
    cluster.run("-n default expose pod web --port 8080");
    cluster.run(&format!("-n default {expose}"));
    let assert_routed = || cluster.await_route("http://web.apps.lab.test/", "", "hello");
    assert_routed();
    cluster.run("-n default create secret generic before --from-literal=word=saved");
    install.released("etcd backup released.tar").exits(0);
    let container = || cluster.get("-n default pod web")["status"]["containerStatuses"][0].take();
    let before = container();

    install.json("plan --exit-code").exits(10).says("/var/lib/install-data/registry");
    install.json("apply").exits(0);
    story.part("its pods run on, and its routes answer", || {
        assert_routed();
        assert_eq!(container(), before);
        assert!(!lab.holds("master1", "ip link show install-vxlan"), "its network was replaced");
    });
    story.part("its images are kept, under their names", || {
        image.assert_pulls();
        run("after");
    });
    story.part("a second apply changes nothing", || {
        assert_eq!(install.json("apply").exits(0).changes_nothing().events("warning").len(), 0);
    });
    more(&mut story, &image);
    story.part("the released binary's backup is restored", || {
        cluster.run("-n default delete secret before");
        install.json("etcd restore released.tar --yes").exits(0);
        cluster.run("-n default get secret before");
        cluster.try_run("-n default get pod after").exits(1).says("NotFound");
        assert_routed();
        image.assert_pulls();
        install.json("apply").exits(0).changes_nothing();
    });
    story.part("the images' node is removed only without them", || {
        image.leaves_with_no_node(install, &image.node());
    });
}
