//! One privileged shell per host, over OpenSSH or local; port forwards; facts; the lock.

mod connect;
mod error;
mod facts;
mod forward;
mod lock;
mod name;
mod script;
mod shell;
mod target;

pub use connect::Connection;
pub use error::{Error, Failure};
pub use facts::{Address, Facts, Os, Selinux};
pub use forward::{Stream, Tunnel};
pub use lock::Lock;
pub use name::HostName;
pub use script::{Output, Script, Word, Words, quote};
pub use target::{Privilege, Ssh, Target, Transport};
