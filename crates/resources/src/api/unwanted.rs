//! Objects that the inventory no longer wants: reported, or removed when that is asked for.

use async_trait::async_trait;
use serde_json::Value;

use super::{Object, list, object::is_ours};
use crate::{
    Action, Actor, Change, Condition, Name, Probe, Progress, Resource, Result, Rewritten, wait_for,
};

/// Holds if every object that matches `selector` is listed in `wanted`.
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
        let found = list::not_terminating(&self.collection, &self.selector, probe).await?;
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

/// Deletes an object and waits until it is gone. As a condition, it holds if the object is absent.
#[derive(Clone)]
pub struct Absent {
    pub(super) object: Object,
    maker: Option<Maker>,
    /// An object of ours, on whose account a controller made this one.
    cause: Option<Object>,
}

/// Who created an object. Only ours have the annotation that lists the fields we own.
#[derive(Clone, Copy, PartialEq)]
enum Maker {
    Install,
    Another,
}

impl Absent {
    pub fn any(object: Object) -> Self {
        Self { object, maker: None, cause: None }
    }

    /// Matches the object only if we created it.
    pub fn if_ours(object: Object) -> Self {
        Self { object, maker: Some(Maker::Install), cause: None }
    }

    /// Matches the object only while `cause` exists, and is ours.
    pub fn if_made_for(object: Object, cause: &Object) -> Self {
        Self { cause: Some(cause.clone()), ..Self::any(object) }
    }

    /// Only one that openshift-ansible made.
    pub fn if_foreign(object: Object) -> Self {
        Self { object, maker: Some(Maker::Another), cause: None }
    }
}

impl Resource for Absent {
    type State = Option<Value>;

    fn name(&self) -> Name {
        let Name { kind, name } = self.object.name();
        let whose = if self.maker == Some(Maker::Another) { " of openshift-ansible" } else { "" };
        Name::new(kind, name + whose)
    }

    async fn observe(&self, probe: &Probe) -> Result<Option<Value>> {
        if let Some(cause) = &self.cause
            && !cause.observe(probe).await?.as_ref().is_some_and(is_ours)
        {
            return Ok(None);
        }
        Ok(self.object.observe(probe).await?.filter(|live| match self.maker {
            None => true,
            Some(Maker::Install) => is_ours(live) && !list::is_terminating(live),
            Some(Maker::Another) => !is_ours(live),
        }))
    }

    fn diff(&self, live: &Option<Value>, _: &Rewritten) -> Result<Option<Change>> {
        Ok(live.as_ref().map(|_| Change::new(Action::Delete, "")))
    }

    async fn apply(&self, _: &Option<Value>, actor: &Actor) -> Result<()> {
        actor.api()?.delete(&self.object.discovered_path(actor.probe()).await?).await?;
        wait_for(self, actor).await
    }
}

#[async_trait]
impl Condition for Absent {
    fn name(&self) -> String {
        let goal = if self.maker == Some(Maker::Another) { "be its own" } else { "go" };
        format!("{} to {goal}", self.object.name().name)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let Some(live) = self.observe(probe).await? else { return Ok(Progress::Met) };
        let finalizers = live["metadata"].get("finalizers").or(live["spec"].get("finalizers"));
        Ok(Progress::Pending(match self.maker {
            Some(Maker::Another) => {
                "openshift-ansible made it; delete it to have it made anew".into()
            }
            _ => format!("it is held by {}", finalizers.cloned().unwrap_or_default()),
        }))
    }
}
