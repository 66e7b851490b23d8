//! `name=value`, in a `:vars` section or on a host line.

use super::literal::{self, Failure, Literal};
use super::words::Word;
use crate::budget::Budget;
use crate::builder::Builder;
use crate::{Error, Location, MAX_LITERAL_DEPTH, Var, characters};

pub(super) fn in_vars_section(builder: &mut Builder, line: &Location) -> Result<Var, Error> {
    let Some((name, written)) = line.text().split_once('=') else {
        return Err(Error::new("expected name=value")
            .help("this is not YAML: use = and not a colon, and keep each value on one line")
            .at(line));
    };
    let written = written.trim_start();
    let mut var = variable(builder, name.trim_end(), written, line)?;
    let comment = written.len() - var.text.len();
    var.location.span.end -= comment;
    Ok(var)
}

pub(super) fn on_host_line(
    builder: &mut Builder,
    word: &Word,
    line: &Location,
) -> Result<Var, Error> {
    let Some((name, written)) = word.text.split_once('=') else {
        let missing = Error::new("expected name=value after the host")
            .help("put no spaces around =, and quote a value that holds spaces");
        // A curly quote earlier on the line fails to hold a value's words together.
        let so_far = line.slice(0..word.location.span.end - line.span.start);
        let cause = characters::check_name(so_far.text()).err();
        return Err(cause.unwrap_or(missing).at(&word.location));
    };
    variable(builder, name, written, &word.location)
}

fn variable(
    builder: &mut Builder,
    name: &str,
    written: &str,
    location: &Location,
) -> Result<Var, Error> {
    let Literal { value, text, repeated_key } = characters::check_name(name)
        .and_then(|()| value(&mut builder.budget, written))
        .map_err(|error| error.at(location))?;
    if let Some(warning) = characters::suspect_value(written, &value) {
        builder.warn(warning.at(location));
    }
    if let Some(key) = repeated_key {
        let message = format!("{name} has `{key}` twice in one mapping, and only the last counts");
        let help = "if two items are meant, give each its own braces";
        builder.warn(Error::new(message).help(help).at(location));
    }
    Ok(Var::new(name, value, text, location.clone()))
}

/// A Python literal if `written` is one, else the string itself.
fn value<'a>(budget: &mut Budget, written: &'a str) -> Result<Literal<'a>, Error> {
    if written.starts_with("!vault ") || written.starts_with("$ANSIBLE_VAULT;") {
        return Err(Error::new("an INI file cannot hold a value encrypted with Ansible Vault")
            .help("move it to group_vars or host_vars, or encrypt the whole file"));
    }
    let literal = match literal::parse(written, budget.room()) {
        Ok(parsed) => parsed,
        Err(Failure::NotALiteral) => {
            Literal { value: written.into(), text: written, repeated_key: None }
        }
        Err(Failure::TooLarge) => return Err(budget.overflow()),
        Err(Failure::TooDeep) => {
            return Err(Error::new(format!("this value nests more than {MAX_LITERAL_DEPTH} deep")));
        }
    };
    characters::check_encoding(literal.text)?;
    Ok(literal)
}
