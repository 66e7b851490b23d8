//! Variables, and the sets of them that a host, a group or the command line holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{HashBehaviour, Location, Value, weight};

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
    /// All or part of the value comes from a vault, or from a template that read one.
    pub is_secret: bool,
}

impl Var {
    pub(crate) fn new(name: &str, value: Value, text: &str, location: Location) -> Self {
        let (name, text, is_secret) = (name.to_owned(), text.to_owned(), location.source.is_vault);
        Self { name, value, text, location, is_literal: false, is_secret }
    }

    /// Of its name and its value.
    pub(crate) fn weight(&self) -> usize {
        self.name.len() + weight::of(&self.value)
    }
}

/// An interned variable name: a lookup hashes the name once, however many scopes it searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NameId(pub usize);

/// An assignment that the inventory has recorded. The hosts of a range share one.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub name: NameId,
    pub var: Arc<Var>,
    /// That of `var`, worked out once.
    pub weight: usize,
}

/// The assignments in force at one level of precedence.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    vars: BTreeMap<NameId, Arc<Var>>,
    /// Of all that was assigned here, overridden or not.
    weight: usize,
}

impl Scope {
    pub fn get(&self, name: NameId) -> Option<&Var> {
        self.vars.get(&name).map(Arc::as_ref)
    }

    pub fn vars(&self) -> impl Iterator<Item = &Var> {
        self.vars.values().map(Arc::as_ref)
    }

    pub fn entries(&self) -> impl Iterator<Item = (NameId, &Var)> {
        self.vars.iter().map(|(name, var)| (*name, var.as_ref()))
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn set(&mut self, binding: Binding) {
        self.weight += binding.weight;
        self.vars.insert(binding.name, binding.var);
    }

    /// Adds a variable whose weight is counted elsewhere.
    pub fn share(&mut self, name: NameId, var: &Arc<Var>) {
        self.vars.insert(name, Arc::clone(var));
    }

    pub fn is_empty(&self) -> bool {
        self.vars.is_empty()
    }

    /// Lays `later` over this scope.
    pub fn overlay(&mut self, later: Scope, behaviour: HashBehaviour) {
        match behaviour {
            HashBehaviour::Merge => self.merge(later, behaviour),
            HashBehaviour::Replace => {
                self.weight += later.weight;
                self.vars.extend(later.vars);
            }
        }
    }

    /// The most that [`Self::merge`] copies for `binding`.
    pub fn copies_to_merge(&self, binding: &Binding) -> usize {
        let old = self.vars.get(&binding.name);
        match old.filter(|old| old.value.is_object() && binding.var.value.is_object()) {
            Some(old) => {
                let shared = if Arc::strong_count(old) > 1 { old.weight() } else { 0 };
                weight::VARIABLE + shared + binding.weight + binding.var.text.len()
            }
            None => 0,
        }
    }

    /// Lays `later` over this scope. Two dictionaries of one name merge at least one level deep,
    /// as Ansible 2.9.13 does for a host that is on several lines.
    pub fn merge(&mut self, later: Scope, nested: HashBehaviour) {
        if self.is_empty() {
            *self = later;
            return;
        }
        self.weight += later.weight;
        for (name, new) in later.vars {
            match self.vars.get_mut(&name) {
                Some(old) if old.value.is_object() && new.value.is_object() => {
                    Arc::make_mut(old).absorb(&new, nested);
                }
                _ => drop(self.vars.insert(name, new)),
            }
        }
    }
}

impl FromIterator<Binding> for Scope {
    fn from_iter<I: IntoIterator<Item = Binding>>(bindings: I) -> Self {
        let mut scope = Self::default();
        bindings.into_iter().for_each(|binding| scope.set(binding));
        scope
    }
}
