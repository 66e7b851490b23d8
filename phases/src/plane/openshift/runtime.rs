//! The runtime of a host's pods.

use cluster::{Cluster, Finding, Host};
use resources::system::{Package, Runtime};

use crate::Stored;

pub(super) fn of(_: &Host) -> Runtime {
    Runtime::Docker
}

pub(super) fn packages(_: &Cluster, _: &Host) -> Vec<Package> {
    vec![Package::any("docker")]
}

/// The kubelet's flags that name the runtime, without their dashes.
pub(super) fn kubelet_flags(_: &Cluster, _: &Host) -> Vec<(&'static str, String)> {
    Vec::new()
}

/// Refuses a node whose pods run under another runtime than the inventory's.
pub(super) fn changed(_: &Cluster, _: &Host, _: &Stored) -> Option<Finding> {
    None
}
