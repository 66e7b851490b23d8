//! From steps to a run of the engine.

use cluster::{Cluster, Finding, Host};
use engine::{AllInOrder, Gates, Graph, Hosts, Mode, Outcome, Run, Step, StepId, StepName};

use crate::{cli::Options, report::Reporter, session::step};

const GLANCE: StepName = StepName::new(phases::INITIALIZE, "look for changes");

type Selects<'a> = dyn Fn(&StepId) -> bool + Sync + 'a;

pub fn graph(steps: resources::Result<Vec<Step>>, reporter: &Reporter) -> Result<Graph, Outcome> {
    let steps = steps.map_err(|error| internal(&error, reporter))?;
    Graph::new(steps).map_err(|error| internal(&error, reporter))
}

pub fn internal(error: &dyn std::error::Error, reporter: &Reporter) -> Outcome {
    reporter.fail(Finding::error("internal", format!("cannot build the graph of steps: {error}")))
}

/// What the graphs of one command run against.
pub struct Executor {
    gates: Gates,
    pub hosts: Hosts,
    forks: usize,
    hosts_are_ours: bool,
}

impl Executor {
    pub fn new(
        options: &Options,
        (cluster, strays): (&Cluster, &[&Host]),
        hosts: Hosts,
        reporter: &Reporter,
    ) -> Result<Self, Outcome> {
        let gates = phases::gates(cluster, strays).map_err(|error| internal(&error, reporter))?;
        let hosts_are_ours =
            cluster.hosts.iter().all(|host| host.survey.managed && !host.survey.lost_records);
        Ok(Self { gates, hosts, forks: options.forks.get(), hosts_are_ours })
    }

    /// Whether an earlier run has left nothing to do. It changes nothing.
    pub async fn glance(
        &self,
        graph: &Graph,
        selected: &Selects<'_>,
        reporter: &Reporter,
    ) -> Option<AllInOrder> {
        if !self.hosts_are_ours {
            return None;
        }
        let run = self.prepare(Mode::Plan, graph, selected, reporter);
        step(reporter, GLANCE, None, async { Ok(run.glance().await) }).await.ok()?
    }

    pub async fn run(
        &self,
        mode: Mode,
        graph: &Graph,
        selected: &Selects<'_>,
        reporter: &Reporter,
    ) {
        self.prepare(mode, graph, selected, reporter).execute(None).await;
    }

    pub fn prepare<'a>(
        &'a self,
        mode: Mode,
        graph: &'a Graph,
        selected: &'a Selects<'a>,
        reporter: &Reporter,
    ) -> Run<'a> {
        let Self { gates, hosts, forks, .. } = self;
        Run { mode, graph, gates, hosts, selected, forks: *forks, events: reporter.events() }
    }
}
