//! Variables and facts to a typed, validated [`Cluster`].
//!
//! This is the only crate that spells a variable's name, and it does no I/O to hosts.

mod cluster;
mod config;
mod finding;
mod release;
pub mod variables;

pub use cluster::{Cluster, Host, Survey};
pub use config::*;
pub use finding::{Finding, Severity};
pub use release::*;

#[cfg(test)]
mod release_tests;
#[cfg(test)]
mod tests;
