//! Waiting for a workload's pods, and saying which pod is in the way.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use strum::{Display, EnumString};

use super::{Object, condition, evidence, list, pods, silent::SilentNodes, text};
use crate::{Condition, Probe, Progress, Resource as _, Result, wait};

pub(super) const GENERATION: &str = "deprecated.daemonset.template.generation";
const REVISION: &str = "deployment.kubernetes.io/revision";

/// The kind of a workload.
#[derive(Clone, Copy, PartialEq, Display, EnumString)]
pub enum Kind {
    DaemonSet,
    Deployment,
    /// OpenShift's, which a deployer pod rolls out.
    DeploymentConfig,
}

impl Kind {
    pub fn of(object: &Value) -> Option<Self> {
        text(object, "/kind").parse().ok()
    }
}

/// A workload as the API has it.
pub(super) struct Live<'a>(pub(super) &'a Value);

impl Live<'_> {
    fn kind(&self) -> Kind {
        Kind::of(self.0).unwrap_or(Kind::Deployment)
    }

    fn count(&self, name: &str) -> u64 {
        self.0["status"][name].as_u64().unwrap_or(0)
    }

    /// Whether the controller has seen the latest spec. Until it has, the status is out of date.
    pub(super) fn is_seen(&self) -> bool {
        Some(self.count("observedGeneration")) >= self.0["metadata"]["generation"].as_u64()
    }

    pub(super) fn awaits_deployer(&self) -> bool {
        let progress = condition(self.0, "Progressing").map(|it| text(it, "/reason"));
        self.kind() == Kind::DeploymentConfig
            && progress != Some("NewReplicationControllerAvailable")
    }

    /// Why the deployer gave up, if it has. Nothing then tries again.
    pub(super) fn abandoned(&self) -> Option<&str> {
        let progress = condition(self.0, "Progressing").filter(|it| it["status"] == "False")?;
        self.awaits_deployer().then(|| text(progress, "/message"))
    }

    pub(super) fn is_complete(&self) -> bool {
        let all = |counts: &[&str], wanted| counts.iter().all(|name| self.count(name) == wanted);
        let is_whole = if self.kind() == Kind::DaemonSet {
            let wanted = self.count("desiredNumberScheduled");
            wanted > 0 && all(&["updatedNumberScheduled", "numberAvailable"], wanted)
        } else {
            let wanted = self.0["spec"]["replicas"].as_u64().unwrap_or(0);
            all(&["replicas", "updatedReplicas", "availableReplicas"], wanted)
        };
        is_whole && self.is_seen() && !self.awaits_deployer()
    }

    /// Whether a DaemonSet's `pods` are ready on all nodes that report.
    fn is_complete_on(&self, nodes: &Value, pods: &[Value]) -> bool {
        let silent = SilentNodes::among(nodes);
        let settled = pods.iter().filter(|pod| super::is_ready(pod) || silent.hold(pod));
        // 3.11's controller counts a deleted Node until one of the set's pods changes.
        let wanted = self.count("desiredNumberScheduled").min(super::items(nodes).len() as u64);
        pods.iter().any(super::is_ready) && settled.count() as u64 >= wanted
    }

    fn collection(&self, api: &str, plural: &str) -> String {
        format!("{api}/namespaces/{}/{plural}", text(self.0, "/metadata/namespace"))
    }

    fn version(&self) -> String {
        format!("{}-{}", text(self.0, "/metadata/name"), self.count("latestVersion"))
    }

    /// The object that creates the current template's pods, and the selector of those pods.
    async fn maker(&self, probe: &Probe) -> Result<Option<(Value, String)>> {
        let annotation = |object: &Value, name| object["metadata"]["annotations"][name].clone();
        let selector = |of: &Value| list::selector(&of["spec"]["selector"]["matchLabels"]);
        Ok(match self.kind() {
            Kind::DaemonSet => {
                // A field in `extensions/v1beta1`, and an annotation after it.
                let field = self.0["spec"].get("templateGeneration").map(Value::to_string);
                let generation =
                    field.unwrap_or_else(|| text(&annotation(self.0, GENERATION), "").into());
                let current = format!("pod-template-generation={generation}");
                Some((self.0.clone(), format!("{},{current}", selector(self.0))))
            }
            Kind::Deployment => {
                let path = self.collection("/apis/apps/v1", "replicasets");
                let sets = list::not_terminating(&path, &selector(self.0), probe).await?;
                let current =
                    |set: &Value| annotation(set, REVISION) == annotation(self.0, REVISION);
                sets.into_iter().find(current).map(|set| (set.clone(), selector(&set)))
            }
            Kind::DeploymentConfig => {
                let (path, name) =
                    (self.collection("/api/v1", "replicationcontrollers"), self.version());
                let controller = probe.get(&format!("{path}/{name}")).await?;
                controller.map(|controller| (controller, format!("deployment={name}")))
            }
        })
    }

    /// The pods of the current template, then its deployer's. Older ones are on their way out.
    pub(super) async fn pods(&self, node: Option<&str>, probe: &Probe) -> Result<Vec<Value>> {
        let Some((_, selector)) = self.maker(probe).await? else { return Ok(Vec::new()) };
        let mut path = self.collection("/api/v1", "pods");
        path.extend(node.map(|node| format!("?fieldSelector=spec.nodeName%3D{node}")));
        let mut found = list::not_terminating(&path, &selector, probe).await?;
        if self.awaits_deployer() {
            let selector = format!("openshift.io/deployer-pod-for.name={}", self.version());
            found.extend(list::not_terminating(&path, &selector, probe).await?);
        }
        found.retain(|pod| pod["status"]["phase"] != "Succeeded");
        Ok(found)
    }

    /// An old pod that is still stopping, and may hold the port that its successor needs.
    async fn leaving(&self, probe: &Probe) -> Result<Option<Value>> {
        let selector = list::selector(&self.0["spec"]["template"]["metadata"]["labels"]);
        let all = list::all(&self.collection("/api/v1", "pods"), &selector, probe).await?;
        Ok(all.into_iter().find(list::is_terminating))
    }

    /// Why the rollout is incomplete, when there is no unready pod to explain it.
    async fn without_pods(&self, name: &str, probe: &Probe) -> Result<Progress> {
        if let Some(why) = self.abandoned() {
            return Ok(Progress::Stuck(format!("the rollout of {name} has failed: {why}")));
        }
        if self.kind() == Kind::DaemonSet && self.count("desiredNumberScheduled") == 0 {
            let candidates =
                super::scheduling::candidates(&self.0["spec"]["template"]["spec"], probe).await?;
            return Ok(Progress::Stuck(format!("{name} has no node to run on.{candidates}")));
        }
        let maker = self.maker(probe).await?.map(|(maker, _)| maker);
        for object in maker.iter().chain((self.kind() != Kind::DaemonSet).then_some(self.0)) {
            if let Some((reason, message)) = evidence::events(object, probe).await.pop()
                && reason == "FailedCreate"
            {
                let why = format!("{name} gets no pod: {message}");
                // OpenShift admits no pod while an aggregated API, such as the catalog's, restarts.
                let may_pass = message.contains("Timeout:");
                return Ok(if may_pass { Progress::Pending(why) } else { Progress::Stuck(why) });
            }
        }
        Ok(Progress::Pending("its pods are being made".into()))
    }
}

/// A workload's pods are of its current template, and ready.
#[derive(Clone)]
pub struct Rollout {
    name: String,
    path: String,
    node: Option<String>,
    needs_a_pod: bool,
    may_be_absent: bool,
    limit: Duration,
}

impl Rollout {
    /// Every pod of a Deployment, DeploymentConfig or DaemonSet.
    pub fn of(workload: &Object) -> Self {
        Self {
            name: workload.name().name,
            path: workload.path(),
            node: None,
            needs_a_pod: false,
            may_be_absent: false,
            limit: wait::LIMIT,
        }
    }

    /// Like [`Rollout::of`], and it has not been scaled down to nothing.
    pub fn serving(workload: &Object) -> Self {
        Self { needs_a_pod: true, ..Self::of(workload) }
    }

    /// For a workload that the installed release may not have.
    pub fn if_present(self) -> Self {
        Self { may_be_absent: true, ..self }
    }

    /// For servers that may take longer to start than a wait usually lasts.
    pub fn patiently(self) -> Self {
        Self { limit: wait::LIMIT * 3, ..self }
    }

    /// A DaemonSet's pod on one node, so that a node that is down holds up no other.
    pub fn on(workload: &Object, node: &str) -> Self {
        Self { node: Some(node.to_owned()), ..Self::of(workload) }
    }
}

/// The unready pod to report. One that is failing is preferred to one that is only slow.
fn worst(found: &[Value]) -> Option<&Value> {
    let unready = found.iter().filter(|pod| !super::is_ready(pod));
    unready.min_by_key(|pod| matches!(pods::diagnose(pod), Progress::Pending(_)))
}

#[async_trait]
impl Condition for Rollout {
    fn name(&self) -> String {
        format!("{} to be ready", self.name)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let Some(workload) = probe.get(&self.path).await? else {
            let absent = Progress::Pending("it does not exist yet".into());
            return Ok(if self.may_be_absent { Progress::Met } else { absent });
        };
        let live = Live(&workload);
        if self.needs_a_pod && workload["spec"]["replicas"] == 0 {
            return Ok(Progress::Pending("it has been scaled to 0".into()));
        }
        if live.is_complete() && self.node.is_none() {
            return Ok(Progress::Met);
        }
        if !live.is_seen() {
            return Ok(Progress::Pending("its controller has not seen it yet".into()));
        }
        let found = live.pods(self.node.as_deref(), probe).await?;
        if self.node.is_some() && found.iter().any(super::is_ready) {
            return Ok(Progress::Met);
        }
        // Do not wait for a dead node: its DaemonSet pod stays until the Node object is deleted.
        if live.kind() == Kind::DaemonSet
            && self.node.is_none()
            && live.is_complete_on(&probe.get_or_null("/api/v1/nodes").await?, &found)
        {
            return Ok(Progress::Met);
        }
        let Some(pod) = worst(&found) else { return live.without_pods(&self.name, probe).await };
        if pods::refusal(pod).is_some()
            && let Some(old) = live.leaving(probe).await?
        {
            return Ok(Progress::Pending(format!("the old {} is stopping", pods::describe(&old))));
        }
        pods::investigate(pod, probe).await
    }

    fn limit(&self) -> Duration {
        self.limit
    }

    async fn evidence(&self, probe: &Probe) -> String {
        let Ok(Some(workload)) = probe.get(&self.path).await else { return String::new() };
        let found = Live(&workload).pods(self.node.as_deref(), probe).await.unwrap_or_default();
        match worst(&found) {
            Some(pod) => evidence::of_pod(pod, probe).await,
            None => evidence::history(&workload, probe).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn old_pods_that_are_all_ready_are_no_finished_rollout() {
        let config = |reason: &str, generation: u64| {
            json!({
                "kind": "DeploymentConfig",
                "metadata": { "generation": generation },
                "spec": { "replicas": 1 },
                "status": {
                    "observedGeneration": 2, "replicas": 1, "updatedReplicas": 1, "availableReplicas": 1,
                    "conditions": [{ "type": "Progressing", "status": "True", "reason": reason }],
                },
            })
        };
        assert!(Live(&config("NewReplicationControllerAvailable", 2)).is_complete());
        assert!(!Live(&config("NewReplicationControllerAvailable", 3)).is_complete());
        assert!(!Live(&config("ReplicationControllerUpdated", 2)).is_complete());
    }

    #[test]
    fn a_daemon_set_does_not_wait_for_a_node_that_is_gone() {
        let ready = |status| json!({ "conditions": [{ "type": "Ready", "status": status }] });
        let node = |name, status| json!({ "metadata": { "name": name }, "status": ready(status) });
        let pod = |node, status| json!({ "spec": { "nodeName": node }, "status": ready(status) });
        let nodes = json!([node("a", "True"), node("gone", "Unknown"), node("b", "False")]);
        let set = json!({ "kind": "DaemonSet", "status": { "desiredNumberScheduled": 2 } });
        let is_done = |pods: &[Value]| Live(&set).is_complete_on(&nodes, pods);
        assert!(Live(&set).is_complete_on(&json!([node("a", "True")]), &[pod("a", "True")]));
        assert!(is_done(&[pod("a", "True"), pod("gone", "False")]));
        assert!(!is_done(&[pod("a", "True"), pod("b", "False")]));
        assert!(!is_done(&[pod("a", "True")]));
        assert!(!is_done(&[pod("gone", "False"), pod("gone", "False")]));
    }

    #[test]
    fn a_daemon_set_without_a_node_is_not_complete() {
        let set = json!({ "kind": "DaemonSet", "status": { "desiredNumberScheduled": 0 } });
        assert!(!Live(&set).is_complete());
    }
}
