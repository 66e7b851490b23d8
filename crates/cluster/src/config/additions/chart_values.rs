//! The values that a chart is given, and those that it makes up.

use aws_lc_rs::digest::{SHA256, digest};
use inventory::Value;
use serde_json::json;

use super::{Manifest, documents};
use crate::{
    config::{bastion, fields::Reading},
    variables::*,
};

/// A mapping, a file of one, or a list of those in which the later ones win.
pub(super) fn values(vars: Vars, given: &Value) -> Reading<Value> {
    let mut all = json!({});
    for part in given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice) {
        let layers = match part {
            Value::String(name) if !name.contains(['\n', ':', '{']) => {
                let documents = documents::load(vars, &bastion::locate(vars, name));
                let documents = documents.map_err(|why| format!("names {name}, which {why}"))?;
                documents.into_iter().map(|(_, it)| it).collect()
            }
            other => vec![other.clone()],
        };
        for layer in layers {
            if !layer.is_object() {
                return Err(
                    "must be a mapping, the path of a file that holds one, or a list of those"
                        .into(),
                );
            }
            all = Settings::from(layer).over(all);
        }
    }
    Ok(all)
}

/// A chart may put a value anywhere. Hiding all would leave no plan to read, so those are hidden whose
/// names or shapes are a credential's, unless they are part of an object's name or image.
pub(super) fn register_secrets(name: &str, value: &Value, objects: &[Manifest]) {
    match value {
        Value::Array(items) => items.iter().for_each(|it| register_secrets(name, it, objects)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, it)| register_secrets(name, it, objects))
        }
        Value::String(text) if !secret::is_plain(text) => {
            let is_random =
                !text.contains('\n') && !secret::words(text).all(secret::is_ordinary_word);
            let shows = |it: &Manifest| {
                it.to_string().contains(text) || it.images().any(|it| it.contains(text))
            };
            if (is_random || sounds_secret(name)) && !objects.iter().any(shows) {
                secret::register(text);
            }
        }
        _ => {}
    }
}

/// Charts replace their pods by a checksum of their Secrets. With a made-up value in those, it would
/// be kept like that value, and miss every edit. So it becomes a checksum of the rest of them.
pub(super) fn settle_checksums(all: &mut [Manifest]) {
    const PLACE: &str = "/spec/template/metadata/annotations";
    let steady = |it: &Manifest| {
        let (data, other) = (it.object["data"].as_object()?, &it.other_rendering.as_ref()?["data"]);
        Some(Value::from_iter(data.clone().into_iter().filter(|(name, it)| other[name] == *it)))
    };
    let steady = Value::from_iter(all.iter().filter_map(steady)).to_string();
    let sum = Value::from(hex::encode(digest(&SHA256, steady.as_bytes())));
    for Manifest { object, other_rendering, .. } in all {
        let other = other_rendering.as_mut().and_then(|it| it.pointer_mut(PLACE)?.as_object_mut());
        let Some((other, Value::Object(own))) = other.zip(object.pointer_mut(PLACE)) else {
            continue;
        };
        for (name, it) in own.iter_mut().filter(|(name, _)| name.contains("checksum")) {
            if let Some(other) = other.get_mut(name).filter(|other| *other != it) {
                (*it, *other) = (sum.clone(), sum.clone());
            }
        }
        other_rendering.take_if(|it| it == object);
    }
}
