//! Real installs of the Origin 3.11 release that `ORIGIN_3_11` names.

mod drift;
mod ha;
mod hosted;
mod lifecycle;
mod login;
mod operate;
mod resume;
mod sdn;

use tests::{Cluster, Flavour, Starts, TestLab, Topology};

fn lab(topology: Topology) -> TestLab {
    let release = std::env::var_os("ORIGIN_3_11").expect("ORIGIN_3_11 names an Origin release");
    TestLab::up(topology, Flavour::Origin(release.into()))
}

/// Every node is Ready, pods talk, and no part of the control plane has been restarted.
fn assert_works(lab: &TestLab, from: &str, to: &str) {
    let cluster = Cluster::new(lab, "oc");
    assert_eq!(cluster.ready_nodes(), lab.labels().collect::<Vec<_>>());
    cluster.assert_pods_talk(from, to);
    let starts = Starts::of(lab);
    for part in ["etcd", "api", "controllers"].map(|part| format!("master1 kube-system/{part}")) {
        assert!(starts.names().contains(&&*part), "no {part} in {:#?}", starts.names());
        assert!(!starts.restarted().contains(&&*part), "{part} was restarted");
    }
}
