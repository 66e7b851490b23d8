use std::time::Duration;

use http::Method;
use serde_json::{Value, json};

use super::{items, list, pods, text};
use crate::{
    Action, Actor, Change, Error, Name, Probe, Progress, Resource, Result, Rewritten, wait,
};

/// Cordons a node and evicts its pods, except static and DaemonSet pods. Eviction respects
/// PodDisruptionBudgets.
pub struct Drained {
    pub node: String,
    /// The API version of an Eviction.
    pub evictions: &'static str,
    pub limit: Duration,
}

#[derive(Default)]
pub struct DrainState {
    /// The Node, unless it is cordoned or gone.
    open: Option<Value>,
    pods: Vec<Value>,
}

fn must_leave(pod: &Value) -> bool {
    let is_mirror = pod["metadata"]["annotations"]["kubernetes.io/config.mirror"].is_string();
    !is_mirror
        && !pods::has_ended(pod)
        && pods::controller(pod).is_none_or(|it| it["kind"] != "DaemonSet")
}

/// The pod's name, with a note of what is lost by evicting it.
fn describe(pod: &Value) -> String {
    let has_data = items(&pod["spec"]["volumes"]).iter().any(|it| it["emptyDir"].is_object());
    let loss = match (pods::controller(pod), has_data) {
        (None, _) => " (nothing will replace it)",
        (Some(_), true) => " (its emptyDir is lost)",
        (Some(_), false) => "",
    };
    list::full_name(pod) + loss
}

impl Drained {
    fn path(&self) -> String {
        format!("/api/v1/nodes/{}", self.node)
    }

    async fn advance(&self, actor: &Actor) -> Result<Progress> {
        let DrainState { open, pods } = self.observe(actor.probe()).await?;
        if let Some(mut node) = open {
            node["spec"]["unschedulable"] = true.into();
            actor.api()?.put_unless_changed(&self.path(), &node).await?;
            return Ok(Progress::Pending("it is being cordoned".into()));
        }
        let mut why = pods.first().map(|pod| format!("{} is stopping", list::full_name(pod)));
        for pod in pods.iter().filter(|pod| !list::is_terminating(pod)) {
            let metadata = json!({ "namespace": text(pod, "/metadata/namespace"), "name": text(pod, "/metadata/name") });
            let eviction =
                json!({ "apiVersion": self.evictions, "kind": "Eviction", "metadata": metadata });
            let path = format!("{}/eviction", pods::path(pod));
            match actor.api()?.send(Method::POST, &path, &eviction).await {
                Ok(()) | Err(Error::ApiRefused { code: 404 | 409, .. }) => {}
                // A disruption budget refuses with 429, which the client maps to this error.
                Err(Error::ApiUnavailable(said)) => {
                    why = Some(format!("{}: {said}", list::full_name(pod)))
                }
                Err(error) => return Err(error),
            }
        }
        Ok(why.map_or(Progress::Met, Progress::Pending))
    }
}

impl Resource for Drained {
    type State = DrainState;

    fn name(&self) -> Name {
        Name::new("pods", format!("on {}", self.node))
    }

    async fn observe(&self, probe: &Probe) -> Result<DrainState> {
        let here = format!("/api/v1/pods?fieldSelector=spec.nodeName%3D{}", self.node);
        let (node, pods) = (probe.get(&self.path()).await?, probe.get_or_null(&here).await?);
        let open = node.filter(|it| it["spec"].is_object() && it["spec"]["unschedulable"] != true);
        Ok(DrainState {
            open,
            pods: items(&pods).iter().filter(|it| must_leave(it)).cloned().collect(),
        })
    }

    fn diff(
        &self,
        DrainState { open, pods }: &DrainState,
        _: &Rewritten,
    ) -> Result<Option<Change>> {
        let evict = (!pods.is_empty())
            .then(|| format!("evict {}", pods.iter().map(describe).collect::<Vec<_>>().join(", ")));
        let work: Vec<_> = open.iter().map(|_| "cordon".to_owned()).chain(evict).collect();
        Ok((!work.is_empty()).then(|| Change::new(Action::Update, work.join(", and "))))
    }

    async fn apply(&self, _: &DrainState, actor: &Actor) -> Result<()> {
        wait::pursue("the node to drain", self.limit, actor, || self.advance(actor)).await
    }
}
