//! Inventories as Ansible 2.9 reads them: hosts, groups and variables, each value with its file,
//! line and source text. Jinja is left unrendered. Knows nothing of OpenShift.
//!
//! Each format is a reader that feeds one `Builder`, which settles group depth and yields an
//! [`Inventory`].

mod budget;
mod builder;
mod characters;
mod dynamic;
mod error;
mod escape;
mod extra_vars;
mod faults;
mod file;
mod folder;
mod format;
mod hierarchy;
mod ini;
mod inventory;
mod load;
mod mention;
mod pattern;
mod program;
mod scope;
mod source;
mod vars_folders;
mod vault;
mod yaml;

use std::time::Duration;

pub use serde_json::Value;

pub use crate::error::Error;
pub use crate::ini::literal::python_literal;
pub use crate::inventory::{Host, Inventory};
pub use crate::scope::Var;
pub use crate::source::{Location, Source};
pub use crate::vault::Vault;

/// The largest file or program output, and the most text that an inventory's ranges may stand for.
pub const MAX_FILE_BYTES: usize = 16 << 20;

/// The most text that an inventory's files and programs may hold, all together.
pub const MAX_TOTAL_BYTES: usize = 256 << 20;

/// How many entries the folders of one inventory may hold, all together.
pub const MAX_FOLDER_ENTRIES: usize = 200_000;

/// How deep folders may nest in an inventory directory or a folder of variables.
pub const MAX_FOLDER_DEPTH: usize = 32;

/// How deep lists, tuples and dictionaries may nest in an INI value.
pub const MAX_LITERAL_DEPTH: usize = 64;

/// How deep a YAML or JSON document may nest, with its aliases expanded.
pub const MAX_YAML_DEPTH: usize = 128;

/// How much data the YAML aliases of one inventory may stand for, all together.
pub const MAX_ALIAS_BYTES: usize = 128 << 20;

/// How many host names the ranges of one inventory may expand to, all together.
pub const MAX_RANGE_HOSTS: usize = 100_000;

/// How many errors, and how many warnings, one reading reports.
pub const MAX_FAULTS: usize = 1000;

/// How long one run of an inventory program or a password program may take.
pub const MAX_PROGRAM_TIME: Duration = Duration::from_secs(300);
pub use file::{expand_home, read_named};
