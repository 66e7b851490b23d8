//! A line of a hosts section: an address, then assignments.

use super::assignment;
use super::words::{self, Word};
use crate::builder::Builder;
use crate::hierarchy::GroupId;
use crate::mention::Mention;
use crate::scope::Binding;
use crate::{Error, Location};

pub(super) fn read(builder: &mut Builder, group: GroupId, line: &Location) -> Result<(), Error> {
    let words = words::split(line)?;
    let Some((host, assignments)) = words.split_first() else { return Ok(()) };
    let mention = Mention::parse(builder, &host.text, &host.location, line.span.len())?;
    let bindings =
        assignments.iter().map(|word| bind(builder, word, line)).collect::<Result<Vec<_>, _>>()?;
    mention.add(builder, group, &bindings);
    Ok(())
}

fn bind(builder: &mut Builder, word: &Word, line: &Location) -> Result<Binding, Error> {
    if word.cut_short {
        let warning =
            Error::new("a # cuts this value short, and the rest of the line is a comment")
                .help("quote the value, or put a space before the comment");
        builder.warn(warning.at(&word.location));
    }
    assignment::on_host_line(builder, word, line).map(|var| builder.bind(var))
}
