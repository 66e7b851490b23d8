//! Splits a host line as Python's `shlex` does. The `shlex` crate follows the shell, where `#`
//! inside a word starts no comment and `\$` loses its backslash, and it reports no positions.

use std::str::Chars;
use std::{iter, mem};

use crate::{Error, Location};

pub(super) struct Word {
    /// Without its quotes and escapes.
    pub text: String,
    pub location: Location,
    /// A `#` follows with no blank between, and took the rest of the line as a comment.
    pub cut_short: bool,
}

const BLANKS: [char; 2] = [' ', '\t'];

/// An error is the last item.
pub(super) fn split(line: &Location) -> impl Iterator<Item = Result<Word, Error>> {
    let offset = |rest: &str| line.text().len() - rest.len();
    let mut rest = line.text();
    iter::from_fn(move || {
        let input =
            Some(mem::take(&mut rest)).filter(|it| !it.is_empty() && !it.starts_with('#'))?;
        let start = offset(input);
        let word = word(input).map_err(|error| error.at(&line.slice(start..offset(""))));
        Some(word.map(|(text, after)| {
            rest = after.trim_start_matches(BLANKS);
            let location = line.slice(start..offset(after));
            Word { text, location, cut_short: after.starts_with('#') }
        }))
    })
}

/// The word at the start of `input`, and what follows it.
fn word(input: &str) -> Result<(String, &str), Error> {
    let mut text = String::new();
    let mut chars = input.chars();
    loop {
        let rest = chars.as_str();
        match chars.next() {
            None | Some(' ' | '\t' | '#') => return Ok((text, rest)),
            Some(quote @ ('"' | '\'')) => quoted(&mut chars, quote, &mut text)?,
            Some('\\') => text.push(chars.next().ok_or_else(|| {
                Error::new("this line ends in a backslash")
                    .help("keep a host and its variables on one line")
            })?),
            Some(c) => text.push(c),
        }
    }
}

fn quoted(chars: &mut Chars, quote: char, text: &mut String) -> Result<(), Error> {
    while let Some(c) = chars.next() {
        match c {
            _ if c == quote => return Ok(()),
            '\\' if quote == '"' && chars.as_str().starts_with(['"', '\\']) => {
                text.extend(chars.next())
            }
            _ => text.push(c),
        }
    }
    let help = if text.contains(['‘', '’', '“', '”']) {
        "a curly quote does not close it: retype that as ' or \""
    } else {
        "close it on the same line"
    };
    Err(Error::new(format!("a {quote} quote is never closed")).help(help))
}
