//! What etcd still holds of values that were overwritten.

use super::Client;
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

/// Drops the earlier revisions, and writes each server's database anew: its free pages keep their
/// content, and every snapshot copies them. One at a time, since a member is silent meanwhile.
pub struct Defragmented(pub Client);

impl Resource for Defragmented {
    type State = ();

    fn name(&self) -> Name {
        Name::new("etcd", "database")
    }

    async fn observe(&self, _: &Probe) -> Result<()> {
        Ok(())
    }

    fn diff(&self, (): &(), _: &Rewritten) -> Result<Option<Change>> {
        Ok(Some(Change::new(Action::Update, "compact and defragment")))
    }

    async fn apply(&self, (): &(), actor: &Actor) -> Result<()> {
        for (peer_url, url) in &self.0.servers {
            self.0.defragment(peer_url, url, actor).await?;
        }
        Ok(())
    }
}
