//! Standard output. A failed write does not stop a run, and is reported at the end.

use std::{
    io::{self, ErrorKind, Write as _},
    sync::OnceLock,
};

static FIRST_ERROR: OnceLock<io::Error> = OnceLock::new();

pub fn print(text: impl AsRef<str>) {
    print_verbatim(secret::scrub_distinctive(text.as_ref()));
}

/// Prints without hiding secrets, for output that the user has asked for.
pub fn print_verbatim(text: impl AsRef<str>) {
    let mut output = io::stdout().lock();
    if let Err(error) = output.write_all(text.as_ref().as_bytes()).and_then(|()| output.flush()) {
        FIRST_ERROR.get_or_init(|| error);
    }
}

/// The first write error. A closed pipe, as with `head`, does not count.
pub fn output_error() -> Option<&'static io::Error> {
    FIRST_ERROR.get().filter(|error| error.kind() != ErrorKind::BrokenPipe)
}
