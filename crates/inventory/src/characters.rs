//! Characters that editors and web pages slip into a file, and that pass for others.

use crate::{Error, Value};

/// A name that holds one is a different name, and never the one meant.
pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    check_encoding(name)?;
    find_lookalike(name).map_or(Ok(()), Err)
}

pub(crate) fn find_lookalike(text: &str) -> Option<Error> {
    text.chars().find_map(lookalike)
}

pub(crate) fn check_encoding(text: &str) -> Result<(), Error> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(Error::new("this line holds a byte that is not valid UTF-8")
            .help("save the file as UTF-8"));
    }
    Ok(())
}

/// A warning about a value that stayed the plain string `written`. Inside proper quotes a
/// lookalike is ordinary text; outside, it fails to quote or to separate.
pub(crate) fn suspect_value(written: &str, value: &Value) -> Option<Error> {
    (value == written).then(|| find_lookalike(written)).flatten()
}

fn lookalike(c: char) -> Option<Error> {
    let (what, help) = match c {
        '‘' | '’' | '‚' | '“' | '”' | '„' => ("a curly quote", "retype it as ' or \""),
        '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", "retype it as a plain space"),
        '\u{200b}' | '\u{2060}' | '\u{feff}' => ("an invisible character", "delete it"),
        _ if c.is_whitespace() && !c.is_ascii() => {
            ("an unusual space", "retype it as a plain space")
        }
        _ => return None,
    };
    let message = format!("{what} (U+{:04X}) is read as part of a name or value", u32::from(c));
    Some(Error::new(message).help(help))
}
