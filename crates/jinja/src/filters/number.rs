//! Conversions to numbers, which in Jinja give a fallback where minijinja's fail.

use minijinja::Value;

use super::{Call, Filter};
use crate::error::{Fault, Result};

pub(super) const FILTERS: &[(&str, Filter)] = &[("float", float), ("int", int)];

fn number(value: &Value) -> Option<f64> {
    let flag = || bool::try_from(value.clone()).ok().map(f64::from);
    match value.as_str() {
        Some(text) => text.trim().parse().ok(),
        None => f64::try_from(value.clone()).ok().or_else(flag),
    }
    .filter(|number: &f64| number.is_finite())
}

fn float(call: &mut Call) -> Result<Value> {
    let fallback = call.optional(0, "default").unwrap_or_else(|| 0.0.into());
    Ok(number(call.subject).map_or(fallback, Value::from))
}

fn int(call: &mut Call) -> Result<Value> {
    let fallback = call.optional(0, "default").unwrap_or_else(|| 0.into());
    let base = call.optional(1, "base").map_or(Ok(10), u32::try_from)?;
    if !(2..=36).contains(&base) {
        return Err(Fault::unsuitable());
    }
    let exact = match call.subject.as_str() {
        Some(text) => i128::from_str_radix(text.trim(), base).ok(),
        None => i128::try_from(call.subject.clone()).ok(),
    };
    let truncated = || number(call.subject).map(|number| number as i128);
    Ok(exact.or_else(truncated).map_or(fallback, Value::from))
}
