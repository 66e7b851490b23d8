//! One module for each phase. A phase describes and never acts: it is a function from the wanted
//! cluster and the installed one to steps of resources.
//!
//! To add a phase, write its module and give it a row in [`PHASES`].

// No I/O and no clock.
#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]

pub mod additions;
pub mod certificates;
pub mod etcd;
pub mod hosted;
pub mod load_balancer;
pub mod masters;
pub mod masters_additional;
pub mod network;
pub mod nfs;
pub mod nodes;
pub mod prerequisites;
pub mod service_catalog;
pub mod verify;
pub mod web_console;

use distros::Context;
use engine::Step;
use resources::Result;

pub struct Phase {
    pub name: &'static str,
    pub about: &'static str,
    steps: fn(&Context) -> Result<Vec<Step>>,
}

/// This phase and the next run before the step graph exists, since it is built from their results.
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
    additions::PHASE,
    verify::PHASE,
];

pub fn steps(context: &Context) -> Result<Vec<Step>> {
    let phases = PHASES.iter().map(|phase| (phase.steps)(context)).collect::<Result<Vec<_>>>()?;
    Ok(phases.into_iter().flatten().collect())
}
