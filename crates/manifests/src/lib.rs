//! Builders of pods, API objects, RBAC and units, and the quoting of each file format.

// No I/O and no clock.
#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]

pub mod formats;
pub mod logins;
pub mod objects;
pub mod pod;
pub mod rbac;
pub mod selinux;
pub mod unit;

pub use unit::Unit;
