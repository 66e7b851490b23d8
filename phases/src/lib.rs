//! One module per phase. A phase describes and never acts: it is a function from the cluster and
//! its secrets to steps of resources. Nothing in this crate does I/O.
//!
//! To add a phase, write its module and give it a row in [`PHASES`].

// The larger documents are written as one `json!` each.
#![recursion_limit = "256"]

mod app;
mod certificates;
mod component;
mod etcd;
mod formats;
mod health;
mod hosted;
mod initialize;
mod load_balancer;
mod logins;
mod masters;
mod masters_additional;
mod network;
mod nfs;
mod nodes;
mod objects;
mod plane;
mod pod;
mod prerequisites;
mod rights;
mod selinux;
mod servers;
mod service_catalog;
mod trust;
mod web_console;

use cluster::{Cluster, Finding, Host};
use engine::Step;
pub use health::gates;
pub use initialize::{Stored, stored_paths};
use jiff::Timestamp;
pub use plane::{recorded_release, release_records};
pub use prerequisites::{
    Availability, IMAGE_CHECK, PACKAGE_CHECK, PACKAGES, installs_kernel_modules, unpullable,
};
use resources::{Late, Result, system::Runtime};
pub use servers::{Caller, Server, servers};
pub use trust::{Admin, CERTIFICATE_CHECK};

use crate::{plane::Plane, trust::Trust};

pub struct Phase {
    pub name: &'static str,
    pub about: &'static str,
    steps: fn(&Install) -> Result<Vec<Step>>,
}

/// These two run before the graph exists, since it is built from what they learn.
pub const INITIALIZE: &str = "initialize";
pub const HEALTH_CHECK: &str = "health-check";

/// In the order that `--from` goes by. Steps run as their needs allow, not in this order.
pub const PHASES: &[Phase] = &[
    Phase {
        name: INITIALIZE,
        about: "Connect, lock, and read facts and secrets",
        steps: |_| Ok(Vec::new()),
    },
    Phase {
        name: HEALTH_CHECK,
        about: "Check the hosts before anything changes",
        steps: |_| Ok(Vec::new()),
    },
    prerequisites::PHASE,
    certificates::PHASE,
    etcd::PHASE,
    nfs::PHASE,
    load_balancer::PHASE,
    masters::PHASE,
    masters_additional::PHASE,
    nodes::PHASE,
    network::PHASE,
    hosted::PHASE,
    web_console::PHASE,
    service_catalog::PHASE,
];

/// `None` on a host that runs no pods.
pub fn runtime(cluster: &Cluster, host: &Host) -> Option<Runtime> {
    plane::of(cluster).runtime(cluster, host)
}

pub fn etcd_is_packaged(cluster: &Cluster, host: &Host) -> bool {
    plane::of(cluster).etcd_is_packaged(host)
}

/// Everything that phases are a function of.
pub struct Install<'a> {
    cluster: &'a Cluster,
    plane: &'static dyn Plane,
    trust: Trust,
    /// What a new kubelet asks for its certificate with.
    bootstrap_token: Late<String>,
}

impl<'a> Install<'a> {
    /// Keeps the keys and certificates that the hosts have, and makes those that they lack.
    /// Refuses hosts whose installed cluster is not the inventory's.
    pub fn new(
        cluster: &'a Cluster,
        stored: &Stored,
        now: Timestamp,
    ) -> Result<Self, Vec<Finding>> {
        let plane = plane::of(cluster);
        let conflicts = initialize::conflicts(cluster, plane, stored);
        if !conflicts.is_empty() {
            return Err(conflicts);
        }
        let trust = Trust::new(cluster, plane, stored, now).map_err(|finding| vec![*finding])?;
        Ok(Self { cluster, plane, trust, bootstrap_token: Late::new("the nodes' bootstrap token") })
    }

    pub fn steps(&self) -> Result<Vec<Step>> {
        let phases = PHASES.iter().map(|phase| (phase.steps)(self)).collect::<Result<Vec<_>>>()?;
        Ok(phases.into_iter().flatten().collect())
    }

    /// What is amiss with the certificates that the hosts have, short of ruling the run out.
    pub fn certificate_findings(&self) -> &[Finding] {
        &self.trust.findings
    }

    pub fn admin(&self) -> &Admin {
        &self.trust.admin
    }
}

#[cfg(test)]
mod tests;
