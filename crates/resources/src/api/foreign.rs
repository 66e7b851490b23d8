//! Objects that another installer made, which lack our record.

use async_trait::async_trait;

use super::{Object, object::RECORD};
use crate::{
    Action, Actor, Change, Condition, Name, Probe, Progress, Resource, Result, Rewritten, wait_for,
};

/// No other installer's object stands in the place of this one. As a resource, it deletes one.
#[derive(Clone)]
pub struct NotForeign {
    name: Name,
    path: String,
}

impl From<&Object> for NotForeign {
    fn from(object: &Object) -> Self {
        Self { name: object.name(), path: object.path() }
    }
}

#[async_trait]
impl Resource for NotForeign {
    /// Whether there is one.
    type State = bool;

    fn name(&self) -> Name {
        Name::new("object", format!("{} of openshift-ansible", self.name.name))
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        let live = probe.get(&self.path).await?;
        Ok(live.is_some_and(|live| live["metadata"]["annotations"][RECORD].is_null()))
    }

    fn diff(&self, is_foreign: &bool, _: &Rewritten) -> Result<Option<Change>> {
        Ok(is_foreign.then(|| Change::new(Action::Delete, "")))
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        actor.api()?.delete(&self.path).await?;
        wait_for(self, actor).await
    }
}

#[async_trait]
impl Condition for NotForeign {
    fn name(&self) -> String {
        format!("{} to be its own", self.name.name)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        Ok(if self.observe(probe).await? {
            Progress::Pending("openshift-ansible made it; delete it to have it made anew".into())
        } else {
            Progress::Met
        })
    }
}
