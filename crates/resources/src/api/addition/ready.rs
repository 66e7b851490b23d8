//! Waiting for an operator's workload, which may have choices that ours never make.

use std::{sync::OnceLock, time::Duration};

use async_trait::async_trait;
use serde_json::Value;
use tokio::time::Instant;

use crate::{
    Condition, Error, Probe, Progress, Resource as _, Result,
    api::{
        Kind, Object, Rollout, condition, evidence, holds, is_ready, list, pods, rollout::Live,
        text,
    },
};

/// Applications commonly crash until their database is up, or lack a Secret that a controller is making.
const GRACE: Duration = Duration::from_secs(60);

/// A workload's pods are ready, a Job has finished, or a definition's kind is served.
pub struct Ready {
    object: Object,
    may_be_absent: bool,
    first_asked: OnceLock<Instant>,
}

impl Ready {
    /// `None` for a kind that has nothing to wait for.
    pub fn of(object: &Object) -> Option<Self> {
        let desired = object.desired();
        let is_built_in = !super::is_custom(desired);
        let has_status = match text(desired, "/kind") {
            "DeploymentConfig" => true,
            "CustomResourceDefinition" | "DaemonSet" | "Deployment" | "Job" | "StatefulSet" => {
                is_built_in
            }
            _ => false,
        };
        let first_asked = OnceLock::new();
        has_status.then(|| Self { object: object.clone(), may_be_absent: false, first_asked })
    }

    /// For one that a run has yet to make.
    pub fn if_present(self) -> Self {
        Self { may_be_absent: true, ..self }
    }

    async fn progress(&self, live: &Value, probe: &Probe) -> Result<Progress> {
        if is_settled(live) {
            return Ok(Progress::Met);
        }
        if has_failed(live) {
            let why = condition(live, "Failed").map_or("", |it| text(it, "/message"));
            return Err(Error::verdict(format!("{} has failed: {why}", self.object.name().name)));
        }
        if Kind::of(live).is_some() {
            return Rollout::of(&self.object).check(probe).await;
        }
        let is_job = live["kind"] == "Job";
        Ok(match worst_pod(live, probe).await? {
            // The Job's controller decides when it has failed often enough.
            Some(pod) => match pods::investigate(&pod, probe).await? {
                Progress::Crashed { why, .. } if is_job => Progress::Busy(why),
                other => other,
            },
            None if is_job && live["status"]["active"].is_number() => {
                Progress::Busy("it is running".into())
            }
            None => Progress::Pending(match evidence::events(live, probe).await.pop() {
                Some((_, message)) => message,
                None => holds(live, "NamesAccepted", "it is not yet").err().unwrap_or_default(),
            }),
        })
    }
}

pub(super) fn has_failed(live: &Value) -> bool {
    live["kind"] == "Job" && holds(live, "Failed", "").is_ok()
}

/// Whether its own status shows that nothing more is to come.
fn is_settled(live: &Value) -> bool {
    let (spec, status) = (&live["spec"], &live["status"]);
    let count = |it: &Value| it.as_u64().unwrap_or(0);
    let (strategy, is_seen) = (&spec["updateStrategy"], Live(live).is_seen());
    let is_by_hand = strategy["type"] == "OnDelete";
    match text(live, "/kind") {
        "CustomResourceDefinition" => holds(live, "Established", "").is_ok(),
        "Job" => spec["suspend"] == true || holds(live, "Complete", "").is_ok(),
        "StatefulSet" => {
            let (wanted, spared) =
                (count(&spec["replicas"]), count(&strategy["rollingUpdate"]["partition"]));
            // Before Kubernetes 1.12, the count of updated pods is dropped once all are.
            let is_current = status["currentRevision"] == status["updateRevision"]
                || count(&status["updatedReplicas"]) >= wanted.saturating_sub(spared);
            is_seen && count(&status["readyReplicas"]) == wanted && (is_by_hand || is_current)
        }
        // One for nodes that the cluster does not have, such as Windows', is no fault.
        "DaemonSet" => {
            let wanted = count(&status["desiredNumberScheduled"]);
            is_seen && (wanted == 0 || is_by_hand && count(&status["numberAvailable"]) == wanted)
        }
        // It waits for a build to make its first image.
        "DeploymentConfig" if is_seen && count(&status["latestVersion"]) == 0 => {
            super::items(&spec["triggers"]).iter().any(|it| it["type"] == "ImageChange")
        }
        _ => spec["paused"] == true,
    }
}

async fn worst_pod(live: &Value, probe: &Probe) -> Result<Option<Value>> {
    let selector = list::selector(&live["spec"]["selector"]["matchLabels"]);
    if selector.is_empty() {
        return Ok(None);
    }
    let path = format!("/api/v1/namespaces/{}/pods", text(live, "/metadata/namespace"));
    let all = list::not_terminating(&path, &selector, probe).await?.into_iter();
    let unready = all.filter(|it| !is_ready(it) && it["status"]["phase"] != "Succeeded");
    Ok(unready.max_by_key(|it| text(it, "/metadata/creationTimestamp").to_owned()))
}

#[async_trait]
impl Condition for Ready {
    fn name(&self) -> String {
        let goal = if self.object.desired()["kind"] == "Job" { "finish" } else { "be ready" };
        format!("{} to {goal}", self.object.name().name)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let is_early = self.first_asked.get_or_init(Instant::now).elapsed() < GRACE;
        let Some(live) = self.object.observe(probe).await? else {
            let absent = Progress::Pending("it does not exist yet".into());
            return Ok(if self.may_be_absent { Progress::Met } else { absent });
        };
        Ok(match self.progress(&live, probe).await? {
            Progress::Stuck(why) | Progress::Crashed { why, .. } if is_early => {
                Progress::Pending(why)
            }
            other => other,
        })
    }

    async fn evidence(&self, probe: &Probe) -> String {
        let Ok(Some(live)) = self.object.observe(probe).await else { return String::new() };
        if Kind::of(&live).is_some() {
            return Rollout::of(&self.object).evidence(probe).await;
        }
        match worst_pod(&live, probe).await {
            Ok(Some(pod)) => evidence::of_pod(&pod, probe).await,
            _ => evidence::history(&live, probe).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::is_settled;

    #[test]
    fn a_stateful_set_is_settled_when_the_pods_that_it_replaces_are_ready() {
        let set = |strategy, ready: u8, updated: u8| {
            let status = json!({ "readyReplicas": ready, "updatedReplicas": updated, "currentRevision": "a", "updateRevision": "b" });
            let spec = json!({ "replicas": 3, "updateStrategy": strategy });
            is_settled(&json!({ "kind": "StatefulSet", "spec": spec, "status": status }))
        };
        let partition = || json!({ "rollingUpdate": { "partition": 2 } });
        assert_eq!(
            [set(json!({}), 3, 3), set(json!({}), 2, 3), set(json!({}), 3, 1)],
            [true, false, false]
        );
        assert_eq!([set(partition(), 3, 1), set(partition(), 3, 0)], [true, false]);
        assert!(set(json!({ "type": "OnDelete" }), 3, 0));
    }

    #[test]
    fn a_daemon_set_without_nodes_is_settled_once_its_controller_has_seen_it() {
        let set = |seen: u8| {
            let status = json!({ "observedGeneration": seen, "desiredNumberScheduled": 0 });
            is_settled(
                &json!({ "kind": "DaemonSet", "metadata": { "generation": 1 }, "status": status }),
            )
        };
        assert_eq!([set(0), set(1)], [false, true]);
    }
}
