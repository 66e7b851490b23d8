//! The tokens that OpenShift gave to those who logged in.

use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten, api::items};

/// The codes go first, since each can be exchanged for a token.
const COLLECTIONS: [&str; 2] = [
    "/apis/oauth.openshift.io/v1/oauthauthorizetokens",
    "/apis/oauth.openshift.io/v1/oauthaccesstokens",
];

/// Deletes them all. A token is its object's name, so no request or message names one.
pub struct EndedLogins;

impl Resource for EndedLogins {
    /// Whether there is any.
    type State = bool;

    fn name(&self) -> Name {
        Name::new("OAuth tokens", "of every user")
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        for collection in COLLECTIONS {
            if !items(&probe.get_or_null(&format!("{collection}?limit=1")).await?).is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn diff(&self, has_any: &bool, _: &Rewritten) -> Result<Option<Change>> {
        Ok(has_any.then(|| Change::new(Action::Delete, "everyone logs in again")))
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        for collection in COLLECTIONS {
            actor.api()?.delete(collection).await?;
        }
        Ok(())
    }
}
