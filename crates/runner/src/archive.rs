//! Tar archives whose files only their owner reads.

use std::io::{self, Write};

use jiff::Timestamp;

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
