//! What the black-box tests share. Everything here panics, with the evidence, when it fails.

pub mod chaos;
mod cluster;
pub mod day_two;
mod developer;
mod files;
pub mod ha;
mod images;
mod installer;
mod lab;
mod local;
pub mod nodes;
mod poll;
pub mod renewal;
pub mod rotate;
mod run;
pub mod secrecy;
mod starts;
mod story;
pub mod upgrade;
pub mod verify;
mod visitor;
mod writer;

pub use cluster::Cluster;
pub use developer::Developer;
pub use files::{assert_no_secret, files_under};
pub use images::PushedImage;
pub use installer::{Installer, Running, binary};
pub use lab::{TestLab, release};
pub use local::LocalInstaller;
pub use poll::{eventually, retry};
pub use run::{Change, Run};
pub use starts::Starts;
pub use story::Story;
pub use visitor::Visitor;
pub use writer::Writer;
pub use xtask::lab::{Flavour, Kubernetes, Lab, Options, Topology};
