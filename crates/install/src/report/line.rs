//! One line of a source, for miette to draw. Given the whole source, it would read all that comes
//! before the line, for each of a thousand findings.

use std::ops::Range;

use inventory::Location;
use miette::{MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};

/// A longer line would fill the screen.
const LONGEST: usize = 300;

pub(super) struct Line {
    name: String,
    number: usize,
    pub(super) text: String,
    /// The location, within `text`.
    pub(super) span: Range<usize>,
}

impl Line {
    /// The line on which `at` starts, unless it is too long.
    pub(super) fn of(at: &Location) -> Option<Self> {
        fn to_line_end<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
            bytes.take(LONGEST + 1).take_while(|byte| !b"\r\n".contains(byte)).count()
        }
        let (before, after) = at.source.text.as_bytes().split_at_checked(at.span.start)?;
        let (margin, rest) = (to_line_end(before.iter().rev()), to_line_end(after.iter()));
        let text = at.source.text.get(at.span.start - margin..at.span.start + rest)?;
        (text.len() <= LONGEST).then(|| Self {
            name: at.source.name.clone(),
            number: at.line,
            text: text.to_owned(),
            span: margin..margin + at.span.len().min(rest),
        })
    }
}

impl SourceCode for Line {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        lines_before: usize,
        lines_after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let read = self.text.read_span(span, lines_before, lines_after)?;
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            read.data(),
            *read.span(),
            self.number.saturating_sub(1),
            read.column(),
            read.line_count(),
        )))
    }
}
