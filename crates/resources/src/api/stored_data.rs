//! Checks that protect a workload's data before its pods are replaced.

use async_trait::async_trait;
use serde_json::Value;

use super::{items, list, pods, text};
use crate::{
    Actor, Change, Condition, Error, Name, Probe, Progress, Resource, Result, Rewritten,
    system::EmptyDir,
};

/// Finds a volume by name in a pod's spec.
fn volume<'a>(spec: &'a Value, name: &str) -> Option<&'a Value> {
    items(&spec["volumes"]).iter().find(|it| it["name"] == name)
}

pub(super) fn has_empty_dir(pod: &Value, name: &str) -> bool {
    volume(&pod["spec"], name).is_some_and(|it| it["emptyDir"].is_object())
}

/// Stops its step, before anything in it changes, if a pod's `emptyDir` has not been saved.
pub struct NoUnsavedPods {
    pub data: EmptyDir,
    /// The label selector of the workload's pods.
    pub selector: &'static str,
    /// The nodes on which the `emptyDir` has been saved.
    pub saved_on: Vec<String>,
}

impl Resource for NoUnsavedPods {
    /// A pod whose data has not been saved.
    type State = Option<Value>;

    fn name(&self) -> Name {
        Name::new("data", format!("in the pods of {}/{}", self.data.namespace, self.data.workload))
    }

    async fn observe(&self, probe: &Probe) -> Result<Option<Value>> {
        let path = format!("/api/v1/namespaces/{}/pods", self.data.namespace);
        for pod in list::not_terminating(&path, self.selector, probe).await? {
            let node = text(&pod, "/spec/nodeName");
            if has_empty_dir(&pod, self.data.volume)
                && pods::has_run(&pod)
                && !pods::has_ended(&pod)
                && !self.saved_on.iter().any(|it| it == node)
                && probe.get(&format!("/api/v1/nodes/{node}")).await?.is_some()
            {
                return Ok(Some(pod));
            }
        }
        Ok(None)
    }

    fn diff(&self, unsaved: &Option<Value>, _: &Rewritten) -> Result<Option<Change>> {
        let Some(pod) = unsaved else { return Ok(None) };
        Err(Error::verdict(format!(
            "{} has data in an emptyDir that this run has not saved; apply again with that node taking part, or delete the pod to give the data up",
            pods::describe(pod)
        )))
    }

    async fn apply(&self, _: &Option<Value>, _: &Actor) -> Result<()> {
        Ok(())
    }
}

/// Holds unless the live workload stores its data somewhere other than the desired place.
pub struct SameStorage {
    /// The API paths at which the workload may exist.
    pub workloads: Vec<String>,
    pub volume: &'static str,
    /// Such as "the registry's images".
    pub what: &'static str,
    /// The desired storage, described as in [`Self::ANNOTATION`].
    pub place: String,
}

impl SameStorage {
    /// The annotation that records where a workload stores its data.
    pub const ANNOTATION: &str = "install.openshift.io/storage-v1";

    pub fn place_of_claim(name: &str) -> String {
        format!("the claim {name}")
    }

    fn place_of(&self, workload: &Value) -> Option<String> {
        let claim = || {
            let volume = volume(&workload["spec"]["template"]["spec"], self.volume)?;
            volume["persistentVolumeClaim"]["claimName"].as_str().map(Self::place_of_claim)
        };
        let noted = workload["metadata"]["annotations"][Self::ANNOTATION].as_str();
        claim().or(noted.map(str::to_owned))
    }
}

#[async_trait]
impl Condition for SameStorage {
    fn name(&self) -> String {
        format!("{} to be in {}", self.what, self.place)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let Self { what, place, .. } = self;
        for path in &self.workloads {
            let old = probe.get(path).await?.and_then(|it| self.place_of(&it));
            if let Some(old) = old.filter(|old| old != place) {
                return Ok(Progress::Pending(format!(
                    "{what} stay in {old}, and {place} is used from now on; copy them there, or go back to the earlier storage"
                )));
            }
        }
        Ok(Progress::Met)
    }
}
