use serde_json::Value;

use super::{ApiCondition, Object, list, pods, text};
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten, wait_for};

/// Replaces a node's outdated pod of a DaemonSet whose strategy is `OnDelete`. Done here, the
/// restart takes its turn like any other disruptive change.
/// A pod that is backing off is replaced too, so that nobody waits minutes for its next start.
pub struct CurrentPod {
    name: String,
    path: String,
    /// The desired pod template's annotations. A plan needs them, as the DaemonSet is not updated.
    annotations: Value,
    node: String,
    replaces_outdated: bool,
}

impl CurrentPod {
    pub fn on(daemon_set: &Object, node: &str) -> Self {
        Self {
            name: daemon_set.name().name,
            path: daemon_set.path(),
            annotations: daemon_set.desired["spec"]["template"]["metadata"]["annotations"].clone(),
            node: node.to_owned(),
            replaces_outdated: true,
        }
    }

    /// For a DaemonSet whose controller replaces outdated pods itself.
    pub fn not_backing_off(daemon_set: &Object, node: &str) -> Self {
        Self { replaces_outdated: false, ..Self::on(daemon_set, node) }
    }

    fn is_current(&self, pod: &Value, daemon_set: &Value) -> bool {
        let (pod, live) = (&pod["metadata"], &daemon_set["metadata"]["annotations"]);
        let mut desired = self.annotations.as_object().into_iter().flatten();
        pod["labels"]["pod-template-generation"] == live[super::rollout::GENERATION]
            && desired.all(|(name, value)| pod["annotations"][name] == *value)
    }
}

impl Resource for CurrentPod {
    /// The outdated pods.
    type State = Vec<Value>;

    fn name(&self) -> Name {
        Name::new("pod", format!("of {}", self.name))
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<Value>> {
        let Some(daemon_set) = probe.get(&self.path).await? else { return Ok(Vec::new()) };
        let namespace = text(&daemon_set, "/metadata/namespace");
        let path = format!(
            "/api/v1/namespaces/{namespace}/pods?fieldSelector=spec.nodeName%3D{}",
            self.node
        );
        let selector = list::selector(&daemon_set["spec"]["selector"]["matchLabels"]);
        let mut pods = list::not_terminating(&path, &selector, probe).await?;
        let is_outdated =
            |pod: &Value| self.replaces_outdated && !self.is_current(pod, &daemon_set);
        pods.retain(|pod| is_outdated(pod) || pods::is_backing_off(pod));
        Ok(pods)
    }

    fn diff(&self, outdated: &Vec<Value>, _: &Rewritten) -> Result<Option<Change>> {
        let is_down = outdated.iter().all(pods::is_backing_off);
        let why = if is_down { "as it is backing off" } else { "for its new template" };
        let replace = || Change::new(Action::Restart, why).disruptive_if(!is_down);
        Ok((!outdated.is_empty()).then(replace))
    }

    async fn apply(&self, outdated: &Vec<Value>, actor: &Actor) -> Result<()> {
        // Wait until the controller has seen the new template, or it would recreate the old pod.
        let seen =
            ApiCondition::new(format!("the controllers to see {}", self.name), &self.path, |set| {
                let seen = set["status"]["observedGeneration"] == set["metadata"]["generation"];
                seen.then_some(()).ok_or_else(|| "they have not yet".to_owned())
            });
        wait_for(&seen, actor).await?;
        for pod in outdated {
            actor.api()?.delete(&pods::path(pod)).await?;
        }
        Ok(())
    }
}
