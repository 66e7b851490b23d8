//! Resources and conditions on a host's operating system.

mod booleans;
mod certified;
mod chore;
mod command;
mod document;
mod file;
mod firewalld;
mod footprint;
mod holds;
mod image;
mod inputs;
mod offers;
mod packages;
mod path;
mod provided;
mod read;
mod registry;
mod runtime;
mod service;
mod state;
mod static_pod;
mod syntax;
mod sysctl;
mod unit;

pub use booleans::Booleans;
pub use certified::{RecertifiedFiles, Search, certified_files};
pub use chore::Chore;
pub use command::Command;
pub(crate) use command::Test;
pub use document::Document;
pub use file::File;
pub use firewalld::{Firewalld, Port, Protocol};
pub use footprint::{Footprint, SystemPods};
pub use holds::{Holds, Process};
pub use image::Image;
pub(crate) use image::Images;
pub(crate) use inputs::{Starts, Unchanged};
pub use offers::{Cache, Lack};
pub use packages::{InstalledVersions, Package, Packages};
pub use path::{Directory, Link};
pub use provided::Provided;
pub use read::Entry;
pub(crate) use read::Files;
pub use registry::{Offer, Request};
pub use runtime::Runtime;
pub use service::{Masked, Service};
pub use state::{STATE_DIR, StateFile, claim};
pub use static_pod::StaticPod;
pub use syntax::environment;
pub use sysctl::Sysctl;
pub(crate) use unit::{Unit, Units};

/// The shell functions of `files.bash`.
const FILES: &str = include_str!("files.bash");
