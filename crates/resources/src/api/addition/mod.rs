//! An object that the operator wrote. It may be of any kind, so only the server knows its defaults
//! and how its lists merge: where the server can apply it, it does.

mod generated;
mod kinds;
mod leftovers;
mod ready;
mod trial;

use std::{sync::Arc, time::Duration};

pub use generated::Generated;
pub use kinds::{is_custom, rank};
pub use leftovers::{AddedKinds, Leftovers};
pub use ready::Ready;
use serde_json::{Value, json};
pub use trial::Accepted;
use trial::Trial;

use super::{Absent, Object, annotate, items, text};
use crate::{
    Action, Actor, Artifact, Change, Error, Name, Probe, Progress, Resource, Result, Rewritten,
    merge::{self, Owned},
    redact,
    wait::{self, pursue},
    wait_for, yaml,
};

/// Says whether we made the object or found it there. Objects that have left the inventory are found by it.
const LABEL: &str = "install.openshift.io/addition-v1";
const MADE: &str = "made";
const FOUND: &str = "found";
/// The object's own `NAMESPACE/NAME`, which tells it from a copy that has the label too.
const IDENTITY: &str = "install.openshift.io/addition-name-v1";
/// How long a refusal is retried that the objects just before may still end, as a new role does.
const SETTLING: Duration = Duration::from_secs(15);

#[derive(Clone, Copy, PartialEq)]
pub enum Applier {
    /// Server-side apply.
    Server,
    /// The merge that our own objects get, for OpenShift 3.
    Client,
}

#[derive(Clone)]
pub struct Addition {
    pub object: Object,
    /// Its file and line, or its chart's template.
    pub origin: String,
    pub applier: Applier,
    /// The additions whose change may change its kind: its definition, or else any controller.
    pub definers: Arc<[Addition]>,
    pub generated: Option<Generated>,
    /// Whether what follows waits until this Job has finished, as for a chart's hook.
    pub is_awaited: bool,
}

#[derive(Default)]
pub struct Compared {
    live: Option<Value>,
    trial: Trial,
}

impl Addition {
    fn kind(&self) -> &str {
        text(self.object.desired(), "/kind")
    }

    /// What is sent: with our marks, and with the made-up values that the cluster already has.
    async fn wanted(&self, live: Option<&Value>, probe: &Probe) -> Result<Object> {
        let mut desired = self.object.desired().clone();
        if let Some(generated) = &self.generated {
            generated.keep(&mut desired, live, probe).await?;
        }
        let is_made = live.is_none_or(|it| it["metadata"]["labels"][LABEL] == MADE);
        desired["metadata"]["labels"][LABEL] = json!(if is_made { MADE } else { FOUND });
        let identity = super::full_name(&desired);
        annotate(&mut desired, IDENTITY, identity);
        Ok(Object::new(desired).with_exact_lists())
    }

    fn fault(&self, why: impl std::fmt::Display) -> Error {
        Error::verdict(format!("{}: {why}", self.origin))
    }

    /// One attempt. What another object or a starting pod may yet mend is pending.
    async fn write(&self, actor: &Actor) -> Result<Progress> {
        let mut live = self.object.observe(actor.probe()).await?;
        let wanted = self.wanted(live.as_ref(), actor.probe()).await?;
        if live.take_if(|it| ready::has_failed(it)).is_some() {
            delete(&self.object, actor).await?;
        }
        let written = match self.applier {
            Applier::Server => wanted.server_side(false, actor.probe()).await.map(drop),
            Applier::Client => wanted.write(actor).await,
        };
        Ok(match written {
            Ok(()) => Progress::Met,
            Err(error) if self.is_replaced_for(&error) => {
                delete(&self.object, actor).await?;
                Progress::Pending("it is being replaced".into())
            }
            Err(Error::ApiUnavailable(why)) => Progress::Pending(why),
            Err(Error::ApiRefused { message, .. }) => Progress::Stuck(message),
            Err(error) => return Err(error),
        })
    }

    /// A Job cannot be edited. One that has changed is meant to run again.
    fn is_replaced_for(&self, error: &Error) -> bool {
        self.kind() == "Job"
            && matches!(error, Error::ApiRefused { code: 422, message } if message.contains("field is immutable"))
    }

    fn update(&self, live: &Value, after: &Value) -> Result<Change> {
        [live, after].into_iter().for_each(secret::register_environments);
        let edits = merge::merge(&mut live.clone(), after, &Owned::of(live));
        let summary = if edits.is_empty() { String::new() } else { merge::summary(&edits) };
        let (change, shown) =
            (Change::new(Action::Update, summary), |it| yaml::write(&redact::document(it)));
        Ok(if self.kind() == "Secret" {
            change
        } else {
            change.between(shown(live)?, shown(after)?)
        })
    }

    /// What a Job that is as it should be still needs.
    fn unfinished(&self, live: &Value) -> Option<Change> {
        if ready::has_failed(live) {
            return Some(Change::new(Action::Restart, "as it has failed"));
        }
        let is_running = self.is_awaited && super::holds(live, "Complete", "").is_err();
        is_running.then(|| Change::new(Action::Update, "wait for it to finish"))
    }
}

/// Deletes the object with its pods, and waits until it is gone.
async fn delete(object: &Object, actor: &Actor) -> Result<()> {
    let path = object.discovered_path(actor.probe()).await?;
    actor.api()?.delete_with_dependents(&path).await?;
    wait_for(&Absent::any(object.clone()), actor).await
}

impl Resource for Addition {
    type State = Compared;

    fn name(&self) -> Name {
        self.object.name()
    }

    async fn observe(&self, probe: &Probe) -> Result<Compared> {
        let (live, trial) = self.try_out(probe).await?;
        Ok(Compared { live, trial })
    }

    fn diff(
        &self,
        Compared { live, trial }: &Compared,
        rewritten: &Rewritten,
    ) -> Result<Option<Change>> {
        let change = match (live, trial) {
            (_, Trial::Refused(why)) => return Err(self.fault(why)),
            (None, _) => {
                let Some(generated) = &self.generated else {
                    return self.object.diff(&None, rewritten);
                };
                let mut shown = self.object.desired().clone();
                generated::hide(&mut shown, &generated.other);
                return Object::new(shown).diff(&None, rewritten);
            }
            (Some(_), Trial::Untried) => None,
            (Some(_), Trial::Merged(wanted)) => {
                wanted.diff(live, rewritten).map_err(|it| self.fault(it))?
            }
            (Some(_), Trial::Replaced) => {
                Some(Change::new(Action::Update, "replace it, and run it again"))
            }
            (Some(_), Trial::Postponed(why)) => Some(Change::new(Action::Unknown, why)),
            (Some(live), Trial::Gives(after)) => {
                let [live, after] = [live, after].map(without_servers_fields);
                (live != after).then(|| self.update(&live, &after)).transpose()?
            }
        };
        Ok(change.or_else(|| self.unfinished(live.as_ref()?)))
    }

    async fn apply(&self, _: &Compared, actor: &Actor) -> Result<()> {
        let goal = format!("the API to accept {}", self.object.name().name);
        let started = tokio::time::Instant::now();
        let attempt = async || match self.write(actor).await? {
            Progress::Stuck(why) if started.elapsed() > SETTLING => Err(Error::verdict(why)),
            other => Ok(other),
        };
        pursue(&goal, wait::LIMIT, actor, attempt).await.map_err(|it| self.fault(it))?;
        match Ready::of(&self.object).filter(|_| self.is_awaited) {
            Some(finished) => wait_for(&finished, actor).await,
            None => Ok(()),
        }
    }

    fn artifact(&self) -> Result<Option<Artifact>> {
        self.object.artifact()
    }
}

fn without_servers_fields(object: &Value) -> Value {
    let mut object = object.clone();
    object.as_object_mut().map(|it| it.shift_remove("status"));
    if let Some(Value::Object(all)) = object.pointer_mut("/metadata/annotations") {
        all.retain(|it, _| !it.ends_with("/last-applied-configuration"));
    }
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.retain(|it, _| {
            !["generation", "managedFields", "resourceVersion"].contains(&it.as_str())
        });
    }
    object
}

/// Whether `live` is an addition itself, and no copy that a person or a controller has made of one.
fn is_addition(live: &Value) -> bool {
    let identity = live["metadata"]["annotations"][IDENTITY].as_str().unwrap_or_default();
    let (namespace, name) = identity.split_once('/').unwrap_or(("", identity));
    // A kind without namespaces may have been given one.
    live["metadata"]["name"] == name
        && [namespace, ""].contains(&text(live, "/metadata/namespace"))
        && items(&live["metadata"]["ownerReferences"]).is_empty()
}
