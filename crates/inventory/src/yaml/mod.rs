//! YAML 1.1 as Ansible reads it, and JSON. Only `events` knows the parsing library.

mod document;
mod events;
mod groups;
mod node;
mod scalar;
mod variables;

pub(crate) use self::document::{is_json, parse};
pub(crate) use self::groups::read as read_inventory;
pub(crate) use self::node::{Entry, Node};
pub(crate) use self::variables::{bind, set_group_vars};
