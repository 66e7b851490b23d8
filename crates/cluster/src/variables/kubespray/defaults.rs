//! What kubespray's variables are when nobody has touched them. An inventory begins as a copy of
//! its sample, so most of the variables in one say nothing about what its owner wants.

use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

use aws_lc_rs::digest;
use inventory::{Value, Var};

use crate::variables::truth;

/// A line for each name, with each default that it has had, as [`spelling`] gives it.
static DEFAULTS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    include_str!("defaults.tsv").lines().filter_map(|line| line.split_once('\t')).collect()
});

pub(super) fn has(name: &str) -> bool {
    DEFAULTS.contains_key(name)
}

pub(in crate::variables) fn is_default(var: &Var) -> bool {
    let spelling = || spelling(&var.value);
    DEFAULTS.get(&*var.name).is_some_and(|all| all.split('\t').any(|it| it == spelling()))
}

/// A short word as it is, and anything else as `#` and the start of its SHA-256.
fn spelling(value: &Value) -> String {
    let text = flat(value);
    if text.len() <= 16 && text.chars().all(|c| c.is_ascii_alphanumeric() || "./:_-[]".contains(c))
    {
        return text;
    }
    let sum = hex::encode(digest::digest(&digest::SHA256, text.as_bytes()));
    format!("#{}", &sum[..8])
}

/// The same text for `yes`, `"true"` and `True`, or for `6443` and `"6443"`.
fn flat(value: &Value) -> String {
    let word = |text: &str| truth(text).map_or_else(|| text.to_owned(), |it| it.to_string());
    match value {
        Value::Null => "-".into(),
        Value::String(text) if text.trim().is_empty() => "-".into(),
        Value::String(text) => word(text.trim()),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(flat)).join(",")),
        Value::Object(fields) => {
            let sorted = BTreeMap::from_iter(fields).into_iter();
            let pairs = Vec::from_iter(sorted.map(|(name, it)| format!("{name}:{}", flat(it))));
            format!("[{}]", pairs.join(","))
        }
        other => word(&other.to_string()),
    }
}
