//! The inventory as it may be shown.

use std::collections::{HashMap, HashSet};

use inventory::{Inventory, Value, Var};
use secret::{HIDDEN, scrub_document};

use crate::variables::{Schema, structure};

/// Masks the values of an inventory's variables.
pub struct Masks<'a> {
    schema: &'a Schema,
    /// Each name that a template of a secret variable uses, directly or through others.
    feeding: HashSet<&'a str>,
    /// By the address of an assignment, which all the hosts of a group share.
    done: HashMap<*const Var, Value>,
}

impl<'a> Masks<'a> {
    pub fn new(schema: &'a Schema, inventory: &'a Inventory) -> Self {
        let (mut templates, mut pending) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for var in inventory.assignments().filter(|var| jinja::has_template(var)) {
            templates.entry(var.name.as_str()).or_default().push(var);
            pending.extend(schema.exposure(&var.name).map(|_| var));
        }
        let mut feeding = HashSet::new();
        while let Some(var) = pending.pop() {
            let in_braces = var.text.split('{').skip(1).filter_map(|it| it.split('}').next());
            for name in in_braces.flat_map(identifiers).filter(|name| feeding.insert(*name)) {
                pending.extend(templates.get(name).into_iter().flatten());
            }
        }
        Self { schema, feeding, done: HashMap::new() }
    }

    pub fn of(&mut self, var: &Var) -> Value {
        let masked = || match self.schema.exposure(&var.name) {
            _ if var.is_secret => HIDDEN.into(),
            Some(exposure) => {
                let masked = exposure.mask(var, &mut |_| ());
                without_logins(if masked == structure(var) { &var.value } else { &masked })
            }
            None if self.schema.about(&var.name).is_some() => without_logins(&var.value),
            None if self.feeding.contains(var.name.as_str()) => HIDDEN.into(),
            None => unknown(&var.name, &structure(var)),
        };
        self.done.entry(var).or_insert_with(masked).clone()
    }
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty())
}

fn without_logins(value: &Value) -> Value {
    match value {
        Value::String(text) if text.contains('@') || text.contains("PRIVATE KEY") => {
            scrub_document(text).into()
        }
        Value::Array(items) => items.iter().map(without_logins).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, it)| (name.clone(), without_logins(it))).collect()
        }
        other => other.clone(),
    }
}

/// A variable that nothing here reads has no type, so its name is all that there is to go by.
fn unknown(name: &str, value: &Value) -> Value {
    match value {
        Value::Bool(_) | Value::Null => value.clone(),
        _ if sounds_secret(name) => HIDDEN.into(),
        Value::Array(items) => items.iter().map(|item| unknown(name, item)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, it)| (name.clone(), unknown(name, it))).collect()
        }
        other => without_logins(other),
    }
}

pub(crate) fn sounds_secret(name: &str) -> bool {
    const SIGNS: [&str; 8] =
        ["pass", "pw", "secret", "token", "key", "credential", "auth", "vault"];
    let name = name.to_lowercase();
    SIGNS.iter().any(|sign| name.contains(sign))
}

impl Schema {
    /// Whether a line of an inventory, which may be malformed, is unfit to be quoted in an error.
    pub fn may_hold_secret(&self, line: &str) -> bool {
        let is_public = |name: &str| self.about(name).is_some() && self.exposure(name).is_none();
        let mut assigned = line.split_inclusive('=').filter_map(|it| it.strip_suffix('='));
        let yaml_key = line.split_once(": ").map(|(key, _)| key.trim());
        let is_assignment = line.contains('=') || yaml_key.is_some();
        identifiers(line).any(|name| self.exposure(name).is_some())
        || assigned.any(|before| !identifiers(before).last().is_some_and(is_public))
        || yaml_key.is_some_and(|key| !is_public(key))
        // It may continue a multi-line value, whose variable is not named on this line.
        || (!is_assignment && (line.contains(['\'', '"', '{', '}']) || line.starts_with([' ', '-'])))
        || (!is_assignment && sounds_secret(line))
        || scrub_document(line) != line
    }
}
