//! Real installs of the Origin 3.11 release that `ORIGIN_3_11` names.

mod additions;
mod day_two;
mod drift;
mod ha;
mod hosted;
mod lifecycle;
mod login;
mod operate;
mod renewal;
mod resume;
mod sdn;
mod stacks;
mod virtual_address;

use std::fs;

use tests::{Flavour, Starts, TestLab, Topology};

fn lab(topology: Topology) -> TestLab {
    let release = std::env::var_os("ORIGIN_3_11").expect("ORIGIN_3_11 names an Origin release");
    TestLab::up(topology, Flavour::Origin(release.into()))
}

/// For tests that have nothing to do with them, and are quicker without.
fn lab_without_components(topology: Topology) -> TestLab {
    const SWITCHES: [&str; 5] = [
        "openshift_hosted_manage_router",
        "openshift_hosted_manage_registry",
        "openshift_web_console_install",
        "openshift_console_install",
        "openshift_enable_service_catalog",
    ];
    let lab = lab(topology);
    let off = SWITCHES.map(|switch| format!("{switch}=false\n")).concat();
    fs::write(lab.inventory(), fs::read_to_string(lab.inventory()).unwrap() + &off).unwrap();
    lab
}

/// Every node is Ready, pods talk, and no part of the control plane has been restarted.
fn assert_works(lab: &TestLab, from: &str, to: &str) {
    let cluster = lab.cluster();
    assert_eq!(cluster.ready_nodes(), lab.labels().collect::<Vec<_>>());
    cluster.assert_pods_talk(from, to);
    let starts = Starts::of(lab);
    for part in ["etcd", "api", "controllers"].map(|part| format!("master1 kube-system/{part}")) {
        assert!(starts.names().contains(&&*part), "no {part} in {:#?}", starts.names());
        assert!(!starts.restarted().contains(&&*part), "{part} was restarted");
    }
}
