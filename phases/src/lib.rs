//! One module per phase. A phase describes and never acts: it is a function from the cluster and
//! its secrets to steps of resources. Nothing in this crate does I/O.
//!
//! To add a phase, write its module and give it a row in [`PHASES`].

// The larger documents are written as one `json!` each.
#![recursion_limit = "256"]

mod adoption;
mod adoption_sum;
mod app;
mod approver;
pub mod backup;
mod certificates;
mod component;
mod diagnostics;
mod etcd;
mod formats;
mod health;
mod hosted;
mod images;
mod initialize;
mod load_balancer;
mod logins;
mod masters;
mod masters_additional;
mod network;
mod nfs;
mod nodes;
mod objects;
mod ownership;
mod plane;
mod pod;
mod prerequisites;
pub mod removal;
pub mod restore;
mod rights;
mod selinux;
mod servers;
mod service_catalog;
pub mod status;
mod stored;
mod trust;
pub mod uninstall;
mod versions;
mod web_console;

use std::cell::{OnceCell, RefCell};

pub use adoption::{ADOPTED, Adoption, awaits_adoption};
pub use certificates::{certificate_places, secret_collections};
use cluster::{Cluster, Finding, Host, NodeGroup};
pub use diagnostics::Diagnostics;
use engine::{Step, journal::Renewal};
pub use etcd::{
    Heard, History, client as etcd_client, healthy as etcd_is_healthy, peer_url as etcd_peer_url,
    process as etcd_process,
};
pub use health::gates;
pub use hosted::local::{Departure, local_data};
use jiff::Timestamp;
pub use ownership::{Membership, Owner, allegiance_paths};
pub use plane::{api_url_paths, cluster_marks, recorded_release, release_records};
pub use prerequisites::{
    Availability, IMAGE_CHECK, PACKAGE_CHECK, PACKAGES, REPOSITORIES, installs_kernel_modules,
    unpullable,
};
use resources::{Late, Result, system::Runtime};
pub use servers::{Caller, Server, servers};
pub use stored::{Stored, stored_paths};
pub use trust::{Admin, CERTIFICATE_CHECK};
pub use versions::installed_release;

use crate::{adoption::Adopted, plane::Plane, trust::Trust};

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
    plane::of(cluster).runtime(host)
}

pub fn etcd_is_packaged(cluster: &Cluster, host: &Host) -> bool {
    plane::of(cluster).etcd_is_packaged(host)
}

/// What a command asks for beyond the inventory.
#[derive(Default)]
pub struct Intent {
    pub adoption: Adoption,
    pub renewal: Option<Renewal>,
    /// The command itself settles which members etcd has.
    pub reshapes_etcd: bool,
    /// etcd has been put back to a backup.
    pub restores: bool,
    /// The host that the command removes.
    pub leaver: Option<Departure>,
    /// From a backup, for masters that have lost them.
    pub keys: backup::Files,
    /// Nothing will be written, so the keys that hosts lack need not be fit for use.
    pub is_preview: bool,
}

impl Intent {
    pub fn preview(renewal: Option<Renewal>) -> Self {
        Self { renewal, is_preview: true, ..Self::default() }
    }
}

/// Everything that phases are a function of.
pub struct Install<'a> {
    cluster: &'a Cluster,
    plane: &'static dyn Plane,
    stored: Stored,
    now: Timestamp,
    renewal: Option<Renewal>,
    is_preview: bool,
    restores: bool,
    leaver: Option<Departure>,
    adopted: Option<Adopted>,
    findings: Vec<Finding>,
    trust: Trust,
    /// What a new kubelet asks for its certificate with.
    bootstrap_token: Late<String>,
    /// The Node that a removal deletes. Its plan is made while the API still lists that.
    leaving: OnceCell<String>,
    /// Written once for each group, which may have thousands of nodes.
    node_configs: RefCell<Vec<(NodeGroup, String)>>,
}

impl<'a> Install<'a> {
    /// Keeps the keys and certificates that the hosts have, and makes those that they lack.
    /// Refuses hosts whose installed cluster is not the inventory's.
    pub fn new(
        cluster: &'a Cluster,
        mut stored: Stored,
        intent: &Intent,
        now: Timestamp,
    ) -> Result<Self, Vec<Finding>> {
        let (plane, renewal) = (plane::of(cluster), intent.renewal);
        let conflicts = initialize::conflicts(cluster, &stored, intent);
        if !conflicts.is_empty() {
            return Err(conflicts);
        }
        let one = |finding: Box<Finding>| vec![*finding];
        backup::lend(cluster, &intent.keys, &mut stored).map_err(one)?;
        let adopted = Adopted::read(cluster, &stored).map_err(one)?;
        let trust = Trust::new(cluster, plane, &stored, intent, now).map_err(one)?;
        let findings = adoption::findings(cluster, intent.adoption);
        Ok(Self {
            cluster,
            plane,
            stored,
            now,
            renewal,
            is_preview: intent.is_preview,
            restores: intent.restores,
            leaver: intent.leaver.clone(),
            adopted,
            findings,
            trust,
            bootstrap_token: Late::new("the nodes' bootstrap token"),
            leaving: OnceCell::new(),
            node_configs: RefCell::default(),
        })
    }

    pub fn steps(&self) -> Result<Vec<Step>> {
        let phases = PHASES.iter().map(|phase| (phase.steps)(self)).collect::<Result<Vec<_>>>()?;
        Ok(phases.into_iter().flatten().collect())
    }

    /// What is amiss with the certificates that the hosts have, short of ruling the run out.
    pub fn certificate_findings(&self) -> &[Finding] {
        &self.trust.findings
    }

    /// About hosts that have yet to be taken over.
    pub fn adoption_findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn history(&self) -> History<'_> {
        History::of(self.cluster, &self.stored)
    }

    pub fn admin(&self) -> &Admin {
        &self.trust.admin
    }
}

#[cfg(test)]
mod tests;
