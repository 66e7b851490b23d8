//! Additions that have left the inventory: they are reported, and deleted if that is asked for.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
    sync::Arc,
};

use async_trait::async_trait;
use futures::future::try_join_all;
use serde_json::{Value, json};

use super::{Applier, LABEL, MADE, delete, is_addition, rank};
use crate::{
    Action, Actor, Change, Condition, Name, Probe, Progress, Resource, Result, Rewritten,
    api::{Object, list, none_of, object::is_ours, text},
};

/// Deleting one of these deletes data, or objects that were never in the inventory.
const HOLDERS: [&str; 4] =
    ["Namespace", "CustomResourceDefinition", "PersistentVolume", "PersistentVolumeClaim"];

/// The record of every kind that has ever been added, as `API_VERSION KIND`. Leftovers are looked for among them.
pub struct AddedKinds(BTreeSet<String>);

impl AddedKinds {
    pub fn of<'a>(objects: impl Iterator<Item = &'a Value>) -> Self {
        Self(
            objects
                .map(|it| format!("{} {}", text(it, "/apiVersion"), text(it, "/kind")))
                .collect(),
        )
    }

    fn record() -> Object {
        Object::named("v1", "ConfigMap", Some("kube-system"), "install-additions-v1")
    }

    async fn recorded(probe: &Probe) -> Result<BTreeSet<String>> {
        let record = probe.get_or_null(&Self::record().path()).await?;
        Ok(text(&record, "/data/kinds").lines().map(str::to_owned).collect())
    }
}

impl Resource for AddedKinds {
    type State = BTreeSet<String>;

    fn name(&self) -> Name {
        Self::record().name()
    }

    async fn observe(&self, probe: &Probe) -> Result<Self::State> {
        Self::recorded(probe).await
    }

    fn diff(&self, recorded: &Self::State, _: &Rewritten) -> Result<Option<Change>> {
        let action = if recorded.is_empty() { Action::Create } else { Action::Update };
        Ok((!self.0.is_subset(recorded))
            .then(|| Change::new(action, "the record of the additions' kinds")))
    }

    async fn apply(&self, recorded: &Self::State, actor: &Actor) -> Result<()> {
        let lines = String::from_iter(self.0.union(recorded).flat_map(|it| [it.as_str(), "\n"]));
        Self::record().with("data", json!({ "kinds": lines })).apply(&None, actor).await
    }
}

/// As a resource it deletes them, and as a condition it holds if none would stay.
#[derive(Clone)]
pub struct Leftovers {
    /// The namespaces in which each kind and name is wanted. Several API groups may serve one object.
    wanted: Arc<HashMap<(String, String), HashSet<String>>>,
    applier: Applier,
    /// The variable that has them deleted, if it is not set.
    unset: Option<&'static str>,
}

impl Leftovers {
    pub fn beside<'a>(
        wanted: impl Iterator<Item = &'a Value>,
        applier: Applier,
        unset: Option<&'static str>,
    ) -> Self {
        let mut all = HashMap::<_, HashSet<_>>::new();
        for it in wanted {
            all.entry(kind_and_name(it))
                .or_default()
                .insert(text(it, "/metadata/namespace").into());
        }
        Self { wanted: all.into(), applier, unset }
    }

    fn is_left(&self, live: &Value) -> bool {
        let namespace = text(live, "/metadata/namespace");
        let places = self.wanted.get(&kind_and_name(live));
        // One of our own components may since have taken its name.
        let is_taken = self.applier == Applier::Server && is_ours(live);
        is_addition(live)
            && !is_taken
            && !places.is_some_and(|it| namespace.is_empty() || it.contains(namespace))
    }

    /// In the order in which they can be deleted.
    async fn find(&self, probe: &Probe) -> Result<Vec<Value>> {
        let of_kind = async |line: &String| {
            let (version, kind) = line.split_once(' ').unwrap_or_default();
            let sample = json!({ "apiVersion": version, "kind": kind });
            let Some(path) = probe.api()?.collection(&sample).await? else { return Ok(Vec::new()) };
            let mut all =
                list::all(&path.replace("/namespaces/default/", "/"), LABEL, probe).await?;
            // A list's items do not say what they are.
            for it in all.iter_mut().filter_map(Value::as_object_mut) {
                it.extend([("apiVersion".into(), version.into()), ("kind".into(), kind.into())]);
            }
            Result::<_>::Ok(all)
        };
        let kinds = AddedKinds::recorded(probe).await?;
        let (mut all, mut seen) =
            (try_join_all(kinds.iter().map(of_kind)).await?.concat(), HashSet::new());
        all.retain(|it| self.is_left(it) && seen.insert(named(it).name().name));
        all.sort_by_key(|it| Reverse(rank(it)));
        Ok(all)
    }
}

fn kind_and_name(object: &Value) -> (String, String) {
    (text(object, "/kind").into(), text(object, "/metadata/name").into())
}

fn named(live: &Value) -> Object {
    let (version, kind) = (text(live, "/apiVersion"), text(live, "/kind"));
    Object::named(
        version,
        kind,
        live["metadata"]["namespace"].as_str(),
        text(live, "/metadata/name"),
    )
}

fn may_be_pruned(live: &Value) -> bool {
    live["metadata"]["labels"][LABEL] == MADE
        && !HOLDERS.contains(&text(live, "/kind"))
        && live["metadata"]["annotations"]["helm.sh/resource-policy"] != "keep"
}

impl Resource for Leftovers {
    type State = Vec<Object>;

    fn name(&self) -> Name {
        Name::new("objects", "that have left the inventory")
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<Object>> {
        Ok(self.find(probe).await?.iter().filter(|it| may_be_pruned(it)).map(named).collect())
    }

    fn diff(&self, all: &Vec<Object>, _: &Rewritten) -> Result<Option<Change>> {
        let names = Vec::from_iter(all.iter().map(|it| it.name().name));
        Ok((!all.is_empty()).then(|| Change::new(Action::Delete, names.join(", "))))
    }

    /// One by one, so that a custom resource is gone before the controller that must finalise it.
    async fn apply(&self, all: &Vec<Object>, actor: &Actor) -> Result<()> {
        for object in all {
            delete(object, actor).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl Condition for Leftovers {
    fn name(&self) -> String {
        "no addition to be left over".into()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let all = self.find(probe).await?;
        let listed = |is_pruned: bool, advice: String| {
            let some = all.iter().filter(|it| may_be_pruned(it) == is_pruned);
            let names = Vec::from_iter(some.map(|it| named(it).name().name));
            let said = none_of(names.iter().map(String::as_str), "no longer in the inventory");
            said.err().map(|it| format!("{it} ({advice})"))
        };
        let prunable = self
            .unset
            .and_then(|it| listed(true, format!("apply with -e {it}=true to delete them")));
        let advice = format!("never pruned: delete them yourself, or take off their label {LABEL}");
        let said = Vec::from_iter(prunable.into_iter().chain(listed(false, advice)));
        Ok(if said.is_empty() { Progress::Met } else { Progress::Pending(said.join("; ")) })
    }
}

#[cfg(test)]
mod tests {
    use super::{super::IDENTITY, *};

    fn live(kind: &str, namespace: Option<&str>, name: &str, identity: &str) -> Value {
        let mut it = Object::named("v1", kind, namespace, name).desired().clone();
        it["metadata"]["labels"][LABEL] = MADE.into();
        it["metadata"]["annotations"][IDENTITY] = identity.into();
        it
    }

    #[test]
    fn only_what_was_added_and_is_no_longer_wanted_is_left() {
        let wanted = [live("Secret", Some("a"), "s", ""), live("Goose", Some("default"), "g", "")];
        let all = Leftovers::beside(wanted.iter(), Applier::Server, None);
        for (object, is_left) in [
            (live("Secret", Some("a"), "s", "a/s"), false),
            (live("Secret", Some("b"), "s", "b/s"), true),
            (live("ConfigMap", Some("a"), "s", "a/s"), true),
            // Copies, in another namespace and under another name.
            (live("Secret", Some("b"), "s", "a/s"), false),
            (live("Secret", Some("a"), "t", "a/s"), false),
            // Kinds that turn out to have no namespace.
            (live("Goose", None, "g", "default/g"), false),
            (live("Goose", None, "h", "default/h"), true),
        ] {
            assert_eq!(all.is_left(&object), is_left, "{object}");
        }
    }

    #[test]
    fn data_and_what_was_there_before_are_never_pruned() {
        let made = live("Secret", Some("a"), "s", "a/s");
        let (mut found, mut kept) = (made.clone(), made.clone());
        found["metadata"]["labels"][LABEL] = super::super::FOUND.into();
        kept["metadata"]["annotations"]["helm.sh/resource-policy"] = "keep".into();
        let claim = live("PersistentVolumeClaim", Some("a"), "s", "a/s");
        assert_eq!([&made, &found, &kept, &claim].map(may_be_pruned), [true, false, false, false]);
    }
}
