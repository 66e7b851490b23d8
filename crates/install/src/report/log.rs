//! The full log of a run: every event, command and API request.

use std::{fs::OpenOptions, io, os::unix::fs::OpenOptionsExt as _, path::Path, sync::Mutex};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

pub(super) fn start(path: &Path, verbose: bool) -> io::Result<()> {
    let file = OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
    // Only our own crates: a library may log a body that holds a secret.
    let commands =
        Targets::new().with_targets([("host", Level::DEBUG), ("resources", Level::DEBUG)]);
    let everything =
        commands.clone().with_targets([("install", Level::DEBUG), ("runner", Level::DEBUG)]);
    let to_file = fmt::layer()
        .with_target(false)
        .with_writer(Mutex::new(Redacting(file)))
        .with_filter(everything);
    let to_screen = verbose.then(|| {
        fmt::layer()
            .without_time()
            .with_target(false)
            .with_writer(|| Redacting(io::stderr()))
            .with_filter(commands)
    });
    tracing_subscriber::registry()
        .with(to_file)
        .with(to_screen)
        .try_init()
        .map_err(io::Error::other)
}

/// Each record comes in one write, so no secret is cut in two.
struct Redacting<W>(W);

impl<W: io::Write> io::Write for Redacting<W> {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(record);
        self.0.write_all(secret::scrub(&text).as_bytes()).map(|()| record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Logs `text` without its colours.
pub(super) fn text(text: &str) {
    tracing::info!("{}", console::strip_ansi_codes(text));
}
