//! `hash_behaviour`: what becomes of a dictionary that is assigned over another.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;

use serde_json::Map;

use crate::budget::Budget;
use crate::scope::{NameId, Scope};
use crate::{Error, Inventory, Value, Var, weight};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HashBehaviour {
    #[default]
    Replace,
    /// Key by key, at every depth. Lists are still replaced.
    Merge,
}

impl Var {
    /// Lays the dictionary `later` over this one. What each key holds is merged or replaced.
    pub(crate) fn absorb(&mut self, later: &Var, nested: HashBehaviour) {
        self.text.clone_from(&later.text);
        self.location.clone_from(&later.location);
        self.is_secret |= later.is_secret;
        // One flag covers the sum, so a part that is not to be rendered is made to render as itself.
        let mut value = Cow::Borrowed(&later.value);
        match (self.is_literal, later.is_literal) {
            (true, false) => escape(&mut self.value),
            (false, true) => escape(value.to_mut()),
            _ => {}
        }
        self.is_literal &= later.is_literal;
        if let (Value::Object(own), Value::Object(later)) = (&mut self.value, &*value) {
            absorb(own, later, nested);
        }
    }
}

fn escape(value: &mut Value) {
    match value {
        Value::String(text) if ["{{", "{%", "{#"].iter().any(|mark| text.contains(mark)) => {
            *text = text.replace('{', "{{ '{' }}");
        }
        Value::Array(items) => items.iter_mut().for_each(escape),
        Value::Object(entries) => entries.values_mut().for_each(escape),
        _ => {}
    }
}

/// The recursion is bounded by the limits on nesting, which every reader holds.
fn absorb(own: &mut Map<String, Value>, later: &Map<String, Value>, nested: HashBehaviour) {
    for (key, value) in later {
        match (own.get_mut(key), value, nested) {
            (Some(Value::Object(own)), Value::Object(later), HashBehaviour::Merge) => {
                absorb(own, later, nested);
            }
            _ => drop(own.insert(key.clone(), value.clone())),
        }
    }
}

/// Gives each host the dictionaries that its groups, its own variables and `-e` add up to.
pub(crate) fn merge_levels(inventory: &mut Inventory, budget: &mut Budget) -> Result<(), Error> {
    // Hosts with the same assignments share the sum, and so draw one finding about it.
    let mut sums: HashMap<Vec<*const Var>, Arc<Var>> = HashMap::new();
    let mut merged = Vec::new();
    for host in &inventory.hosts {
        let mut assigned: HashMap<NameId, Vec<&Var>> = HashMap::new();
        for (name, var) in inventory.scopes(host).flat_map(Scope::entries) {
            assigned.entry(name).or_default().push(var);
        }
        let mut scope = Scope::default();
        for (name, vars) in assigned {
            // Any other kind of value hides all that it outranks.
            let parts = Vec::from_iter(vars.into_iter().take_while(|var| var.value.is_object()));
            let [later @ .., lowest] = &parts[..] else { continue };
            let Some(highest) = later.first() else { continue };
            let mut bytes = weight::BINDING;
            let sum = sums.entry(parts.iter().map(|var| ptr::from_ref(*var)).collect());
            let sum = sum.or_insert_with(|| {
                let mut sum = Var::clone(lowest);
                later.iter().rev().for_each(|var| sum.absorb(var, HashBehaviour::Merge));
                bytes += weight::VARIABLE + sum.text.len() + sum.weight();
                Arc::new(sum)
            });
            scope.share(name, sum);
            budget.hold(bytes).map_err(|error| error.at(&highest.location))?;
        }
        merged.push(scope);
    }
    inventory.hosts.iter_mut().zip(merged).for_each(|(host, scope)| host.merged = scope);
    Ok(())
}
