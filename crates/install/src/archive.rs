//! Tar archives that only their owner reads, and that replace no file.

use std::{
    io::{self, Write},
    path::Path,
};

use jiff::Timestamp;
use tempfile::NamedTempFile;

/// A file beside `path`, to be given that name once it is whole.
pub fn draft(path: &Path) -> io::Result<NamedTempFile> {
    if path.symlink_metadata().is_ok() {
        return Err(io::Error::other("it exists already"));
    }
    NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))
}

pub struct Archive<W: Write>(tar::Builder<W>);

impl<W: Write> Archive<W> {
    pub fn new(writer: W) -> Self {
        Self(tar::Builder::new(writer))
    }

    pub fn add(&mut self, name: &str, content: &[u8]) -> io::Result<()> {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o600);
        header.set_mtime(Timestamp::now().as_second().unsigned_abs());
        self.0.append_data(&mut header, name, content)
    }

    pub fn finish(self) -> io::Result<W> {
        self.0.into_inner()
    }
}
