//! One privileged shell per host, over OpenSSH or local; port forwards; facts; the lock.

mod askpass;
mod connect;
mod diagnose;
mod error;
mod facts;
mod forward;
mod inspection;
mod lock;
mod logins;
mod name;
mod process;
mod script;
mod shell;
mod target;

pub use askpass::answer_ssh;
pub use connect::Connection;
pub use error::{Error, Failure};
pub use facts::{Address, Facts, Os, Selinux};
pub use forward::Tunnel;
pub use inspection::{Docker, Inspection, Listening, Lookup, Questions, Route, Space, Storage};
pub use lock::Lock;
pub use logins::{Logins, TooFewFiles, spare_files};
pub use name::HostName;
pub use script::{Output, Script, Word, Words, quote};
pub use target::{Privilege, Ssh, Sudo, Target, Transport};
