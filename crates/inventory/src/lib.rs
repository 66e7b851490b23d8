//! Inventories as Ansible 2.9 reads them: hosts, groups and variables, each value with its file,
//! line and source text. Jinja is left unrendered. Knows nothing of OpenShift.
//!
//! Each format is a reader that feeds one `Builder`, which settles group depth and yields an
//! [`Inventory`]. A source that has no reader is refused by name.

mod builder;
mod error;
mod escape;
mod extra_vars;
mod hierarchy;
mod ini;
mod inventory;
mod load;
mod pattern;
mod scope;
mod source;

pub use serde_json::Value;

pub use crate::error::Error;
pub use crate::ini::literal::python_literal;
pub use crate::inventory::{Host, Inventory};
pub use crate::scope::Var;
pub use crate::source::{Location, Source};

/// The largest inventory file, and the most text that an inventory's ranges may stand for.
pub const MAX_FILE_BYTES: usize = 16 << 20;

/// How deep lists, tuples and dictionaries may nest in an INI value.
pub const MAX_LITERAL_DEPTH: usize = 64;

/// How many host names the ranges of one inventory may expand to, all together.
pub const MAX_RANGE_HOSTS: usize = 100_000;
