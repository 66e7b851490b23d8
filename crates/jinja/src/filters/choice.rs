//! Filters that decide: fallbacks and truth.

use minijinja::Value;

use super::{Call, Filter};
use crate::error::Result;
use crate::value::{Missing, defined};

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("bool", |call| Ok(boolean(call.subject))),
    ("d", default),
    ("default", default),
    ("mandatory", mandatory),
    ("ternary", ternary),
];

fn boolean(value: &Value) -> Value {
    match value.as_str() {
        Some(text) => matches!(&*text.to_lowercase(), "yes" | "on" | "1" | "true").into(),
        None if value.is_none() => value.clone(),
        None => (*value == Value::from(true) || *value == Value::from(1)).into(),
    }
}

fn default(call: &mut Call) -> Result<Value> {
    let fallback = call.optional(0, "default_value").unwrap_or_else(|| "".into());
    let is_refused = call.flag(1, "boolean") && !call.subject.is_true();
    Ok(if is_refused || Missing::is(call.subject) { fallback } else { call.subject.clone() })
}

fn mandatory(call: &mut Call) -> Result<Value> {
    // The author's message is a value like any other, and is not shown.
    call.optional(0, "msg");
    defined(call.subject).cloned()
}

fn ternary(call: &mut Call) -> Result<Value> {
    let (yes, no) = (call.required(0, "true_val")?, call.required(1, "false_val")?);
    Ok(match call.optional(2, "none_val") {
        Some(neither) if call.subject.is_none() && !neither.is_none() => neither,
        _ if defined(call.subject)?.is_true() => yes,
        _ => no,
    })
}
