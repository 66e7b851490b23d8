//! Secrets that an old key encrypted.

use futures::{StreamExt as _, TryStreamExt as _, stream};
use serde_json::Value;

use super::in_pages;
use crate::{
    Action, Actor, Change, Error, Name, Probe, Resource, Result, Rewritten, api::full_name,
};

const AT_ONCE: usize = 8;

/// The API path of `NAMESPACE/NAME` among a core resource such as `secrets`.
pub(super) fn path(resource: &str, full_name: &str) -> String {
    format!("/api/v1/namespaces/{}", full_name.replacen('/', &format!("/{resource}/"), 1))
}

/// Writes an object as `edit` leaves it. One that another client writes or deletes meanwhile is done.
async fn rewrite(
    resource: &str,
    name: &str,
    edit: impl Fn(&mut Value),
    actor: &Actor,
) -> Result<()> {
    let path = &path(resource, name);
    let Some(mut object) = actor.probe().get(path).await? else { return Ok(()) };
    edit(&mut object);
    match actor.api()?.put_unless_changed(path, &object).await {
        Ok(()) => Ok(()),
        Err(Error::ApiRefused { code: 404, .. }) => match actor.probe().get(path).await? {
            None => Ok(()),
            Some(_) => Err(Error::verdict(format!(
                "cannot write {name} among the {resource}, since its namespace is gone; create that again, or delete it"
            ))),
        },
        Err(error) => {
            Err(Error::verdict(format!("cannot write {name} among the {resource}: {error}")))
        }
    }
}

pub(super) async fn rewrite_all(
    resource: &str,
    names: Vec<String>,
    edit: impl Fn(&mut Value) + Sync,
    actor: &Actor,
) -> Result<()> {
    let edit = &edit;
    let write = |name: String| async move { rewrite(resource, &name, edit, actor).await };
    stream::iter(names).map(write).buffer_unordered(AT_ONCE).try_collect().await
}

/// Writes every Secret as it is. The API stores one again only if its key is not the first.
pub struct RewrittenSecrets;

impl Resource for RewrittenSecrets {
    type State = Vec<String>;

    fn name(&self) -> Name {
        Name::new("Secrets", "of every namespace")
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<String>> {
        in_pages("/api/v1/secrets", probe, |it| Some(full_name(it))).await
    }

    fn diff(&self, names: &Vec<String>, _: &Rewritten) -> Result<Option<Change>> {
        Ok(Some(Change::new(Action::Update, format!("encrypt {} with the new key", names.len()))))
    }

    async fn apply(&self, names: &Vec<String>, actor: &Actor) -> Result<()> {
        rewrite_all("secrets", names.clone(), |_| (), actor).await
    }
}
