//! Nodes whose kubelets no longer report, and the pods that are bound to them.

use std::collections::HashSet;

use async_trait::async_trait;
use futures::future::try_join_all;
use jiff::Timestamp;
use serde_json::Value;

use super::{Kind, OwnPods, condition, items, list, pods, text};
use crate::{Action, Actor, Change, Condition, Name, Probe, Progress, Resource, Result, Rewritten};

const NODES: &str = "/api/v1/nodes";
/// Kubernetes' kubelets send heartbeats as Leases. OpenShift 3's update their Node's status.
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";

/// Whether Ready is `Unknown`, which the controllers set about a minute after the last heartbeat.
pub(super) fn is_silent(node: &Value) -> bool {
    condition(node, "Ready").is_some_and(|it| it["status"] == "Unknown")
}

pub(super) struct SilentNodes(HashSet<String>);

impl SilentNodes {
    pub(super) fn among(nodes: &Value) -> Self {
        let silent = items(nodes).iter().filter(|node| is_silent(node));
        Self(silent.map(|node| text(node, "/metadata/name").to_owned()).collect())
    }

    pub(super) async fn read(probe: &Probe) -> Result<Self> {
        Ok(Self::among(&probe.get_or_null(NODES).await?))
    }

    pub(super) fn hold(&self, pod: &Value) -> bool {
        self.0.contains(text(pod, "/spec/nodeName"))
    }
}

/// Waits until each node has sent a heartbeat after this time, or is marked `Unknown`. Until then,
/// a restored API shows nodes and pods as they were when the backup was made.
pub struct ReportedSince(pub Timestamp);

impl ReportedSince {
    fn awaited<'a>(&self, nodes: &'a Value, leases: &Value) -> Option<&'a str> {
        let is_new = |it: &Value, at| text(it, at).parse().is_ok_and(|at: Timestamp| at > self.0);
        let renewed = items(leases).iter().filter(|it| is_new(it, "/spec/renewTime"));
        let renewed: HashSet<_> = renewed.map(|it| text(it, "/metadata/name")).collect();
        let is_known = |node: &Value| {
            is_silent(node)
                || renewed.contains(text(node, "/metadata/name"))
                || condition(node, "Ready").is_some_and(|it| is_new(it, "/lastHeartbeatTime"))
        };
        items(nodes).iter().find(|node| !is_known(node)).map(|node| text(node, "/metadata/name"))
    }
}

#[async_trait]
impl Condition for ReportedSince {
    fn name(&self) -> String {
        "each node to report, or to be found missing".into()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let (nodes, leases) = tokio::try_join!(probe.get(NODES), probe.get(LEASES))?;
        let (nodes, leases) = (nodes.unwrap_or_default(), leases.unwrap_or_default());
        let pending = |node| Progress::Pending(format!("{node} has not reported yet"));
        Ok(self.awaited(&nodes, &leases).map_or(Progress::Met, pending))
    }
}

/// Deletes pods on nodes that stopped reporting, which the controllers do only after five minutes.
pub struct PodsOnLostNodes(pub OwnPods);

impl Resource for PodsOnLostNodes {
    type State = Vec<Value>;

    fn name(&self) -> Name {
        Name::new("pods", "on missing nodes")
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<Value>> {
        let (silent, mut all) =
            tokio::try_join!(SilentNodes::read(probe), self.0.replaceable(probe))?;
        let can_move =
            |pod: &Value| pods::controller(pod).and_then(Kind::of) != Some(Kind::DaemonSet);
        all.retain(|pod| silent.hold(pod) && can_move(pod));
        Ok(all)
    }

    fn diff(&self, stranded: &Vec<Value>, _: &Rewritten) -> Result<Option<Change>> {
        let names = Vec::from_iter(stranded.iter().map(list::full_name)).join(", ");
        Ok((!stranded.is_empty()).then(|| Change::new(Action::Restart, names)))
    }

    async fn apply(&self, stranded: &Vec<Value>, actor: &Actor) -> Result<()> {
        let delete = async |pod| actor.api()?.delete(&pods::path(pod)).await;
        try_join_all(stranded.iter().map(delete)).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_node_that_was_ready_in_the_backup_is_awaited() {
        let (before, after) = ("2026-01-01T00:00:00Z", "2026-01-03T00:00:00.123456Z");
        let since = ReportedSince("2026-01-02T00:00:00Z".parse().unwrap());
        let is_awaited = |status, heartbeat, renewal| {
            let ready =
                json!({ "type": "Ready", "status": status, "lastHeartbeatTime": heartbeat });
            let nodes =
                json!([{ "metadata": { "name": "n" }, "status": { "conditions": [ready] } }]);
            let leases = json!([
                { "metadata": { "name": "n" }, "spec": { "renewTime": renewal } },
                { "metadata": { "name": "other" }, "spec": { "renewTime": after } },
            ]);
            since.awaited(&nodes, &leases).is_some()
        };
        assert!(is_awaited("True", before, before));
        assert!(!is_awaited("True", before, after));
        assert!(!is_awaited("False", after, before));
        assert!(!is_awaited("Unknown", before, before));
    }
}
