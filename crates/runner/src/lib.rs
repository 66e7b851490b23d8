//! The one way in which an operation is shown or performed: lock, read, check, ask, record, run.
//! Only this crate opens connections, and so only it can change a host.

mod archive;
pub mod backup;
mod health_check;
mod input;
pub mod journal;
mod leaver;
pub mod offline;
mod patch;
mod prepared;
mod report;
mod requirements;
mod resume;
mod review;
mod run;
mod session;
pub mod unfinished;

pub use archive::Archive;
pub use input::Input;
pub use prepared::Prepared;
pub use report::{Report, plural};
pub use review::SavedPlan;
pub use run::Runner;
pub use session::{Access, Session};
