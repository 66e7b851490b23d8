//! The inventory's secrets: what came from a vault, and what a variable's type makes secret.

mod exposure;
mod masked;

use std::{cell::OnceCell, collections::HashSet};

pub(super) use exposure::Exposure;
use exposure::Part;
use inventory::{Inventory, Value, Var};
pub use masked::Masks;
pub(crate) use masked::sounds_secret;

use super::{NODE_GROUP, Schema, structure};

impl Schema {
    /// Registers every secret of the inventory for redaction, even overridden or invalid ones.
    pub fn register_secrets(&self, inventory: &Inventory) {
        let registrar = Registrar { schema: self, inventory, domains: OnceCell::new() };
        inventory.inline_vaults().for_each(|text| registrar.unless_public(text));
        for var in inventory.assignments() {
            if var.location.source.is_vault && !self.is_a_choice(var) {
                registrar.changed(&structure(var), &Value::Null);
            }
            registrar.by_type(var);
        }
    }

    /// Registers the secrets in arguments for ssh that do not come from the inventory.
    pub fn register_ssh_arguments(words: &[String]) {
        let text = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        exposure::ssh_arguments(&text.into(), &mut |part| {
            if let Part::Passed(text) = part {
                secret::register(text);
            }
        });
    }

    /// Registers the secrets in the result of rendering the template `written`.
    pub(super) fn register_rendered(&self, inventory: &Inventory, written: &Var, rendered: &Var) {
        // This runs for each host, so the hosts' domains are not listed again.
        let registrar = Registrar { schema: self, inventory, domains: HashSet::new().into() };
        if rendered.is_secret && !self.is_a_choice(rendered) {
            registrar.changed(&structure(rendered), &structure(written));
        }
        registrar.by_type(rendered);
    }

    /// Whether the value is a well-known one, such as `origin`. Hiding it would garble paths.
    fn is_a_choice(&self, var: &Var) -> bool {
        self.about(&var.name).is_some_and(|about| {
            ["boolean", "number", "choice", "version"].contains(&about.kind)
                || (about.name() == NODE_GROUP.about.name() && var.text.starts_with("node-config-"))
        })
    }
}

/// Registers what a file that was a vault holds, but for the words that say what it is.
pub(crate) fn register_decrypted(value: &Value) {
    match value {
        Value::Array(items) => items.iter().for_each(register_decrypted),
        Value::Object(fields) => {
            let is_public = |name: &str| {
                exposure::is_type_field(name) || ["metadata", "name", "type"].contains(&name)
            };
            fields.iter().filter(|it| !is_public(it.0)).for_each(|it| register_decrypted(it.1));
        }
        Value::String(text) if !secret::is_plain(text) => secret::register(text),
        _ => {}
    }
}

struct Registrar<'a> {
    schema: &'a Schema,
    inventory: &'a Inventory,
    domains: OnceCell<HashSet<&'a str>>,
}

impl Registrar<'_> {
    /// Registers all of `value` that `before` does not have in the same place.
    fn changed(&self, value: &Value, before: &Value) {
        match value {
            _ if value == before => {}
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| self.changed(item, &before[at]));
            }
            Value::Object(fields) => {
                let own = fields.iter().filter(|(name, _)| !exposure::is_type_field(name));
                own.for_each(|(name, inner)| self.changed(inner, &before[name]));
            }
            Value::String(text) => self.unless_public(text),
            other => self.unless_public(&other.to_string()),
        }
    }

    fn by_type(&self, var: &Var) {
        if var.text.contains('@') {
            let in_urls = var.text.split(['"', '\'']).flat_map(secret::url_passwords);
            in_urls.filter(|password| !password.contains("{{")).for_each(secret::register);
        }
        let Some(exposure) = self.schema.exposure(&var.name) else { return };
        exposure.mask(var, &mut |part| match part {
            Part::Password(text) => secret::register(text),
            Part::Passed(text) => self.unless_public(text),
            Part::Variable(name) => secret::register_variable(name),
        });
    }

    /// The hosts' names are in all output, and so are no secret.
    fn unless_public(&self, text: &str) {
        let domains = || {
            let names = self.inventory.hosts().iter().map(|host| host.name.as_str());
            names.flat_map(|name| name.match_indices('.').map(|(at, _)| &name[at + 1..])).collect()
        };
        let is_public = secret::is_plain(text)
            || self.inventory.host(text).is_some()
            || self.domains.get_or_init(domains).contains(text);
        if !is_public {
            secret::register(text);
        }
    }
}
