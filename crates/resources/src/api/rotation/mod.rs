//! What the API holds of an old key, which must go before the key can.

mod accounts;
mod logins;
mod pods;
mod secrets;
mod serving;
mod tokens;

pub use accounts::SecondTokens;
pub use logins::EndedLogins;
pub use pods::{Mounted, PodTokens, StalePods};
pub use secrets::RewrittenSecrets;
use serde_json::Value;
pub use serving::ReissuedServingCertificates;
pub use tokens::ReissuedTokens;

use super::{decoded, items, none_of};
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten};

const TOKENS: &str = "/api/v1/secrets?fieldSelector=type%3Dkubernetes.io%2Fservice-account-token";

/// Deletes the ConfigMap in which the API tells add-on API servers which clients to trust. The API
/// only ever adds CAs to it, and makes it anew at once.
pub struct ForgottenAuthorities {
    /// The CAs that are to stay.
    trusted: Vec<pki::Certificate>,
}

impl ForgottenAuthorities {
    const PATH: &str =
        "/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication";

    pub fn all_but<'a>(trusted: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            trusted: trusted
                .into_iter()
                .flat_map(|it| pki::certificates_in(it.as_bytes()))
                .collect(),
        }
    }
}

impl Resource for ForgottenAuthorities {
    /// Whether it has any other.
    type State = bool;

    fn name(&self) -> Name {
        Name::new("ConfigMap", "kube-system/extension-apiserver-authentication")
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        let fields = super::certified_fields(&probe.get_or_null(Self::PATH).await?);
        let mut held = fields.iter().flat_map(|(_, text)| pki::certificates_in(text));
        Ok(held.any(|it| !self.trusted.iter().any(|ours| ours.same_as(&it))))
    }

    fn diff(&self, has_others: &bool, _: &Rewritten) -> Result<Option<Change>> {
        Ok(has_others.then(|| Change::new(Action::Update, "without the old CAs")))
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        actor.api()?.delete(Self::PATH).await
    }
}

/// A change to these objects, if there are any.
fn listing(action: Action, what: &str, names: &[String]) -> Option<Change> {
    none_of(names.iter().map(String::as_str), what).err().map(|it| Change::new(action, it))
}

/// What `pick` takes from each item of a collection, which may be too large for one answer.
async fn in_pages<T>(
    collection: &str,
    probe: &Probe,
    pick: impl Fn(&Value) -> Option<T>,
) -> Result<Vec<T>> {
    let (mut all, mut next) = (Vec::new(), String::new());
    let joint = if collection.contains('?') { '&' } else { '?' };
    loop {
        let path = format!("{collection}{joint}limit=100&continue={next}");
        let page = probe.get_or_null(&path).await?;
        all.extend(items(&page).iter().filter_map(&pick));
        super::text(&page, "/metadata/continue").clone_into(&mut next);
        if next.is_empty() {
            return Ok(all);
        }
    }
}
