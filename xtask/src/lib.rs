//! The project's chores, and the lab that the black-box tests install clusters in.

pub mod bench;
pub mod chaos;
mod command;
pub mod demo;
pub mod dist;
pub mod lab;
pub mod suite;

use std::path::Path;

/// The root of the checkout.
pub fn workspace() -> &'static Path {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest.parent().unwrap_or(manifest)
}
