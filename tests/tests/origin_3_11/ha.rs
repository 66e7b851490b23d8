//! Several masters, and etcd from its own package.

use tests::{Story, Topology, ha};

use crate::{lab, lab_without_components};

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn a_highly_available_cluster_settles_and_survives_a_master() {
    let lab = lab(Topology::Ha);
    let (lab, install) = (&lab, &lab.installer());
    eprintln!("installed in {} s", install.json("apply").exits(0).summary()["seconds"]);
    let mut story = Story::default();
    story.part("the cluster works", || ha::assert_works(lab));
    story.part("a second apply does nothing", || ha::assert_settled(lab, install));
    story.part("a master can be lost", || ha::assert_survives_a_master(lab, install));
    story.part("a member that lost its data joins anew", || {
        ha::assert_members_rejoin(lab, install, ha::Founders::All)
    });
}

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn etcd_runs_on_a_host_of_its_own() {
    let lab = &lab_without_components(Topology::Small);
    let install = lab.installer_with_etcd_apart();
    // The package brings settings of its own, which must not pass for a cluster.
    install.run("apply --phase prerequisites --limit etcd").exits(0);
    install.run("apply").exits(0);
    assert_eq!(lab.cluster().ready_nodes(), ["master1", "node1"]);
    assert_eq!(lab.sh("node2", "ps -o user= -C etcd"), "etcd");
    install.json("apply").exits(0).changes_nothing();
}
