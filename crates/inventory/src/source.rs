//! Texts, and places in them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A file, a program's output, or one argument.
pub struct Source {
    /// The path as given, a program's command line, `-i` or `-e`.
    pub name: String,
    pub text: String,
    /// Decrypted, or printed by a program: a report must not show its lines.
    pub is_secret: bool,
    /// Decrypted: each of its values is a secret.
    pub is_vault: bool,
}

impl Source {
    /// The name of what was given on the command line.
    pub const ARGUMENT: &str = "-e";

    pub(crate) fn new(name: &str, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), is_secret: false, is_vault: false }
    }

    pub(crate) fn secret(name: &str, text: impl Into<String>) -> Self {
        Self { is_secret: true, ..Self::new(name, text) }
    }
}

/// Leaves out the text, which may hold passwords.
impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

/// A stretch of a [`Source`].
#[derive(Clone, Debug)]
pub struct Location {
    pub source: Arc<Source>,
    /// Counted from 1.
    pub line: usize,
    /// Bytes of `source.text`.
    pub span: Range<usize>,
}

impl Location {
    /// The text at this location.
    pub fn text(&self) -> &str {
        self.source.text.get(self.span.clone()).unwrap_or_default()
    }

    pub(crate) fn whole(source: Source) -> Self {
        Self { span: 0..source.text.len(), line: 1, source: Arc::new(source) }
    }

    /// Narrows to `range`, which counts from the start of this location.
    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let span = self.span.start + range.start..self.span.start + range.end;
        Self { span, ..self.clone() }
    }

    /// Widens to the end of `last`, less any blanks there.
    pub(crate) fn through(&self, last: &Self) -> Self {
        let mut wide =
            Self { span: self.span.start..last.span.end.max(self.span.end), ..self.clone() };
        wide.span.end = wide.span.start + wide.text().trim_end().len();
        wide
    }

    /// The lines that are not blank, without their margins. LF, CRLF and CR each end a line.
    pub(crate) fn lines(&self) -> impl Iterator<Item = Self> {
        // Joining files with `cat` leaves a byte order mark at the start of any line.
        let is_margin = |c: char| c.is_whitespace() || c == '\u{feff}';
        let (mut offset, mut line) = (0, self.line);
        self.text().split_inclusive(['\n', '\r']).filter_map(move |raw| {
            let start = offset + raw.len() - raw.trim_start_matches(is_margin).len();
            let content =
                Self { line, ..self.slice(start..start + raw.trim_matches(is_margin).len()) };
            offset += raw.len();
            if !(raw.ends_with('\r') && self.text()[offset..].starts_with('\n')) {
                line += 1;
            }
            (!content.span.is_empty()).then_some(content)
        })
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line)
    }
}

impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        self.span == other.span && self.source.name == other.source.name
    }
}

impl Eq for Location {}
