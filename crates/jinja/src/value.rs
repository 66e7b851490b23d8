//! Values inside a template: the two kinds that minijinja lacks, their size, and JSON.

use std::fmt;
use std::sync::Arc;

use inventory::{Value as Json, Var};
use minijinja::Value;
use minijinja::value::{Object, ObjectRepr, ValueKind};

use crate::error::{Fault, Result};
use crate::namespace::Namespace;
use crate::{MAX_VALUE_BYTES, MAX_VALUE_DEPTH, magic, python};

/// Ansible's undefined value. It can be passed on, and raises its fault once it is used.
///
/// minijinja's own undefined value is left only for an inline `if` without `else`, which prints
/// as nothing.
#[derive(Debug)]
pub(crate) struct Missing(Fault);

impl Missing {
    pub fn value(fault: Fault) -> Value {
        Value::from_object(Self(fault))
    }

    pub fn is(value: &Value) -> bool {
        value.is_undefined() || value.downcast_object_ref::<Self>().is_some()
    }
}

impl Object for Missing {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }
}

/// A float that would not print as it was written, such as the release 3.10.
#[derive(Debug)]
pub(crate) struct Float {
    number: f64,
    text: String,
}

impl Float {
    pub fn written(var: &Var) -> Option<Value> {
        let number = var.value.as_f64().filter(|_| var.value.is_f64())?;
        let differs = var.text.parse() == Ok(number) && var.text != Value::from(number).to_string();
        differs.then(|| Value::from_object(Self { number, text: var.text.clone() }))
    }

    pub fn is(value: &Value) -> bool {
        value.downcast_object_ref::<Self>().is_some()
    }
}

impl Object for Float {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn is_true(self: &Arc<Self>) -> bool {
        self.number != 0.0
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub(crate) fn defined(value: &Value) -> Result<&Value> {
    value.downcast_object_ref().map_or(Ok(value), |Missing(fault)| Err(fault.clone()))
}

/// `value` as minijinja's operators know it.
pub(crate) fn plain(value: &Value) -> Result<Value> {
    let float = defined(value)?.downcast_object_ref::<Float>();
    Ok(float.map_or_else(|| value.clone(), |float| float.number.into()))
}

pub(crate) fn is_list(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

pub(crate) fn items(value: &Value) -> Result<Vec<Value>> {
    if value.is_none() {
        return Err(Fault::unsuitable());
    }
    Ok(defined(value)?.try_iter()?.checked().collect::<Result<_, _>>()?)
}

pub(crate) fn entries(value: &Value) -> Result<impl Iterator<Item = (Value, Value)> + use<>> {
    let mapping = defined(value)?.as_object().filter(|_| value.kind() == ValueKind::Map);
    mapping.and_then(|mapping| mapping.try_iter_pairs()).ok_or_else(Fault::unsuitable)
}

/// Whether a value may be, or hold, a [`Missing`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Holes {
    Allowed,
    Refused,
}

#[derive(Default)]
pub(crate) struct Size {
    pub items: usize,
    pub text: usize,
}

impl Size {
    pub fn bytes(&self) -> usize {
        self.text + 16 * self.items
    }

    /// The work of making or copying it.
    pub fn steps(&self) -> usize {
        1 + self.items + self.text / 64
    }

    fn add(&mut self, value: &Value, holes: Holes, depth: usize) -> Result<()> {
        self.items += 1;
        self.text += value.as_str().map_or(0, str::len);
        if self.bytes() > MAX_VALUE_BYTES {
            return Err(Fault::too_large());
        }
        if depth > MAX_VALUE_DEPTH {
            return Err(Fault::new(format!("it nests values more than {MAX_VALUE_DEPTH} deep")));
        }
        if depth > 0 && Namespace::is(value) {
            return Err(Fault::unsupported("a namespace inside another value"));
        }
        if holes == Holes::Refused {
            defined(value)?;
        }
        let mut add = |inner: Value| self.add(&inner, holes, depth + 1);
        if is_list(value) {
            value.try_iter()?.try_for_each(add)
        } else if value.kind() == ValueKind::Map && !magic::is_lazy(value) {
            entries(value)?.flat_map(<[Value; 2]>::from).try_for_each(&mut add)
        } else {
            Ok(())
        }
    }
}

/// Stops at the first limit, so a list that shares its parts exponentially is refused quickly.
pub(crate) fn size(value: &Value, holes: Holes) -> Result<Size> {
    let mut size = Size::default();
    size.add(value, holes, 0).map(|()| size)
}

/// Refuses text that would be too large once it is parsed into lists and mappings.
pub(crate) fn check_parsed_size(text: &str) -> Result<()> {
    let marks = text.bytes().filter(|byte| b",:[{(".contains(byte)).count();
    if marks > MAX_VALUE_BYTES / 32 { Err(Fault::too_large()) } else { Ok(()) }
}

pub(crate) fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => ().into(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => (number.as_i64().map(Value::from))
            .or_else(|| number.as_u64().map(Value::from))
            .unwrap_or_else(|| number.as_f64().into()),
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(from_json).collect(),
        Json::Object(entries) => Value::from_pairs(entries.iter().map(|(k, v)| (k, from_json(v)))),
    }
}

pub(crate) fn to_json(value: &Value) -> Result<Json> {
    let value = plain(value)?;
    Ok(match value.kind() {
        ValueKind::None | ValueKind::Undefined => Json::Null,
        ValueKind::Bool => value.is_true().into(),
        ValueKind::Number => Json::Number(value.to_string().parse().or(Err(Fault::unsuitable()))?),
        ValueKind::Seq | ValueKind::Iterable => {
            items(&value)?.iter().map(to_json).collect::<Result<_>>()?
        }
        ValueKind::Map => entries(&value)?
            .map(|(key, entry)| Ok((python::text(&key)?, to_json(&entry)?)))
            .collect::<Result<_>>()?,
        _ => python::text(&value)?.into(),
    })
}
