//! `{{ name }}` in a value, for another variable of the inventory that is one line of text.

use inventory::Value;

use super::{Vars, types::scalar};

/// Far above real use, and they end a reference to itself.
const MAX_DEPTH: usize = 8;
const MAX_REFERENCES: usize = 1000;

pub(super) fn has_template(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains("{{") || text.contains("{%"),
        Value::Array(items) => items.iter().any(has_template),
        Value::Object(fields) => fields.values().any(has_template),
        _ => false,
    }
}

/// `None` if it holds any other template.
pub(super) fn resolve(vars: Vars, value: &Value) -> Option<Value> {
    Some(match value {
        Value::String(text) => expand(vars, text, MAX_DEPTH, &mut { MAX_REFERENCES })?.into(),
        Value::Array(items) => {
            items.iter().map(|item| resolve(vars, item)).collect::<Option<_>>()?
        }
        Value::Object(fields) => fields
            .iter()
            .map(|(name, it)| Some((name.clone(), resolve(vars, it)?)))
            .collect::<Option<_>>()?,
        other => other.clone(),
    })
}

fn expand(vars: Vars, text: &str, depth: usize, budget: &mut usize) -> Option<String> {
    let mut parts = text.split("{{");
    let mut expanded = parts.next().filter(|_| !text.contains("{%"))?.to_owned();
    for part in parts {
        let (name, after) = part.split_once("}}")?;
        let value =
            scalar(vars.inventory.var(vars.host, name.trim())?).filter(|it| it.len() <= 4096)?;
        *budget = budget.checked_sub(1)?;
        expanded += &expand(vars, &value, depth.checked_sub(1)?, budget)?;
        expanded += after;
    }
    Some(expanded)
}
