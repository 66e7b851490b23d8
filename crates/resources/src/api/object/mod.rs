use std::{borrow::Cow, time::Duration};

use http::Method;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{discovery, text};
use crate::{
    Action, Actor, Artifact, Change, Error, Name, Probe, Resource, Result, Rewritten,
    merge::{self, Edit, Owned},
    redact, yaml,
};

/// The annotation that records the fields we own. Its name carries the format's version.
pub(super) const RECORD: &str = "install.openshift.io/owned-v1";
/// A checksum of the names of an object's fields, with those in lists that have no merge key.
const SHAPE: &str = "install.openshift.io/shape-v1";
const IMAGE_TRIGGERS: &str = "image.openshift.io/triggers";
/// How long a write is retried while the API is down or the write conflicts with another.
const PATIENCE: Duration = Duration::from_secs(60);

/// Fields that the server refuses to change, so that a plan can say so first.
const IMMUTABLE: &[(&str, &str)] = &[
    ("DaemonSet", "spec.selector"),
    ("Deployment", "spec.selector"),
    ("Service", "spec.clusterIP"),
    ("Secret", "type"),
    ("PersistentVolume", "spec.nfs"),
    ("PersistentVolume", "spec.hostPath"),
    ("RoleBinding", "roleRef"),
    ("ClusterRoleBinding", "roleRef"),
];

/// An API object that must have the desired fields. Fields that others added are kept.
#[derive(Clone)]
pub struct Object {
    pub(super) desired: Value,
    ownership: Ownership,
    /// The key of a ConfigMap whose value is a YAML document, held in `desired` as its fields.
    document: Option<&'static str>,
    /// A field of that document which is ours only if nobody else has set it.
    default: Option<&'static str>,
}

/// How much of an object is ours to decide.
#[derive(Clone, Copy, PartialEq)]
enum Ownership {
    Whole,
    /// As `Whole`, and nothing stays of the `spec` that another installer gave it.
    Superseding,
    Fields,
    Existence,
}

pub(super) fn is_ours(live: &Value) -> bool {
    live["metadata"]["annotations"][RECORD].is_string()
}

impl Object {
    pub fn new(desired: Value) -> Self {
        Self { desired, ownership: Ownership::Whole, document: None, default: None }
    }

    /// An object with only its API version, kind, namespace and name.
    pub fn named(version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Self {
        let metadata = namespace.map(|it| ("namespace", it)).into_iter().chain([("name", name)]);
        let metadata = Value::from_iter(metadata);
        Self::new(json!({ "apiVersion": version, "kind": kind, "metadata": metadata }))
    }

    /// Sets one of its top fields, such as `spec`.
    pub fn with(mut self, field: &str, value: Value) -> Self {
        self.desired[field] = value;
        self
    }

    /// Our fields on an object that something else creates, such as a Node.
    pub fn amending(desired: Value) -> Self {
        Self { ownership: Ownership::Fields, ..Self::new(desired) }
    }

    /// Created only if absent, and never updated, so that the operator can edit it.
    pub fn seed(desired: Value) -> Self {
        Self::new(desired).if_absent()
    }

    /// Makes it a [`Object::seed`].
    pub fn if_absent(self) -> Self {
        Self { ownership: Ownership::Existence, ..self }
    }

    pub fn is_seed(&self) -> bool {
        self.ownership == Ownership::Existence
    }

    /// A field that leaves an item of a list without a merge key, such as a role's rule, leaves the
    /// live object too. Otherwise it would be taken for one of the server's defaults.
    pub(super) fn with_exact_lists(mut self) -> Self {
        let shape = merge::shape(&self.desired);
        super::annotate(&mut self.desired, SHAPE, shape);
        self
    }

    pub(super) fn is_contained_in(&self, live: &Value) -> bool {
        merge::merge(&mut live.clone(), &self.desired, &Owned::of(&self.desired)).is_empty()
    }

    /// For a workload that, on an adopted cluster, takes the place of openshift-ansible's.
    pub fn superseding_if(self, is_adopted: bool) -> Self {
        if is_adopted { Self { ownership: Ownership::Superseding, ..self } } else { self }
    }

    fn supersedes(&self, live: &Value) -> bool {
        self.ownership == Ownership::Superseding && !is_ours(live)
    }

    /// For a ConfigMap whose `key` holds a file in which operators keep settings of their own.
    pub fn with_document(self, key: &'static str) -> Self {
        Self { document: Some(key), ..self }
    }

    /// Leaves the document's `field` as it is, if someone else has set it.
    pub fn yielding(self, field: &'static str) -> Self {
        Self { default: Some(field), ..self }
    }

    /// Without the field that it yields to `live`.
    fn against(&self, live: &Value) -> Cow<'_, Self> {
        let Some((key, field)) = self.document.zip(self.default) else {
            return Cow::Borrowed(self);
        };
        let record = live["metadata"]["annotations"][RECORD].as_str();
        let record: Value = record.and_then(|it| it.parse().ok()).unwrap_or_default();
        let theirs = yaml::read(text(&live["data"][key], "").as_bytes()).unwrap_or_default();
        let mut it = self.clone();
        if let Some((_, Value::Object(fields))) = self.document_in(&mut it.desired)
            && record["data"][key][field].is_null()
            && !theirs[field].is_null()
        {
            fields.shift_remove(field);
        }
        Cow::Owned(it)
    }

    pub fn desired(&self) -> &Value {
        &self.desired
    }

    fn kind(&self) -> &str {
        text(&self.desired, "/kind")
    }

    fn path_in(&self, collection: &str) -> String {
        format!("{collection}/{}", text(&self.desired, "/metadata/name"))
    }

    /// For a kind whose path follows the usual rules, as those of the built-in workloads do.
    pub fn path(&self) -> String {
        self.path_in(&discovery::guessed(&self.desired))
    }

    /// An unknown kind is a retryable error, since a new CRD takes a moment to be served.
    async fn collection(&self, probe: &Probe) -> Result<String> {
        let unserved =
            || format!("it has no kind {} in {}", self.kind(), text(&self.desired, "/apiVersion"));
        let found = probe.api()?.collection(&self.desired).await?;
        found.ok_or_else(|| Error::ApiUnavailable(unserved()))
    }

    pub(super) async fn discovered_path(&self, probe: &Probe) -> Result<String> {
        Ok(self.path_in(&self.collection(probe).await?))
    }

    /// The live object with our fields merged in, and the edits. `None` if nothing changes.
    fn merged(&self, live: &Value) -> Result<Option<(Value, Vec<Edit>)>> {
        if self.ownership == Ownership::Existence {
            return Ok(None);
        }
        let owned = Owned::parse(live["metadata"]["annotations"][RECORD].as_str());
        let mut merged = live.clone();
        if self.supersedes(live) {
            merged["spec"] = json!({});
            // With it, an image stream would put the old image back.
            let annotations = merged.pointer_mut("/metadata/annotations");
            annotations.and_then(Value::as_object_mut).and_then(|it| it.remove(IMAGE_TRIGGERS));
        }
        // A port without a name may only be a Service's sole one, so it cannot stay beside ours.
        if let Some(Value::Array(ports)) = merged.pointer_mut("/spec/ports")
            && self.desired.pointer("/spec/ports/0/name").is_some()
        {
            let ours = super::items(&self.desired["spec"]["ports"]);
            ports.retain(|it| {
                it["name"].is_string() || ours.iter().any(|o| o["port"] == it["port"])
            });
        }
        // The server drops the namespace that a manifest gives to a kind which has none.
        if let Some(namespace) = self.desired["metadata"].get("namespace")
            && let Some(Value::Object(metadata)) = merged.get_mut("metadata")
        {
            metadata.entry("namespace").or_insert(namespace.clone());
        }
        if let Some((key, file)) = self.document_in(&mut merged) {
            *file = yaml::read(text(file, "").as_bytes()).map_err(|error| {
                Error::verdict(format!("{key} in {} is {error}", self.name().name))
            })?;
        }
        let mut edits = merge::merge(&mut merged, &self.desired, &owned);
        let shape = |it: &Value| it["metadata"]["annotations"][SHAPE].clone();
        if shape(&self.desired).is_string() && shape(&self.desired) != shape(live) {
            merge::replace_lists("", &mut merged, &self.desired, &mut edits);
        }
        Ok((!edits.is_empty() || owned != Owned::of(&self.desired)).then_some((merged, edits)))
    }

    /// Whether applying this object to `live` changes anything under the field at `path`.
    pub(super) fn edits_under(&self, live: &Value, path: &str) -> bool {
        let edits = self.merged(live).ok().flatten().map(|(_, edits)| edits);
        edits.unwrap_or_default().iter().any(|edit| edit.path.starts_with(path))
    }

    fn document_in<'a>(&self, object: &'a mut Value) -> Option<(&'static str, &'a mut Value)> {
        let key = self.document?;
        Some((key, object.get_mut("data")?.get_mut(key)?))
    }

    /// `object` with its embedded YAML document serialised to a string.
    fn flattened(&self, mut object: Value) -> Result<Value> {
        if let Some((_, file)) = self.document_in(&mut object) {
            *file = yaml::write(file)?.into();
        }
        Ok(object)
    }

    /// `object` as it is sent to the API, with the annotation that lists the fields we own.
    fn recorded(&self, mut object: Value) -> Result<Value> {
        if self.ownership != Ownership::Existence {
            super::annotate(&mut object, RECORD, Owned::of(&self.desired).record());
        }
        self.flattened(object)
    }

    fn shown(&self) -> Result<Value> {
        self.flattened(redact::document(&self.desired))
    }

    /// What the server makes of it, by server-side apply.
    pub(super) async fn server_side(&self, is_dry: bool, probe: &Probe) -> Result<Value> {
        probe.api()?.apply(&self.discovered_path(probe).await?, &self.desired, is_dry).await
    }

    pub(super) async fn write(&self, actor: &Actor) -> Result<()> {
        let (api, collection) = (actor.api()?, self.collection(actor.probe()).await?);
        let path = self.path_in(&collection);
        let mut live = api.get(&path).await?;
        let selector = &self.desired["spec"]["selector"];
        // No update can change a selector.
        if live.take_if(|it| self.supersedes(it) && it["spec"]["selector"] != *selector).is_some() {
            api.delete(&path).await?;
        }
        match live {
            None if self.ownership != Ownership::Fields => {
                api.send(Method::POST, &collection, &self.recorded(self.desired.clone())?).await
            }
            None => Err(Error::verdict(format!("{} does not exist", self.name().name))),
            Some(live) => {
                let ours = self.against(&live);
                let Some((merged, _)) = ours.merged(&live)? else { return Ok(()) };
                api.send(Method::PUT, &path, &ours.recorded(merged)?).await
            }
        }
    }
}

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
        let guess = self.path();
        if let Some(live) = probe.get(&guess).await?.filter(|it| it["kind"] == self.kind()) {
            return Ok(Some(live));
        }
        match probe.api()?.collection(&self.desired).await?.map(|it| self.path_in(&it)) {
            Some(path) if path != guess => probe.get(&path).await,
            _ => Ok(None),
        }
    }

    fn diff(&self, live: &Option<Value>, _: &Rewritten) -> Result<Option<Change>> {
        let Some(live) = live else {
            let action =
                if self.ownership == Ownership::Fields { Action::Update } else { Action::Create };
            let shown = yaml::write(&self.shown()?)?;
            return Ok(Some(Change::new(action, "").between(String::new(), shown)));
        };
        let Some((_, edits)) = self.against(live).merged(live)? else { return Ok(None) };
        if self.supersedes(live) {
            let change = Change::new(Action::Update, "in place of openshift-ansible's");
            return Ok(Some(change.with_diff(merge::diff(self.kind(), &edits))));
        }
        let mut fixed = IMMUTABLE.iter().filter(|(kind, _)| *kind == self.kind());
        if let Some((_, field)) =
            fixed.find(|(_, field)| edits.iter().any(|edit| edit.path.starts_with(field)))
        {
            let (name, holds_data) = (self.name().name, self.kind() == "PersistentVolume");
            let advice = if holds_data {
                "give the new volume another name"
            } else {
                "delete the object to have it made anew"
            };
            return Err(Error::verdict(format!(
                "{field} of {name} differs and cannot be changed; {advice}"
            )));
        }
        let change = Change::new(Action::Update, merge::summary(&edits));
        let diff = merge::diff(self.kind(), &edits);
        Ok(Some(if self.kind() == "Secret" { change } else { change.with_diff(diff) }))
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
        Ok(Some(Artifact::Object(self.flattened(self.desired.clone())?)))
    }
}

#[cfg(test)]
mod tests;
