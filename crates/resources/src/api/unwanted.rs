//! Objects that the inventory no longer wants: reported, or removed when that is asked for.

use async_trait::async_trait;

use super::{Object, list};
use crate::{
    Action, Actor, Change, Condition, Name, Probe, Progress, Resource, Result, Rewritten, wait_for,
};

/// No object of a kind carries a label, but for those that are wanted.
pub struct NoLeftovers {
    /// The API path of the kind, in all namespaces.
    pub collection: String,
    pub selector: String,
    /// Each as `NAMESPACE/NAME`.
    pub wanted: Vec<String>,
    pub advice: String,
}

#[async_trait]
impl Condition for NoLeftovers {
    fn name(&self) -> String {
        format!("nothing with the label {} to be left over", self.selector)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let found = list::staying(&self.collection, &self.selector, probe).await?;
        let left: Vec<_> =
            found.iter().map(list::full_name).filter(|it| !self.wanted.contains(it)).collect();
        Ok(if left.is_empty() {
            Progress::Met
        } else {
            let (left, advice) = (left.join(", "), &self.advice);
            Progress::Pending(format!(
                "the inventory no longer asks for {left}, which stays installed; {advice}"
            ))
        })
    }
}

/// An object is deleted, and has gone.
pub struct Absent {
    name: Name,
    path: String,
}

impl Absent {
    pub fn node(name: &str) -> Self {
        Self {
            name: Name::new("object", format!("Node {name}")),
            path: format!("/api/v1/nodes/{name}"),
        }
    }
}

impl From<&Object> for Absent {
    fn from(object: &Object) -> Self {
        Self { name: object.name(), path: object.path() }
    }
}

#[async_trait]
impl Resource for Absent {
    /// Whether it exists.
    type State = bool;

    fn name(&self) -> Name {
        self.name.clone()
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        Ok(probe.get(&self.path).await?.is_some())
    }

    fn diff(&self, exists: &bool, _: &Rewritten) -> Result<Option<Change>> {
        Ok(exists.then(|| Change::new(Action::Delete, "")))
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        actor.api()?.delete(&self.path).await?;
        wait_for(self, actor).await
    }
}

#[async_trait]
impl Condition for Absent {
    fn name(&self) -> String {
        format!("{} to go", self.name.name)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        Ok(probe.get(&self.path).await?.map_or(Progress::Met, |live| {
            let finalizers = live["metadata"].get("finalizers").or(live["spec"].get("finalizers"));
            Progress::Pending(format!("it is held by {}", finalizers.cloned().unwrap_or_default()))
        }))
    }
}
