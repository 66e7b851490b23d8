//! Variables and facts to a typed, validated [`Cluster`].
//!
//! Only this crate, and an addon for its own, spells a variable's name. It does no I/O to hosts.

mod cluster;
mod config;
mod finding;
mod layout;
pub mod ports;
mod release;
#[cfg(test)]
mod release_tests;
#[cfg(test)]
mod tests;
pub mod variables;

pub use cluster::{Cluster, Host, Survey};
pub use config::*;
pub use finding::{Finding, Severity};
pub use inventory::Location;
pub use layout::{Layout, PemFile, Purpose, pair_paths};
pub use release::*;
