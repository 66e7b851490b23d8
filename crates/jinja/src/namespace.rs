//! Jinja's `namespace`: the one value that a template can change, as from inside a loop.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use minijinja::Value;
use minijinja::value::{Object, ObjectRepr};

use crate::error::{Fault, Result};
use crate::frame::Frame;
use crate::memo::lock;
use crate::value::{self, Holes};

/// It is never inside another value, whose size and depth could then grow unmeasured.
#[derive(Debug, Default)]
pub(crate) struct Namespace(Mutex<HashMap<Value, Value>>);

impl Namespace {
    pub fn of(mapping: &Value) -> Result<Value> {
        value::size(mapping, Holes::Allowed)?;
        Ok(Value::from_object(Self(Mutex::new(value::entries(mapping)?.collect()))))
    }

    pub fn is(value: &Value) -> bool {
        value.downcast_object_ref::<Self>().is_some()
    }

    /// `{% set target.name = value %}`
    pub fn assign(frame: &Frame, target: &Value, name: &Value, value: &Value) -> Result<Value> {
        let Some(Self(entries)) = value::defined(target)?.downcast_object_ref() else {
            return Err(Fault::new("set can change only a namespace's attributes"));
        };
        frame.measure(&vec![value.clone()].into(), Holes::Allowed)?;
        lock(entries).insert(name.clone(), value.clone());
        Ok(().into())
    }
}

impl Object for Namespace {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        lock(&self.0).get(key).cloned()
    }

    fn render(self: &Arc<Self>, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("<Namespace>")
    }
}
