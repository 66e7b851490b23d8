//! Waiting for a workload's pods, and saying which pod is in the way and why.

use async_trait::async_trait;
use serde_json::Value;

use super::{Object, condition, items, text};
use crate::{Condition, Probe, Progress, Resource as _, Result};

const CANNOT_PULL: [&str; 4] =
    ["ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"];

/// A workload's pods are of its current template, and ready.
#[derive(Clone)]
pub struct Rollout {
    name: String,
    path: String,
    node: Option<String>,
}

impl Rollout {
    /// Every replica of a Deployment.
    pub fn of(workload: &Object) -> Self {
        Self { name: workload.name().name, path: workload.path(), node: None }
    }

    /// A DaemonSet's pod on one node, so that a node that is down holds up no other.
    pub fn on(workload: &Object, node: &str) -> Self {
        Self { node: Some(node.to_owned()), ..Self::of(workload) }
    }

    pub(super) async fn pods(&self, workload: &Value, probe: &Probe) -> Result<Vec<Value>> {
        let labels = workload["spec"]["selector"]["matchLabels"].as_object().into_iter().flatten();
        let labels: Vec<_> =
            labels.map(|(name, value)| format!("{name}%3D{}", text(value, ""))).collect();
        let node = self
            .node
            .as_ref()
            .map(|node| format!("&fieldSelector=spec.nodeName%3D{node}"))
            .unwrap_or_default();
        let namespace = text(workload, "/metadata/namespace");
        let list = probe
            .get(&format!(
                "/api/v1/namespaces/{namespace}/pods?labelSelector={}{node}",
                labels.join(",")
            ))
            .await?;
        let list = list.unwrap_or_default();
        Ok(items(&list)
            .iter()
            .filter(|pod| pod["metadata"]["deletionTimestamp"].is_null())
            .cloned()
            .collect())
    }

    fn is_complete(&self, workload: &Value, pods: &[Value]) -> bool {
        let status = &workload["status"];
        if status["observedGeneration"].as_u64() < workload["metadata"]["generation"].as_u64() {
            return false;
        }
        if self.node.is_some() {
            let generation =
                &workload["metadata"]["annotations"]["deprecated.daemonset.template.generation"];
            return pods.iter().any(|pod| {
                is_ready(pod) && &pod["metadata"]["labels"]["pod-template-generation"] == generation
            });
        }
        let wanted = workload["spec"]["replicas"].as_u64().unwrap_or(1);
        ["replicas", "updatedReplicas", "availableReplicas"]
            .iter()
            .all(|count| status[count].as_u64().unwrap_or(0) == wanted)
    }
}

fn is_ready(pod: &Value) -> bool {
    condition(pod, "Ready").is_some_and(|ready| ready["status"] == "True")
}

fn describe(pod: &Value) -> String {
    match text(pod, "/spec/nodeName") {
        "" => format!("pod {}", text(pod, "/metadata/name")),
        node => format!("pod {} on {node}", text(pod, "/metadata/name")),
    }
}

/// Why a pod is not ready.
fn diagnose(pod: &Value) -> Progress {
    let name = describe(pod);
    if let Some(scheduled) =
        condition(pod, "PodScheduled").filter(|scheduled| scheduled["status"] == "False")
    {
        return Progress::Stuck(format!("{name} fits on no node: {}", text(scheduled, "/message")));
    }
    for container in items(&pod["status"]["containerStatuses"])
        .iter()
        .filter(|container| container["ready"] != true)
    {
        let reason = text(container, "/state/waiting/reason");
        if CANNOT_PULL.contains(&reason) {
            let (image, message) =
                (text(container, "/image"), text(container, "/state/waiting/message"));
            return Progress::Stuck(format!("{name} cannot pull {image}: {message}"));
        }
        let looping =
            container.pointer("/lastState/terminated").filter(|_| reason == "CrashLoopBackOff");
        if let Some(exit) = container.pointer("/state/terminated").or(looping) {
            let why = format!("{name} exited with status {}", exit["exitCode"]);
            return Progress::Crashed { attempt: text(exit, "/containerID").to_owned(), why };
        }
        if !reason.is_empty() {
            return Progress::Pending(format!("{name} is in {reason}"));
        }
    }
    Progress::Pending(format!("{name} is not ready"))
}

/// Each a reason and a message, oldest first.
async fn events(object: &Value, probe: &Probe) -> Vec<(String, String)> {
    let (namespace, uid) = (text(object, "/metadata/namespace"), text(object, "/metadata/uid"));
    let list = probe
        .get(&format!(
            "/api/v1/namespaces/{namespace}/events?fieldSelector=involvedObject.uid%3D{uid}"
        ))
        .await;
    let list = list.ok().flatten().unwrap_or_default();
    let mut events: Vec<_> = items(&list).iter().collect();
    events.sort_by_key(|event| text(event, "/lastTimestamp"));
    events
        .iter()
        .map(|event| (text(event, "/reason").to_owned(), text(event, "/message").to_owned()))
        .collect()
}

async fn history(object: &Value, probe: &Probe) -> String {
    events(object, probe)
        .await
        .iter()
        .map(|(reason, message)| format!("event {reason}: {message}\n"))
        .collect()
}

#[async_trait]
impl Condition for Rollout {
    fn name(&self) -> String {
        format!("{} to be ready", self.name)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let Some(workload) = probe.get(&self.path).await? else {
            return Ok(Progress::Pending("it does not exist yet".into()));
        };
        let pods = self.pods(&workload, probe).await?;
        if self.is_complete(&workload, &pods) {
            return Ok(Progress::Met);
        }
        Ok(match pods.iter().find(|pod| !is_ready(pod)) {
            Some(pod) => diagnose(pod),
            None if !pods.is_empty() => Progress::Pending("its pods are being replaced".into()),
            None => match events(&workload, probe).await.pop() {
                Some((reason, message)) if reason == "FailedCreate" => {
                    Progress::Stuck(format!("{} gets no pod: {message}", self.name))
                }
                _ => Progress::Pending("it has no pod yet".into()),
            },
        })
    }

    async fn evidence(&self, probe: &Probe) -> String {
        let Ok(Some(workload)) = probe.get(&self.path).await else { return String::new() };
        let pods = self.pods(&workload, probe).await.unwrap_or_default();
        let Some(pod) = pods.iter().find(|pod| !is_ready(pod)) else {
            return history(&workload, probe).await;
        };
        let (namespace, name) = (text(pod, "/metadata/namespace"), text(pod, "/metadata/name"));
        let logs = probe
            .get_text(&format!("/api/v1/namespaces/{namespace}/pods/{name}/log?tailLines=15"))
            .await;
        let logs = logs
            .map(|logs| format!("last lines of {}:\n{logs}", describe(pod)))
            .unwrap_or_default();
        history(pod, probe).await + &logs
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(container: Value) -> Value {
        json!({ "metadata": { "name": "p" }, "spec": { "nodeName": "n" }, "status": { "containerStatuses": [container] } })
    }

    #[test]
    fn a_missing_image_is_named() {
        let waiting = json!({ "image": "r/i:1", "state": { "waiting": { "reason": "ErrImagePull", "message": "not found" } } });
        assert_eq!(
            diagnose(&pod(waiting)),
            Progress::Stuck("pod p on n cannot pull r/i:1: not found".into())
        );
    }

    #[test]
    fn each_exit_is_told_from_the_next() {
        let looping = json!({
            "state": { "waiting": { "reason": "CrashLoopBackOff" } },
            "lastState": { "terminated": { "exitCode": 3, "containerID": "c1" } },
        });
        let why = "pod p on n exited with status 3".to_owned();
        assert_eq!(diagnose(&pod(looping)), Progress::Crashed { attempt: "c1".into(), why });
    }
}
