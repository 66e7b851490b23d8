//! The arguments of `-e`: `name=value` pairs, whose values are always strings, or a JSON object.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::value::RawValue;

use crate::builder::Builder;
use crate::escape::unescape;
use crate::{Error, Location, Source, Value, Var};

pub(crate) fn read(builder: &mut Builder, argument: &str) -> Result<(), Error> {
    let argument = Location::whole(Source { name: "-e".into(), text: argument.into() });
    let vars = match argument.text().trim_start().chars().next() {
        Some('@') => Err(Error::new("-e @FILE is not supported")
            .help("pass the variables as -e name=value or -e '{\"name\": \"value\"}'")),
        Some('{' | '[') => object(&argument),
        _ => pairs(&argument),
    };
    for var in vars.map_err(|error| error.at(&argument))? {
        builder.set_extra_var(var);
    }
    Ok(())
}

fn object(argument: &Location) -> Result<Vec<Var>, Error> {
    // The parser's own message may quote a value.
    let invalid = |_| {
        Error::new("this -e is not a valid JSON object")
            .help("put names and strings in double quotes; YAML is not supported here")
    };
    let json = argument.text();
    let members: HashMap<String, &RawValue> = serde_json::from_str(json).map_err(invalid)?;
    let mut members = Vec::from_iter(members.into_iter().map(|(name, raw)| (name, raw.get())));
    members.sort_by_key(|(_, raw)| raw.as_ptr());

    let mut vars = Vec::new();
    let mut end = 0;
    for (name, raw) in members {
        let start = end + json[end..].find('"').unwrap_or_default();
        end = raw.as_ptr().addr() - json.as_ptr().addr() + raw.len();
        let value: Value = serde_json::from_str(raw).map_err(invalid)?;
        let text = value.as_str().unwrap_or(raw).to_owned();
        vars.push(Var::new(&name, value, &text, argument.slice(start..end)));
    }
    Ok(vars)
}

fn pairs(argument: &Location) -> Result<Vec<Var>, Error> {
    words(argument.text())?.into_iter().map(|word| pair(argument.slice(word))).collect()
}

fn pair(location: Location) -> Result<Var, Error> {
    let Some((name, written)) =
        location.text().split_once('=').filter(|(name, _)| !name.is_empty())
    else {
        return Err(Error::new("-e takes name=value pairs or a JSON object")
            .help("a value with spaces needs quotes of its own: -e \"name='two words'\""));
    };
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
    let text = unescape(unquoted.unwrap_or(written)).ok_or_else(|| {
        Error::new("this -e holds a malformed backslash escape").help("write a backslash as \\\\")
    })?;
    Ok(Var::new(name, text.as_str().into(), &text, location.clone()))
}

/// Splits at blanks that are outside quotes and Jinja's braces.
fn words(text: &str) -> Result<Vec<Range<usize>>, Error> {
    let mut words = Vec::new();
    let (mut start, mut quote, mut jinja_depth, mut previous) = (0, None, 0_usize, ' ');
    for (index, c) in text.char_indices().chain([(text.len(), ' ')]) {
        match (previous, c) {
            ('\\', '"' | '\'') => {}
            _ if quote == Some(c) => quote = None,
            _ if quote.is_some() => {}
            (_, '"' | '\'') => quote = Some(c),
            ('{', '{' | '%') => jinja_depth += 1,
            ('}' | '%', '}') => jinja_depth = jinja_depth.saturating_sub(1),
            _ if c.is_ascii_whitespace() && jinja_depth == 0 => {
                words.extend((start < index).then_some(start..index));
                start = index + 1;
            }
            _ => {}
        }
        previous = c;
    }
    if start < text.len() {
        return Err(Error::new("this -e has a quote or a Jinja block that is never closed"));
    }
    Ok(words)
}
