//! The servers of a database, which are changed one at a time.

use serde_json::Value;

use super::{Workload, rollout::Live, text};
use crate::{Actor, Artifact, Change, Name, Probe, Resource, Result, Rewritten, wait_for};

/// One of several servers that share their data. Once changed, it is ready before the next is.
pub struct InTurn {
    pub workload: Workload,
    /// Whether a new one is waited for too, as it needs no later one to be ready.
    pub starts_alone: bool,
}

impl InTurn {
    /// The annotation with the number of servers that make a quorum, if they need one.
    pub const QUORUM: &str = "install.openshift.io/quorum";

    /// One that is down may need the others' change too. So may one with another quorum, or of
    /// another major version, whose image has another name.
    fn can_rejoin(&self, live: &Value) -> bool {
        let terms = |it: &Value| {
            let image = text(it, "/spec/template/spec/containers/0/image");
            let program = image.rsplit('/').next().and_then(|name| name.split([':', '@']).next());
            (program.map(str::to_owned), it["metadata"]["annotations"][Self::QUORUM].clone())
        };
        Live(live).is_complete() && terms(live) == terms(self.workload.0.desired())
    }
}

impl Resource for InTurn {
    type State = <Workload as Resource>::State;

    fn name(&self) -> Name {
        self.workload.name()
    }

    async fn observe(&self, probe: &Probe) -> Result<Self::State> {
        self.workload.observe(probe).await
    }

    fn diff(&self, state: &Self::State, rewritten: &Rewritten) -> Result<Option<Change>> {
        self.workload.diff(state, rewritten)
    }

    async fn apply(&self, state: &Self::State, actor: &Actor) -> Result<()> {
        self.workload.apply(state, actor).await?;
        if state.0.as_ref().map_or(self.starts_alone, |live| self.can_rejoin(live)) {
            wait_for(&self.workload.rollout().patiently(), actor).await?;
        }
        Ok(())
    }

    fn artifact(&self) -> Result<Option<Artifact>> {
        self.workload.artifact()
    }
}
