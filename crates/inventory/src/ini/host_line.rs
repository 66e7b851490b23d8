//! A line of a hosts section: an address, then assignments.

use super::assignment;
use super::words::{self, Word};
use crate::builder::Builder;
use crate::hierarchy::GroupId;
use crate::mention::Mention;
use crate::scope::Binding;
use crate::{Error, Location};

pub(super) fn read(builder: &mut Builder, group: GroupId, line: &Location) -> Result<(), Error> {
    // An open quote anywhere explains the line's other faults.
    words::split(line).try_for_each(|word| word.map(drop))?;
    let mut words = words::split(line);
    let Some(host) = words.next().transpose()? else { return Ok(()) };
    let mention = Mention::parse(builder, &host.text, &host.location)?;
    let mut bindings = Vec::new();
    while !builder.has_given_up()
        && let Some(word) = words.next()
    {
        bindings.push(bind(builder, &word?, line)?);
    }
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
