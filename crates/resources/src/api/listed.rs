use serde_json::Value;

use super::{Object, items};
use crate::{
    Action, Actor, Artifact, Change, Name, Probe, Progress, Resource, Result, Rewritten, wait,
};

/// Adds our items to a list in an object that the cluster creates, and keeps the other items.
pub struct Listed {
    /// The desired object, whose list has only our items.
    object: Object,
    list: &'static str,
}

impl Listed {
    pub fn new(desired: Value, list: &'static str) -> Self {
        Self { object: Object::amending(desired), list }
    }

    fn missing(&self, live: &Option<Value>) -> Vec<Value> {
        let present = live.as_ref().map(|live| items(&live[self.list])).unwrap_or_default();
        let ours = items(&self.object.desired[self.list]).iter();
        ours.filter(|item| !present.contains(item)).cloned().collect()
    }

    fn progress(&self, live: &Option<Value>) -> Progress {
        match live {
            None => Progress::Pending("the API has not made it yet".into()),
            Some(_) if self.missing(live).is_empty() => Progress::Met,
            Some(_) => Progress::Pending(format!("its {} lack ours", self.list)),
        }
    }

    async fn add(&self, actor: &Actor) -> Result<Progress> {
        let live = self.observe(actor.probe()).await?;
        let (missing, progress) = (self.missing(&live), self.progress(&live));
        let Some(Value::Object(mut live)) = live.filter(|_| !missing.is_empty()) else {
            return Ok(progress);
        };
        let all = [live.get(self.list).map(items).unwrap_or_default(), &missing].concat();
        live.insert(self.list.to_owned(), all.into());
        let path = self.object.discovered_path(actor.probe()).await?;
        actor.api()?.put_unless_changed(&path, &live.into()).await?;
        Ok(progress)
    }
}

impl Resource for Listed {
    type State = Option<Value>;

    fn name(&self) -> Name {
        self.object.name()
    }

    async fn observe(&self, probe: &Probe) -> Result<Option<Value>> {
        self.object.observe(probe).await
    }

    fn diff(&self, live: &Option<Value>, _: &Rewritten) -> Result<Option<Change>> {
        let added: String =
            self.missing(live).iter().map(|item| format!("+{}: {item}\n", self.list)).collect();
        Ok((!added.is_empty()).then(|| Change::new(Action::Update, self.list).with_diff(added)))
    }

    async fn apply(&self, _: &Option<Value>, actor: &Actor) -> Result<()> {
        let goal = format!("{} to have our {}", self.object.name().name, self.list);
        wait::pursue(&goal, wait::LIMIT, actor, || self.add(actor)).await
    }

    fn artifact(&self) -> Result<Option<Artifact>> {
        self.object.artifact()
    }
}
