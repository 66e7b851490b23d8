//! Inventories as Ansible 2.9 reads them: hosts, groups and variables, each value with its file,
//! line and source text. Jinja is left unrendered. Knows nothing of OpenShift.
//!
//! Each format is a reader that feeds one `Builder`, which settles group depth and yields an
//! [`Inventory`].

mod budget;
mod builder;
mod characters;
mod config_file;
mod dynamic;
mod error;
mod escape;
mod extra_vars;
mod faults;
mod file;
mod folder;
mod format;
mod hierarchy;
mod inheritance;
mod ini;
mod inventory;
mod load;
mod lookups;
mod mention;
mod merging;
mod pattern;
mod program;
mod scope;
pub mod settings;
mod source;
mod vars_folders;
mod vault;
mod weight;
mod yaml;

use std::time::Duration;

pub use serde_json::Value;

pub use crate::config_file::{ConfigFile, Dialect};
pub use crate::error::Error;
pub use crate::ini::literal::python_literal;
pub use crate::inventory::{Host, Inventory};
pub use crate::load::Conventions;
pub use crate::lookups::Lookups;
pub use crate::merging::HashBehaviour;
pub use crate::program::output_of;
pub use crate::scope::Var;
pub use crate::source::{Location, Source};
pub use crate::vault::{Vault, VaultId};

/// The largest file or program output.
pub const MAX_FILE_BYTES: usize = 16 << 20;

/// The most text that an inventory's files and programs may hold, all together.
pub const MAX_TOTAL_BYTES: usize = 64 << 20;

/// How many entries the folders of one inventory may hold, all together.
pub const MAX_FOLDER_ENTRIES: usize = 200_000;

/// How deep folders may nest in an inventory directory or a folder of variables.
pub const MAX_FOLDER_DEPTH: usize = 32;

/// How deep lists, tuples and dictionaries may nest in an INI value.
pub const MAX_LITERAL_DEPTH: usize = 64;

/// How deep a YAML or JSON document may nest, with its aliases expanded.
pub const MAX_YAML_DEPTH: usize = 128;

/// How much data the YAML aliases of one inventory may stand for, all together.
pub const MAX_ALIAS_BYTES: usize = 512 << 20;

/// How many hosts one inventory may name.
pub const MAX_HOSTS: usize = 100_000;

/// How many different names its variables may have.
pub const MAX_VARIABLE_NAMES: usize = 50_000;

/// How many of its values may be encrypted one by one.
pub const MAX_VAULTS: usize = 10_000;

/// The most memory that its text, hosts, groups and values may take, with ranges and aliases
/// expanded.
pub const MAX_HELD_BYTES: usize = 256 << 20;

/// How many times a host or a group may be in a group, directly or through others.
pub const MAX_MEMBERSHIPS: usize = 2_000_000;

/// The most memory that the variables of all hosts would take, if each host had its own copy.
pub const MAX_EXPANDED_BYTES: usize = 2 << 30;

/// How many errors, and how many warnings, one reading reports.
pub const MAX_FAULTS: usize = 1000;

/// How long one run of an inventory program or a password program may take.
pub const MAX_PROGRAM_TIME: Duration = Duration::from_secs(300);
pub use file::{expand_home, read_named};
