//! What a highly available cluster owes, whichever product it runs.

use crate::{Installer, Starts, TestLab, Writer, retry};

pub fn assert_works(lab: &TestLab) {
    let cluster = lab.cluster();
    assert_eq!(cluster.ready_nodes(), ["master1", "master2", "master3", "node1", "node2"]);
    cluster.assert_pods_talk("node1", "node2");
}

pub fn assert_settled(lab: &TestLab, install: &Installer) {
    let before = Starts::of(lab);
    install.json("apply").exits(0).changes_nothing();
    install.run("plan --exit-code").exits(0);
    assert_eq!(before.since(lab), [""; 0]);
}

/// The first master, since it is the one that installers tend to lean on.
pub fn assert_survives_a_master(lab: &TestLab, install: &Installer) {
    let writer = Writer::new(lab, install);
    lab.stop("master1").unwrap();
    writer.assert_writes("without-master1");
    install.run("apply").exits(4).says("master1");
    lab.start("master1").unwrap();
    // A component's pod may be backing off for a while, having started before what it needs.
    for command in ["status", "plan --exit-code"] {
        retry("the cluster to be healthy again", 400, || {
            install.run(command).ok_if(|run| run.code == Some(0))
        });
    }
    install.json("apply").exits(0).changes_nothing();
}
