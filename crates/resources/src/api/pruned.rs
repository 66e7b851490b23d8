use serde_json::Value;

use super::{list, text};
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

/// Of the objects that carry a label of ours, those that are no longer wanted are deleted.
pub struct Pruned {
    pub name: String,
    /// The API path of their kind, in one namespace.
    pub collection: String,
    pub selector: String,
    pub is_wanted: Box<dyn Fn(&Value) -> bool + Send + Sync>,
}

impl Resource for Pruned {
    /// The names of the objects to delete.
    type State = Vec<String>;

    fn name(&self) -> Name {
        Name::new("objects", &self.name)
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<String>> {
        let found = list::not_terminating(&self.collection, &self.selector, probe).await?;
        let unwanted = found.iter().filter(|object| !(self.is_wanted)(object));
        Ok(unwanted.map(|object| text(object, "/metadata/name").to_owned()).collect())
    }

    fn diff(&self, unwanted: &Vec<String>, _: &Rewritten) -> Result<Option<Change>> {
        Ok((!unwanted.is_empty()).then(|| Change::new(Action::Delete, unwanted.join(", "))))
    }

    async fn apply(&self, unwanted: &Vec<String>, actor: &Actor) -> Result<()> {
        for name in unwanted {
            actor.api()?.delete_with_dependents(&format!("{}/{name}", self.collection)).await?;
        }
        Ok(())
    }
}
