//! The limit on the settings that each host has its own copy of, such as its repositories.

use std::{cell::Cell, collections::HashMap, ptr};

use inventory::{Inventory, Location, Value};

use super::About;
use crate::Finding;

const MAX_COPIED_BYTES: usize = 256 << 20;

/// What an item of a list takes, besides its text.
const ITEM_BYTES: usize = 48;

#[derive(Default)]
pub(crate) struct Copies(Cell<usize>);

impl Copies {
    /// Counts a variable for every host at once, so that no memory is spent before a refusal.
    pub(super) fn of_all_hosts(&self, inventory: &Inventory, about: &About) -> Option<Finding> {
        if !about.names.iter().any(|name| inventory.assigns(name)) {
            return None;
        }
        let mut sizes = HashMap::new();
        let mut vars =
            inventory.hosts().iter().filter_map(|it| inventory.first_of(it, about.names));
        vars.find_map(|var| {
            let bytes = *sizes.entry(ptr::from_ref(var)).or_insert_with(|| size(&var.value));
            self.add(bytes, &var.name, &var.location)
        })
    }

    /// Counts a value that is known only as each host is read. It counts double, since its memory
    /// is already allocated when the limit is hit.
    pub(super) fn of_one_host(&self, bytes: usize, name: &str, at: &Location) -> Option<Finding> {
        self.add(2 * bytes, name, at)
    }

    fn add(&self, bytes: usize, name: &str, location: &Location) -> Option<Finding> {
        self.0.set(self.0.get().saturating_add(bytes));
        (self.0.get() > MAX_COPIED_BYTES).then(|| {
            let message = format!(
                "with {name}, the settings of all hosts together take more than {} MiB",
                MAX_COPIED_BYTES >> 20
            );
            let help = "shorten it, or give it only to the hosts that need it";
            Finding::error(Finding::LIMIT, message).help(help).at(location)
        })
    }
}

/// About the memory that a value takes once it is read. Text may be split into a list.
pub(crate) fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => {
            let separators = text.bytes().filter(|it| *it == b',' || it.is_ascii_whitespace());
            text.len() + ITEM_BYTES * separators.count()
        }
        Value::Array(items) => items.iter().map(|item| ITEM_BYTES + size(item)).sum(),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| 2 * ITEM_BYTES + name.len() + size(value)).sum()
        }
        _ => 0,
    }
}
