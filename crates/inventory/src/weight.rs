//! About how many bytes of memory each part of an inventory takes, with the allocator's share.
//! The limits count these, and so give the same verdict on every machine.

use crate::Value;

/// Besides its name, which is kept twice.
pub(crate) const HOST: usize = 680;
pub(crate) const GROUP: usize = 1000;
/// A host or a group being named as a member of a group.
pub(crate) const MEMBER: usize = 64;
/// An assignment, besides its name, its text and its value.
pub(crate) const VARIABLE: usize = 176;
/// An assignment being given to one more host or group.
pub(crate) const BINDING: usize = 32;
/// A value, besides its text and the values in it.
pub(crate) const VALUE: usize = 108;
/// What a mapping takes more than other values.
pub(crate) const MAPPING: usize = 200;

pub(crate) fn of(value: &Value) -> usize {
    VALUE
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(of).sum(),
            Value::Object(entries) => {
                let entry = |(key, value): (&String, _)| VALUE + key.len() + of(value);
                MAPPING + entries.iter().map(entry).sum::<usize>()
            }
            _ => 0,
        }
}
