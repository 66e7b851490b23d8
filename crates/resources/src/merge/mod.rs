//! Merges desired fields into a live document. If it has them all, it needs no change.
//!
//! What the server or an operator added is kept. A field that we set before and no longer want
//! is removed, which takes a record of the fields that we own: their names, never their values.

mod quantity;

use std::collections::BTreeMap;

use aws_lc_rs::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::redact::{self, former};

/// Fields in which others keep entries beside ours.
const SHARED_MAPS: [&str; 7] =
    ["labels", "annotations", "data", "metadata", "spec", "admissionConfig", "pluginConfig"];

/// The tree of field names that we set. An item of a keyed list is named by its key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Owned(BTreeMap<String, Owned>);

impl Owned {
    pub(crate) fn of(desired: &Value) -> Self {
        Self::under("", desired)
    }

    fn under(field: &str, value: &Value) -> Self {
        Self(match value {
            Value::Object(fields) => fields
                .iter()
                .map(|(name, inner)| (name.clone(), Self::under(name, inner)))
                .collect(),
            Value::Array(items) => {
                items.iter().filter_map(|item| Some((key(field, item)?, Self::of(item)))).collect()
            }
            _ => BTreeMap::new(),
        })
    }

    /// A missing or unreadable record counts as empty, so that no field is removed by mistake.
    pub(crate) fn parse(record: Option<&str>) -> Self {
        record.and_then(|record| serde_json::from_str(record).ok()).unwrap_or_default()
    }

    pub(crate) fn record(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// One field that a merge changed.
#[derive(Debug, PartialEq)]
pub(crate) struct Edit {
    pub(crate) path: String,
    pub(crate) old: Option<Value>,
    pub(crate) new: Option<Value>,
}

/// Merges `desired` into `live`, and returns the fields that changed.
pub(crate) fn merge(live: &mut Value, desired: &Value, owned: &Owned) -> Vec<Edit> {
    let mut edits = Vec::new();
    merge_at("", live, desired, owned, &mut edits);
    edits
}

/// After a merge: gives each list the desired order, and one without a merge key just the desired
/// items, without any default.
pub(crate) fn replace_lists(path: &str, live: &mut Value, desired: &Value, edits: &mut Vec<Edit>) {
    let field = field_of(path);
    match (live, desired) {
        (Value::Object(live), Value::Object(desired)) => {
            for (name, it) in live.iter_mut().filter(|(name, _)| desired.contains_key(*name)) {
                let path = format!("{path}.{name}");
                replace_lists(path.trim_start_matches('.'), it, &desired[name], edits);
            }
        }
        (Value::Array(live), Value::Array(desired))
            if live.iter().chain(desired).all(|item| key(field, item).is_some()) =>
        {
            live.sort_by_key(|it| {
                desired.iter().position(|wanted| key(field, wanted) == key(field, it))
            });
            for it in live {
                let id = key(field, it);
                if let Some(wanted) = desired.iter().find(|wanted| key(field, wanted) == id) {
                    replace_lists(
                        &format!("{path}[{}]", id.unwrap_or_default()),
                        it,
                        wanted,
                        edits,
                    );
                }
            }
        }
        (live @ Value::Array(_), desired) if live != desired => {
            let old = std::mem::replace(live, desired.clone());
            edits.push(Edit { path: path.to_owned(), old: Some(old), new: Some(desired.clone()) });
        }
        _ => {}
    }
}

/// A checksum of the names of all its fields, and of its lists' items in their order. It has no other value.
pub(crate) fn shape(desired: &Value) -> String {
    fn names(value: &Value) -> Value {
        match value {
            Value::Array(items) => {
                items.iter().flat_map(|it| [it["name"].clone(), names(it)]).collect()
            }
            Value::Object(fields) => {
                fields.iter().map(|(name, it)| (name.clone(), names(it))).collect()
            }
            _ => Value::Null,
        }
    }
    let mut names = names(desired);
    names.sort_all_objects();
    hex::encode(&digest(&SHA256, names.to_string().as_bytes()).as_ref()[..8])
}

/// The edited fields in a few words.
pub(crate) fn summary(edits: &[Edit]) -> String {
    match edits {
        [] => "the record of managed fields".to_owned(),
        [only] => only.path.clone(),
        [first, rest @ ..] => format!("{} and {} more", first.path, rest.len()),
    }
}

/// The edits to a document of this `kind`, with neither side's secrets.
pub(crate) fn diff(kind: &str, edits: &[Edit]) -> String {
    let mut lines = String::new();
    for Edit { path, old, new } in edits {
        if let (Some(Value::String(old)), Some(Value::String(new))) = (old, new)
            && new.contains('\n')
            && !redact::is_secret_path(kind, path)
        {
            lines += &format!(" {path}:\n{}", former::diff(old, new));
            continue;
        }
        let shown = |value: &Value| redact::field(kind, path, value);
        let new_shown = new.as_ref().map(shown);
        let old_shown = old.as_ref().map(|old| shown(&former::value(old, new.as_ref())));
        lines.extend(old_shown.map(|old| format!("-{path}: {old}\n")));
        lines.extend(new_shown.map(|new| format!("+{path}: {new}\n")));
    }
    lines
}

fn merge_at(path: &str, live: &mut Value, desired: &Value, owned: &Owned, edits: &mut Vec<Edit>) {
    let field = field_of(path);
    match (live, desired) {
        (Value::Object(live), Value::Object(desired)) => {
            merge_fields(path, live, desired, owned, edits)
        }
        (Value::Array(live), Value::Array(desired))
            if live.iter().chain(desired).all(|item| key(field, item).is_some()) =>
        {
            merge_items(path, live, desired, owned, edits);
        }
        (live, desired) if !satisfies(path, live, desired) => {
            let old = std::mem::replace(live, desired.clone());
            edits.push(Edit { path: path.to_owned(), old: Some(old), new: Some(desired.clone()) });
        }
        _ => {}
    }
}

fn merge_fields(
    path: &str,
    live: &mut Map<String, Value>,
    desired: &Map<String, Value>,
    owned: &Owned,
    edits: &mut Vec<Edit>,
) {
    let at = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    for (name, inner) in owned.0.iter().filter(|(name, _)| !desired.contains_key(*name)) {
        // When we stop wanting a map or keyed list, remove only our own entries from it.
        if let Some(Value::Object(fields)) = live.get_mut(name)
            && SHARED_MAPS.contains(&name.as_str())
        {
            merge_fields(&at(name), fields, &Map::new(), inner, edits);
        } else if let Some(Value::Array(items)) = live.get_mut(name).filter(|_| !inner.0.is_empty())
        {
            merge_items(&at(name), items, &[], inner, edits);
        } else if let Some(old) = live.shift_remove(name) {
            edits.push(Edit { path: at(name), old: Some(old), new: None });
        }
    }
    for (name, wanted) in desired {
        match (live.get_mut(name), owned.0.get(name)) {
            (Some(present), inner) => {
                merge_at(&at(name), present, wanted, inner.unwrap_or(&Owned::default()), edits)
            }
            // The server omits empty values, so one that we sent before is not missing.
            (None, Some(_)) if is_empty(wanted) => {}
            (None, _) => {
                live.insert(name.clone(), wanted.clone());
                edits.push(Edit { path: at(name), old: None, new: Some(wanted.clone()) });
            }
        }
    }
}

fn merge_items(
    path: &str,
    live: &mut Vec<Value>,
    desired: &[Value],
    owned: &Owned,
    edits: &mut Vec<Edit>,
) {
    let key = |item: &Value| key(field_of(path), item).unwrap_or_default();
    live.retain(|item| {
        let id = key(item);
        let dropped = owned.0.contains_key(&id) && !desired.iter().any(|wanted| key(wanted) == id);
        if dropped {
            edits.push(Edit { path: format!("{path}[{id}]"), old: Some(item.clone()), new: None });
        }
        !dropped
    });
    for wanted in desired {
        let id = key(wanted);
        let at = format!("{path}[{id}]");
        match live.iter_mut().find(|item| key(item) == id) {
            Some(item) => {
                merge_at(&at, item, wanted, owned.0.get(&id).unwrap_or(&Owned::default()), edits)
            }
            None => {
                live.push(wanted.clone());
                edits.push(Edit { path: at, old: None, new: Some(wanted.clone()) });
            }
        }
    }
}

/// Lists without a key match item by item.
fn satisfies(path: &str, live: &Value, desired: &Value) -> bool {
    match (live, desired) {
        (Value::Array(live), Value::Array(desired)) => {
            live.len() == desired.len()
                && live.iter().zip(desired).all(|(live, desired)| satisfies(path, live, desired))
        }
        (Value::Object(live), Value::Object(desired)) => desired.iter().all(|(name, wanted)| {
            live.get(name).map_or(is_empty(wanted), |present| satisfies(path, present, wanted))
        }),
        (Value::Null, desired) => is_empty(desired),
        _ => live == desired || (quantity::held_at(path) && quantity::equal(live, desired)),
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(set) => !set,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
    }
}

fn field_of(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// What identifies an item of the list called `field`, if that list has a merge key.
fn key(field: &str, item: &Value) -> Option<String> {
    let text = |name: &str| {
        item.get(name).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    };
    match field {
        "containers" | "initContainers" | "env" | "volumes" | "imagePullSecrets"
        | "identityProviders" => text("name"),
        "taints" => Some(format!("{}:{}", text("key")?, text("effect")?)),
        "volumeMounts" => text("mountPath"),
        "ports" => {
            let port = text("containerPort").or_else(|| text("port"))?;
            Some(format!("{port}/{}", text("protocol").as_deref().unwrap_or("TCP")))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests;
