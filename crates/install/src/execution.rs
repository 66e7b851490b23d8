//! From steps to a run of the engine.

use cluster::{Cluster, Finding};
use engine::{Gates, Graph, Hosts, Mode, Outcome, Run, Step, StepId};

use crate::{cli::Options, report::Reporter};

pub fn graph(steps: resources::Result<Vec<Step>>, reporter: &Reporter) -> Result<Graph, Outcome> {
    let steps = steps.map_err(|error| internal(&error, reporter))?;
    Graph::new(steps).map_err(|error| internal(&error, reporter))
}

pub fn internal(error: &dyn std::error::Error, reporter: &Reporter) -> Outcome {
    reporter.findings([Finding::error(
        "internal",
        format!("cannot build the graph of steps: {error}"),
    )]);
    Outcome::StepFailed
}

/// What the graphs of one command run against.
pub struct Executor {
    gates: Gates,
    pub hosts: Hosts,
    forks: usize,
}

impl Executor {
    pub fn new(
        options: &Options,
        cluster: &Cluster,
        hosts: Hosts,
        reporter: &Reporter,
    ) -> Result<Self, Outcome> {
        let gates = phases::gates(cluster).map_err(|error| internal(&error, reporter))?;
        Ok(Self { gates, hosts, forks: options.forks.get() })
    }

    pub async fn run(
        &self,
        mode: Mode,
        graph: &Graph,
        selected: &(dyn Fn(&StepId) -> bool + Sync),
        reporter: &Reporter,
    ) {
        let Self { gates, hosts, forks } = self;
        Run { mode, graph, gates, hosts, selected, forks: *forks, events: reporter.events() }
            .execute()
            .await;
    }
}
