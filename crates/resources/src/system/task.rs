use host::Script;

use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

/// One-off work for a command such as `uninstall` or `restore`, as opposed to desired state.
pub struct Task {
    name: Name,
    action: Action,
    need: Need,
    work: Script,
}

enum Need {
    Always(String),
    /// Needed only if this read-only script lists something, one item a line.
    Listed(Script),
}

impl Task {
    pub fn always(name: Name, action: Action, detail: impl Into<String>, work: Script) -> Self {
        Self { name, action, need: Need::Always(detail.into()), work }
    }

    pub(super) fn for_listed(name: Name, action: Action, list: Script, work: Script) -> Self {
        Self { name, action, need: Need::Listed(list), work }
    }
}

impl Resource for Task {
    /// The items that the task will act on. Empty if it is not needed.
    type State = Vec<String>;

    fn name(&self) -> Name {
        self.name.clone()
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<String>> {
        match &self.need {
            Need::Always(detail) => Ok(vec![detail.clone()]),
            Need::Listed(list) => {
                let output = probe.read(list).await?;
                Ok(output.text().lines().map(str::to_owned).collect())
            }
        }
    }

    fn diff(&self, things: &Vec<String>, _: &Rewritten) -> Result<Option<Change>> {
        Ok((!things.is_empty()).then(|| Change::new(self.action, things.join(", "))))
    }

    async fn apply(&self, _: &Vec<String>, actor: &Actor) -> Result<()> {
        actor.run(self.work.clone()).await.map(drop)
    }
}
