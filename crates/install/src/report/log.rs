//! The full log of a run: every event, command and API request.

use std::{fs::OpenOptions, io, os::unix::fs::OpenOptionsExt as _, path::Path, sync::Mutex};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

pub(super) fn start(path: &Path, verbose: bool) -> io::Result<()> {
    let file = OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
    // Only our own crates: a library may log a body that holds a secret.
    let commands =
        Targets::new().with_targets([("host", Level::DEBUG), ("resources", Level::DEBUG)]);
    let everything = commands.clone().with_target("install", Level::DEBUG);
    let to_file =
        fmt::layer().with_target(false).with_writer(Mutex::new(file)).with_filter(everything);
    let to_screen = verbose.then(|| {
        fmt::layer().without_time().with_target(false).with_writer(io::stderr).with_filter(commands)
    });
    tracing_subscriber::registry()
        .with(to_file)
        .with(to_screen)
        .try_init()
        .map_err(io::Error::other)
}

/// Without its colours.
pub(super) fn text(text: &str) {
    tracing::info!("{}", console::strip_ansi_codes(text));
}
