//! The arguments of `-e`: `name=value` pairs, whose values are always strings, a YAML or JSON
//! mapping, or `@FILE` for a file that holds one.

use std::ops::Range;
use std::path::Path;

use crate::builder::Builder;
use crate::escape::unescape;
use crate::scope::Binding;
use crate::{Error, Location, Source, Var, characters, file, yaml};

pub(crate) fn read(builder: &mut Builder, text: &str) -> Result<(), Error> {
    let argument = Location::whole(Source::new(Source::ARGUMENT, text));
    let bindings = if let Some(path) = text.trim_start().strip_prefix('@') {
        let file = file::text(builder, &file::expand_home(Path::new(path)))?;
        mapping(builder, &file)?
    } else if text.trim_start().starts_with(['{', '[']) {
        mapping(builder, &argument)?
    } else {
        let vars = pairs(builder, &argument).map_err(|error| error.at(&argument))?;
        vars.into_iter().map(|var| builder.bind(var)).collect()
    };
    builder.set_extra_vars(bindings.into_iter().collect());
    Ok(())
}

fn mapping(builder: &mut Builder, text: &Location) -> Result<Vec<Binding>, Error> {
    let root = yaml::parse(builder, text)?;
    Ok(yaml::bind(builder, &root))
}

fn pairs(builder: &mut Builder, argument: &Location) -> Result<Vec<Var>, Error> {
    words(argument.text())?.into_iter().map(|word| pair(builder, argument.slice(word))).collect()
}

fn pair(builder: &mut Builder, location: Location) -> Result<Var, Error> {
    let Some((name, written)) =
        location.text().split_once('=').filter(|(name, _)| !name.is_empty())
    else {
        let missing = Error::new("-e takes name=value pairs, a mapping in braces, or @FILE")
            .help("a value with spaces needs quotes of its own: -e \"name='two words'\"");
        return Err(characters::find_lookalike(location.text()).unwrap_or(missing));
    };
    characters::check_name(name)?;
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| written.strip_prefix(quote)?.strip_suffix(quote));
    let text = unescape(unquoted.unwrap_or(written)).ok_or_else(|| {
        Error::new("this -e holds a malformed backslash escape").help("write a backslash as \\\\")
    })?;
    let var = Var::new(name, text.as_str().into(), &text, location.clone());
    if let Some(warning) = characters::suspect_value(written, &var.value) {
        builder.warn(warning.at(&location));
    }
    Ok(var)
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
            ('{', '{' | '%' | '#') => jinja_depth += 1,
            ('}' | '%' | '#', '}') => jinja_depth = jinja_depth.saturating_sub(1),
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
