//! The part of a cluster that a run is about.

use std::collections::HashSet;

use engine::StepId;
use host::HostName;
use serde::{Deserialize, Serialize};
use trust::Renewal;

/// The options that narrow or modify a run, as the command line gave them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub phases: Vec<String>,
    pub from: Option<String>,
    pub limit: Option<String>,
    /// The names given with `-e`. Their values may be secrets, and are not kept.
    pub extra_vars: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renewal: Option<Renewal>,
    /// Whether `--adopt` was given.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub adopts: bool,
}

impl Selection {
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let all_phases = self.phases.is_empty() && self.from.is_none();
        (all_phases || (self.phases == other.phases && self.from == other.from))
            && (self.limit.is_none() || self.limit == other.limit)
            && self.renewal >= other.renewal
    }
}

/// The hosts and phases that a [`Selection`] resolves to.
#[derive(Clone)]
pub struct Selected {
    phases: Vec<&'static str>,
    pub hosts: HashSet<HostName>,
    /// Whether steps on the cluster's API run, which they do if any master is selected.
    cluster: bool,
}

impl Selected {
    /// `hosts` are the hosts that `--limit` matches.
    pub fn new(selection: &Selection, config: &cluster::Config, hosts: HashSet<HostName>) -> Self {
        let phases = phases::PHASES
            .iter()
            .map(|phase| phase.name)
            .skip_while(|name| selection.from.as_ref().is_some_and(|from| from != name))
            .filter(|name| {
                selection.phases.is_empty() || selection.phases.iter().any(|phase| phase == name)
            });
        let cluster =
            config.hosts.iter().any(|host| host.roles.master && hosts.contains(host.name()));
        Self { phases: phases.collect(), hosts, cluster }
    }

    pub fn has_phase(&self, phase: &str) -> bool {
        self.phases.contains(&phase)
    }

    pub fn includes(&self, step: &StepId) -> bool {
        self.has_phase(step.name.phase)
            && step.host.as_ref().map_or(self.cluster, |host| self.hosts.contains(host))
    }
}
