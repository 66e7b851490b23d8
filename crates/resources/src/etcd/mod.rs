//! etcd's members and snapshots.

mod client;
mod membership;
mod snapshot;

pub use client::{Client, Member};
pub use membership::{Admitted, Expelled, Voter};
pub use snapshot::{Restored, Tool};

pub const DATA_DIR: &str = "/var/lib/etcd";
/// What a member makes when it first starts.
pub const MEMBER_DIR: &str = "/var/lib/etcd/member";
