//! A node's taints, read from the settings with which its kubelet registers it.

use inventory::Value;
use strum::{Display, EnumString};

use super::{groups::Edit, node::flag_values};
use crate::variables::{is_label_key, is_label_value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

const EFFECTS: &str = "NoSchedule, PreferNoSchedule or NoExecute";

impl Taint {
    /// Whether an agent takes it off once the node is fit for pods, so that it must not come back.
    pub fn is_for_startup(&self) -> bool {
        self.key.ends_with("not-ready")
            || self.key.ends_with("/uninitialized")
            || self.key.starts_with("readiness.k8s.io/")
    }

    fn new(key: &str, value: &str, effect: &str) -> Option<Self> {
        let effect = effect.parse().ok().filter(|_| is_label_key(key) && is_label_value(value))?;
        Some(Self { key: key.into(), value: value.into(), effect })
    }

    fn of_flag(text: &str) -> Result<Self, String> {
        let parse = |(pair, effect): (&str, &str)| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            Self::new(key, value, effect)
        };
        text.rsplit_once(':').and_then(parse).ok_or_else(|| {
            format!("the taint `{text}`, which is not KEY=VALUE:EFFECT with the effect {EFFECTS}")
        })
    }

    fn of_field(item: &Value) -> Result<Self, String> {
        let parse = || {
            let is_known = |name: &String| ["key", "value", "effect"].contains(&name.as_str());
            let fields = item.as_object().filter(|fields| fields.keys().all(is_known))?;
            let value = fields.get("value").map_or(Some(""), Value::as_str)?;
            Self::new(item["key"].as_str()?, value, item["effect"].as_str()?)
        };
        parse().ok_or_else(|| {
            format!(
                "the taint {item}, which is not a `key`, any `value`, and the `effect` {EFFECTS}"
            )
        })
    }
}

/// The flag wins over the field, as it does in the kubelet. An error completes "has …".
pub(super) fn read(edits: &[Edit]) -> Result<Vec<Taint>, String> {
    if let Some(values) = flag_values(edits, "register-with-taints") {
        let each = values.iter().flat_map(|value| value.split(','));
        return each.filter(|text| !text.is_empty()).map(Taint::of_flag).collect();
    }
    match edits.iter().rfind(|(path, _)| path == &["registerWithTaints"]) {
        None | Some((_, Value::Null)) => Ok(Vec::new()),
        Some((_, Value::Array(items))) => items.iter().map(Taint::of_field).collect(),
        Some(_) => Err("`registerWithTaints` that is not a list".into()),
    }
}
