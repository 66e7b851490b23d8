//! etcd's members and snapshots.

mod agreement;
mod backups;
mod client;
mod founded;
mod history;
mod membership;
mod snapshot;

pub use agreement::{OneCluster, OneHistory};
pub use backups::{BACKUP_FORMAT, BACKUPS, LocalBackup, Occasion, newest_backup};
pub use client::{Client, Member, View};
pub use founded::Founded;
pub use history::Defragmented;
pub use membership::{MemberAdded, MemberPromoted, MemberRemoved};
pub use snapshot::{Restored, Tool, fetch};

pub const DATA_DIR: &str = "/var/lib/etcd";
/// A member's data. A start that fails may leave an empty database in it.
pub const MEMBER_DIR: &str = "/var/lib/etcd/member";
/// A member's write-ahead log. Without it, etcd starts as a new member.
pub const WAL_DIR: &str = "/var/lib/etcd/member/wal";
