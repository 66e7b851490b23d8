//! Checks all steps at once. A run that has nothing to do then costs two round trips to each host,
//! instead of one for each step of the graph's longest chain.

use std::collections::HashMap;

use futures::{TryStreamExt, stream::FuturesUnordered};
use petgraph::graph::NodeIndex;

use crate::{Mode, Run, Step, converge::Context, schedule::Role};

/// Proof that no step of a run has anything to do. Holds each step's warnings.
pub struct AllInOrder(pub(crate) HashMap<NodeIndex, Vec<String>>);

impl Run<'_> {
    /// `None` as soon as one step has work to do. No change is ever based on what this observed.
    pub async fn precheck(&self) -> Option<AllInOrder> {
        // Plan mode keeps the precheck from waiting for an API that is down.
        let plan = Run { mode: Mode::Plan, events: self.events.clone(), ..*self };
        let (context, graph, roles) = (Context::new(&plan), &self.graph.0, self.roles());
        let look = async |stage| {
            let is_due = |index: &NodeIndex| {
                roles[index.index()] != Role::Skipped && Stage::of(&graph[*index]) == stage
            };
            let one = async |index: NodeIndex| {
                context.precheck(&graph[index]).await.map(|warnings| (index, warnings)).ok_or(())
            };
            let all = FuturesUnordered::from_iter(graph.node_indices().filter(is_due).map(one));
            all.try_collect::<Vec<_>>().await
        };
        let late = async { Ok([look(Stage::Provides).await?, look(Stage::Uses).await?].concat()) };
        // Read the recovery marks at the same time, to save the real run a round trip.
        let all = async { tokio::try_join!(late, look(Stage::Neither)) };
        let (Ok((late, others)), _) = tokio::join!(all, self.gates.recovering(self.hosts)) else {
            // Forget the late values that were read, since the coming changes may outdate them.
            let conditions = self.graph.steps().flat_map(|step| &step.conditions);
            conditions.filter_map(|it| it.provides()).for_each(|late| late.forget());
            return None;
        };
        Some(AllInOrder(late.into_iter().chain(others).collect()))
    }
}

/// What a step has to do with late values.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Provides,
    Uses,
    Neither,
}

impl Stage {
    fn of(step: &Step) -> Self {
        if step.late_files().next().is_some() {
            Self::Uses
        } else if step.conditions.iter().any(|it| it.provides().is_some()) {
            Self::Provides
        } else {
            Self::Neither
        }
    }
}
