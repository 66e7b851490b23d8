//! A host's name or address, and perhaps a port.

use crate::{Error, characters};

pub(super) struct Address<'a> {
    /// May hold ranges.
    pub name: &'a str,
    pub port: Option<u16>,
}

impl<'a> Address<'a> {
    pub fn parse(word: &'a str) -> Result<Self, Error> {
        characters::check_name(word)?;
        if word.contains('=') {
            return Err(Error::new("expected a host, but this is a variable")
                .help("put it after a host on that host's line, or under [group:vars]"));
        }
        let mut depth = 0_usize;
        let is_colon = |c: char| {
            depth = (depth + usize::from(c == '[')).saturating_sub(usize::from(c == ']'));
            c == ':' && depth == 0
        };
        let address = match Vec::from_iter(word.split(is_colon))[..] {
            [name, port] => Self { name: unbracket(name), port: Some(parse_port(port)?) },
            // Several colons make an IPv6 address, which takes a port only in brackets.
            _ => Self { name: word, port: None },
        };
        if matches!(address.name, "" | "-" | "---") {
            return Err(Error::new("expected a host"));
        }
        Ok(address)
    }
}

fn parse_port(text: &str) -> Result<u16, Error> {
    text.parse().ok().filter(|&port| port != 0).ok_or_else(|| {
        Error::new("a colon after a host must be followed by a port, from 1 to 65535")
    })
}

/// Strips the brackets of `[address]`, but not those of the ranges in `[a:b].x.[1:2]`.
fn unbracket(name: &str) -> &str {
    let inside = name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.filter(|inside| inside.matches(['[', ']']).next() != Some("]")).unwrap_or(name)
}
