//! An inventory's Jinja, rendered on demand as Ansible 2.9 renders it.
//!
//! minijinja parses and runs a template. Where its rules are not Ansible's, `template` rewrites
//! the compiled instructions to call `operators` and `calls`. Each variable is worked out in a
//! `Frame`, which notes what it reads, so that `memo` can serve the result to other hosts.

mod calls;
mod crypt;
mod error;
mod filters;
mod frame;
mod lookup;
mod magic;
mod memo;
mod namespace;
mod operators;
mod python;
mod renderer;
mod template;
mod value;
mod work;

pub use crate::error::Error;
pub use crate::renderer::{Facts, Renderer, has_template};

/// How long a chain of variables may be, each using the next.
pub const MAX_VARIABLE_DEPTH: usize = 64;

/// How long a chain of template files may be, each looking up the next.
pub const MAX_FILE_DEPTH: usize = 8;

/// How deep lists and mappings may nest in a value that a template makes.
pub const MAX_VALUE_DEPTH: usize = 128;

/// How many names, constants, operators and stretches of text one template may hold.
pub const MAX_TEMPLATE_TOKENS: usize = 4096;

/// The most work for one variable, with all that it uses. A step is about one operation, one item
/// of a list or 64 bytes of text.
pub const MAX_STEPS: usize = 5_000_000;

/// The most work for all the variables of all hosts that one [`Renderer`] renders.
pub const MAX_TOTAL_STEPS: usize = 12_000_000;

/// The largest value that a template may make, and the largest file that it may look up.
pub const MAX_VALUE_BYTES: usize = 16 << 20;
