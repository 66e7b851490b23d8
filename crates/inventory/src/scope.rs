//! Variables, and the sets of them that a host, a group or the command line holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Location, Value};

/// One assignment.
#[derive(Clone, Debug)]
pub struct Var {
    pub name: String,
    pub value: Value,
    /// The value as written, so `3.10` for the float 3.1. It lacks the shell quoting of a host
    /// line, and a trailing comment that is no part of the value. A YAML or JSON string is
    /// without its quotes, and decrypted.
    pub text: String,
    /// Spans `name=value`, or `name: value`.
    pub location: Location,
    /// Marked `!unsafe`, or itself an inline vault: never to be rendered as Jinja. So is a list or
    /// a mapping in which only such values look like Jinja.
    pub is_literal: bool,
}

impl Var {
    pub(crate) fn new(name: &str, value: Value, text: &str, location: Location) -> Self {
        Self { name: name.to_owned(), value, text: text.to_owned(), location, is_literal: false }
    }
}

/// An interned variable name: a lookup hashes the name once, however many scopes it searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NameId(pub usize);

/// An assignment that the inventory has recorded. The hosts of a range share one.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub name: NameId,
    pub var: Arc<Var>,
}

/// The assignments in force at one level of precedence.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope(BTreeMap<NameId, Arc<Var>>);

impl Scope {
    pub fn get(&self, name: NameId) -> Option<&Var> {
        self.0.get(&name).map(Arc::as_ref)
    }

    pub fn vars(&self) -> impl Iterator<Item = &Var> {
        self.0.values().map(Arc::as_ref)
    }

    pub fn set(&mut self, binding: Binding) {
        self.0.insert(binding.name, binding.var);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn overwrite(&mut self, later: Scope) {
        self.0.extend(later.0);
    }

    /// Lays `later` over this scope. Two dictionaries of one name merge, one level deep, as
    /// Ansible 2.9.13 does for a host that is on several lines.
    pub fn merge(&mut self, later: &Scope) {
        for (name, new) in &later.0 {
            match (self.0.get_mut(name), &new.value) {
                (Some(old), Value::Object(entries)) if old.value.is_object() => {
                    let merged = Arc::make_mut(old);
                    merged.text.clone_from(&new.text);
                    merged.location.clone_from(&new.location);
                    merged.is_literal |= new.is_literal;
                    if let Value::Object(merged) = &mut merged.value {
                        merged.extend(entries.clone());
                    }
                }
                _ => {
                    self.0.insert(*name, Arc::clone(new));
                }
            }
        }
    }
}
