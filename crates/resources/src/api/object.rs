use std::time::Duration;

use async_trait::async_trait;
use http::Method;
use kube::core::{ApiResource, DynamicObject, GroupVersionKind, Resource as _};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::text;
use crate::{
    Action, Actor, Artifact, Change, Error, Name, Probe, Resource, Result, Rewritten,
    merge::{self, Edit, Owned},
    redact, yaml,
};

/// The annotation that records the fields we own. Its name carries the format's version.
const RECORD: &str = "install.openshift.io/owned-v1";
/// How long a write is retried while the API is away or others write the same object.
const PATIENCE: Duration = Duration::from_secs(60);

/// Fields that the server refuses to change, so that a plan can say so first.
const IMMUTABLE: &[(&str, &str)] = &[
    ("DaemonSet", "spec.selector"),
    ("Deployment", "spec.selector"),
    ("Service", "spec.clusterIP"),
    ("Secret", "type"),
    ("RoleBinding", "roleRef"),
    ("ClusterRoleBinding", "roleRef"),
];

/// An API object that contains the desired one.
pub struct Object {
    pub(super) desired: Value,
    creates: bool,
}

impl Object {
    pub fn new(desired: Value) -> Self {
        Self { desired, creates: true }
    }

    /// Our fields on an object that something else creates, such as a Node.
    pub fn amending(desired: Value) -> Self {
        Self { desired, creates: false }
    }

    fn kind(&self) -> &str {
        text(&self.desired, "/kind")
    }

    fn collection(&self) -> String {
        let version = text(&self.desired, "/apiVersion");
        let (group, version) = version.split_once('/').unwrap_or(("", version));
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, self.kind()));
        DynamicObject::url_path(&resource, self.desired["metadata"]["namespace"].as_str())
    }

    pub fn path(&self) -> String {
        format!("{}/{}", self.collection(), text(&self.desired, "/metadata/name"))
    }

    /// The live object made to contain ours, with the edits; `None` if it is in order.
    fn merged(&self, live: &Value) -> Option<(Value, Vec<Edit>)> {
        let owned = Owned::parse(live["metadata"]["annotations"][RECORD].as_str());
        let mut merged = live.clone();
        let edits = merge::merge(&mut merged, &self.desired, &owned);
        (!edits.is_empty() || owned != Owned::of(&self.desired)).then_some((merged, edits))
    }

    fn recorded(&self, mut object: Value) -> Value {
        let metadata = object.get_mut("metadata").and_then(Value::as_object_mut);
        let annotations = metadata
            .map(|fields| fields.entry("annotations").or_insert_with(|| serde_json::json!({})));
        if let Some(Value::Object(annotations)) = annotations {
            annotations.insert(RECORD.to_owned(), Owned::of(&self.desired).record().into());
        }
        object
    }

    fn shown(&self) -> Value {
        let mut shown = redact::value("", &self.desired);
        if self.kind() == "Secret" {
            let values = shown
                .get_mut("data")
                .and_then(Value::as_object_mut)
                .into_iter()
                .flat_map(|data| data.values_mut());
            values.for_each(|value| *value = redact::HIDDEN.into());
        }
        shown
    }

    async fn write(&self, actor: &Actor) -> Result<()> {
        let api = actor.api()?;
        match api.get(&self.path()).await? {
            None if self.creates => {
                api.send(Method::POST, &self.collection(), &self.recorded(self.desired.clone()))
                    .await
            }
            None => Err(Error::verdict(format!("{} does not exist", self.name().name))),
            Some(live) => match self.merged(&live) {
                Some((merged, _)) => {
                    api.send(Method::PUT, &self.path(), &self.recorded(merged)).await
                }
                None => Ok(()),
            },
        }
    }
}

#[async_trait]
impl Resource for Object {
    type State = Option<Value>;

    fn name(&self) -> Name {
        let name = text(&self.desired, "/metadata/name");
        match self.desired["metadata"]["namespace"].as_str() {
            Some(namespace) => Name::new("object", format!("{} {namespace}/{name}", self.kind())),
            None => Name::new("object", format!("{} {name}", self.kind())),
        }
    }

    async fn observe(&self, probe: &Probe) -> Result<Option<Value>> {
        probe.get(&self.path()).await
    }

    fn diff(&self, live: &Option<Value>, _: &Rewritten) -> Result<Option<Change>> {
        let Some(live) = live else {
            let action = if self.creates { Action::Create } else { Action::Update };
            let diff = crate::system::text_diff("", &yaml::write(&self.shown())?);
            return Ok(Some(Change::new(action, "").with_diff(diff)));
        };
        let Some((_, edits)) = self.merged(live) else { return Ok(None) };
        let mut fixed = IMMUTABLE.iter().filter(|(kind, _)| *kind == self.kind());
        if let Some((_, field)) =
            fixed.find(|(_, field)| edits.iter().any(|edit| edit.path.starts_with(field)))
        {
            let name = self.name().name;
            return Err(Error::verdict(format!(
                "{field} of {name} differs and cannot be changed; delete the object to have it made anew"
            )));
        }
        let change = Change::new(Action::Update, merge::summary(&edits));
        Ok(Some(if self.kind() == "Secret" {
            change
        } else {
            change.with_diff(merge::diff(&edits))
        }))
    }

    async fn apply(&self, _: &Option<Value>, actor: &Actor) -> Result<()> {
        let started = Instant::now();
        loop {
            match self.write(actor).await {
                Err(error @ (Error::ApiUnavailable(_) | Error::ApiRefused { code: 409, .. }))
                    if started.elapsed() < PATIENCE =>
                {
                    actor.waiting(&format!("{} to be accepted: {error}", self.name().name));
                    sleep(Duration::from_millis(250)).await;
                }
                result => return result,
            }
        }
    }

    fn artifact(&self) -> Result<Option<Artifact>> {
        Ok(Some(Artifact::Object(self.shown())))
    }
}
