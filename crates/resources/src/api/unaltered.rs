use async_trait::async_trait;

use super::Object;
use crate::{
    Condition, Probe, Progress, Resource as _, Result,
    merge::{self, Owned},
};

/// Holds if an object that we create but never update is absent, or still matches the inventory.
pub struct Unaltered(pub Object);

#[async_trait]
impl Condition for Unaltered {
    fn name(&self) -> String {
        format!("{} to be as desired", self.0.name().name)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let Some(mut live) = self.0.observe(probe).await? else { return Ok(Progress::Met) };
        let edits = merge::merge(&mut live, &self.0.desired, &Owned::default());
        if edits.is_empty() {
            return Ok(Progress::Met);
        }
        let (name, fields) = (self.0.name().name, merge::summary(&edits));
        Ok(Progress::Pending(format!(
            "{name} differs from the inventory in {fields}, and is left as it is"
        )))
    }
}
