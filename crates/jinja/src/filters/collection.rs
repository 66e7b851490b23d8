//! Filters on lists and mappings.

use indexmap::{IndexMap, IndexSet};
use minijinja::Value;
use minijinja::value::{Kwargs, ValueKind};

use super::{Call, Filter};
use crate::error::{Fault, Result};
use crate::frame::Frame;
use crate::operators::item;
use crate::value::{Missing, defined, entries, is_list, items};
use crate::{calls, python};

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("combine", combine),
    ("dict2items", dict2items),
    ("difference", |call| sets(call, |a, b| a.difference(b).cloned().collect())),
    ("extract", extract),
    ("flatten", flatten),
    ("intersect", |call| sets(call, |a, b| a.intersection(b).cloned().collect())),
    ("items2dict", items2dict),
    ("map", map),
    ("reject", |call| select(call, None, call.positional, false)),
    ("rejectattr", |call| select_by_attribute(call, false)),
    ("select", |call| select(call, None, call.positional, true)),
    ("selectattr", |call| select_by_attribute(call, true)),
    ("union", |call| sets(call, |a, b| a.union(b).cloned().collect())),
];

fn sets(call: &Call, operation: fn(&IndexSet<Value>, &IndexSet<Value>) -> Value) -> Result<Value> {
    let set = |list: &Value| items(list).map(IndexSet::from_iter);
    Ok(operation(&set(call.subject)?, &set(&call.required(0, "b")?)?))
}

fn combine(call: &mut Call) -> Result<Value> {
    let is_recursive = call.named("recursive").is_some_and(|flag| flag.is_true());
    let mut combined = Value::from_pairs::<_, Value, Value>([]);
    for term in [call.subject].into_iter().chain(call.positional) {
        for mapping in if is_list(term) { items(term)? } else { vec![term.clone()] } {
            call.frame.spend(combined.len().unwrap_or_default())?;
            combined = merge(&combined, &mapping, is_recursive)?;
        }
    }
    Ok(combined)
}

fn merge(old: &Value, new: &Value, is_recursive: bool) -> Result<Value> {
    let mut merged: IndexMap<_, _> = entries(old)?.collect();
    for (key, mut entry) in entries(new)? {
        if let Some(old) = merged.get(&key)
            && is_recursive
            && (old.kind(), entry.kind()) == (ValueKind::Map, ValueKind::Map)
        {
            entry = merge(old, &entry, true)?;
        }
        merged.insert(key, entry);
    }
    Ok(Value::from_pairs(merged))
}

fn field_names(call: &Call) -> Result<[Value; 2]> {
    Ok([call.text_or(0, "key_name", "key")?, call.text_or(1, "value_name", "value")?]
        .map(Value::from))
}

fn dict2items(call: &mut Call) -> Result<Value> {
    let names = field_names(call)?;
    let record = |(key, entry)| Value::from_pairs(names.iter().zip([key, entry]));
    Ok(entries(call.subject)?.map(record).collect())
}

fn items2dict(call: &mut Call) -> Result<Value> {
    let [key, value] = field_names(call)?;
    let field = |record: &Value, name| defined(&item(call.frame, record, name)?).cloned();
    let pair = |record| Ok((field(&record, &key)?, field(&record, &value)?));
    items(call.subject)?.into_iter().map(pair).collect::<Result<Vec<_>>>().map(Value::from_pairs)
}

fn extract(call: &mut Call) -> Result<Value> {
    let found = item(call.frame, &call.required(0, "container")?, call.subject)?;
    let keys = match call.optional(1, "morekeys").filter(|keys| !keys.is_none()) {
        Some(keys) if is_list(&keys) => items(&keys)?,
        key => Vec::from_iter(key),
    };
    keys.iter().try_fold(found, |found, key| item(call.frame, &found, key))
}

fn flatten(call: &mut Call) -> Result<Value> {
    fn add(list: &Value, levels: usize, flat: &mut Vec<Value>) -> Result<()> {
        // Ansible 2.9 drops the rest of a list at its first null.
        let goes_on = |it: &Value| !it.is_none() && !matches!(it.as_str(), Some("None" | "null"));
        for item in items(list)?.into_iter().take_while(goes_on) {
            match levels.checked_sub(1).filter(|_| is_list(&item)) {
                Some(levels) => add(&item, levels, flat)?,
                None => flat.push(item),
            }
        }
        Ok(())
    }
    let levels = call.optional(0, "levels").and_then(|levels| levels.as_usize());
    let mut flat = Vec::new();
    add(call.subject, levels.unwrap_or(usize::MAX), &mut flat).map(|()| flat.into())
}

/// Follows a path such as `a.b.0`.
fn attribute(frame: &Frame, value: &Value, path: &Value) -> Result<Value> {
    python::text(path)?.split('.').try_fold(value.clone(), |value, part| {
        item(frame, &value, &part.parse::<usize>().map_or_else(|_| part.into(), Value::from))
    })
}

fn map(call: &mut Call) -> Result<Value> {
    let items = items(call.subject)?.into_iter();
    let Some((name, arguments)) = call.positional.split_first() else {
        let (path, fallback) = (call.required(0, "attribute")?, call.named("default"));
        let or_fallback = |found| fallback.clone().filter(|_| Missing::is(&found)).unwrap_or(found);
        return items.map(|it| attribute(call.frame, &it, &path).map(or_fallback)).collect();
    };
    let name = python::text(name)?;
    let mut arguments = [&[Value::UNDEFINED], arguments].concat();
    let named = call.named.args().filter_map(|name| Some((name, call.named(name)?)));
    let named = Vec::from_iter(named);
    arguments.extend((!named.is_empty()).then(|| Kwargs::from_iter(named).into()));
    let apply = |item| {
        arguments[0] = item;
        call.frame.spend(1)?;
        // `map('map', 'map', …)` recurses.
        stacker::maybe_grow(1 << 19, 1 << 21, || {
            calls::filter(call.state, call.frame, &name, &arguments)
        })
    };
    items.map(apply).collect()
}

fn select_by_attribute(call: &mut Call, wanted: bool) -> Result<Value> {
    let (path, test) = call.positional.split_first().ok_or_else(Fault::unsuitable)?;
    select(call, Some(path), test, wanted)
}

fn select(call: &mut Call, path: Option<&Value>, test: &[Value], wanted: bool) -> Result<Value> {
    let mut kept = Vec::new();
    for item in items(call.subject)? {
        call.frame.spend(1)?;
        let tested = path.map_or(Ok(item.clone()), |path| attribute(call.frame, &item, path))?;
        let verdict = match test.split_first() {
            Some((name, arguments)) => {
                let arguments = [&[tested], arguments].concat();
                calls::test(call.state, call.frame, &python::text(name)?, &arguments)?
            }
            None => tested,
        };
        kept.extend((defined(&verdict)?.is_true() == wanted).then_some(item));
    }
    Ok(kept.into())
}
