//! Host patterns, as `--limit` takes them.

use std::net::Ipv6Addr;
use std::path::Path;

use indexmap::IndexSet;
use regex::Regex;

use crate::hierarchy::{GroupId, HostId};
use crate::{Error, Host, Inventory, Vault, file};

type Hosts = IndexSet<HostId>;

impl Inventory {
    /// The hosts that `pattern` picks: the union of its plain terms (or all hosts), narrowed by
    /// its `&` terms, less its `!` terms. A term that matches no host and is no group's name is an
    /// error, since a misspelt `!master1` would otherwise spare nothing. So is an empty result.
    /// `@FILE` stands for the terms in a file, one to a line.
    pub fn select(&self, pattern: &str) -> Result<Vec<&Host>, Error> {
        let terms = terms(pattern).into_iter().map(expand).collect::<Result<Vec<_>, _>>()?.concat();
        if terms.is_empty() {
            return Err(Error::new("the host pattern is empty"));
        }
        let mut union: Option<Hosts> = None;
        let (mut required, mut excluded) = (Vec::new(), Hosts::new());
        for term in &terms {
            if let Some(term) = term.strip_prefix('!') {
                excluded.extend(self.term(term)?);
            } else if let Some(term) = term.strip_prefix('&') {
                required.push(self.term(term)?);
            } else if let Some(&id) = self.host_ids.get(term) {
                // Only here does a host outrank a group of the same name.
                union.get_or_insert_default().insert(id);
            } else {
                union.get_or_insert_default().extend(self.term(term)?);
            }
        }
        let mut hosts = union.unwrap_or_else(|| self.groups.hosts(GroupId::ALL));
        hosts.retain(|id| !excluded.contains(id) && required.iter().all(|set| set.contains(id)));
        if hosts.is_empty() {
            return Err(Error::new(format!("the pattern `{pattern}` leaves no host")));
        }
        Ok(self.resolve(hosts))
    }

    fn term(&self, term: &str) -> Result<Hosts, Error> {
        if let Some(group) = self.groups.find(term) {
            return Ok(self.groups.hosts(group));
        }
        let hosts = if let Some(&id) = self.host_ids.get(term) {
            Hosts::from([id])
        } else if let Some(expression) = term.strip_prefix('~') {
            self.matching(&compile(term, &format!("^(?:{expression})"))?)
        } else if let Some((glob, subscript)) = Subscript::split(term) {
            subscript.apply(self.matching(&compile(term, &glob_to_regex(glob))?))
        } else {
            self.matching(&compile(term, &glob_to_regex(term))?)
        };
        if hosts.is_empty() {
            return Err(Error::new(format!("`{term}` matches no host in the inventory")));
        }
        Ok(hosts)
    }

    /// The hosts of the groups whose names match, then the hosts whose own names do.
    fn matching(&self, regex: &Regex) -> Hosts {
        let groups = self.groups.names().filter(|(_, name)| regex.is_match(name));
        let hosts = self.hosts.iter().enumerate().filter(|(_, host)| regex.is_match(&host.name));
        groups
            .flat_map(|(id, _)| self.groups.hosts(id))
            .chain(hosts.map(|(index, _)| HostId(index)))
            .collect()
    }
}

/// Commas separate terms. Without any, so do colons and blanks outside brackets.
fn terms(pattern: &str) -> Vec<&str> {
    let has_commas = pattern.contains(',');
    let is_address = pattern.trim().trim_start_matches(['!', '&']).parse::<Ipv6Addr>().is_ok();
    let mut in_brackets = false;
    let is_separator = |c: char| {
        if has_commas || is_address {
            return c == ',';
        }
        in_brackets = c == '[' || (in_brackets && c != ']');
        !in_brackets && (c == ':' || c.is_whitespace())
    };
    pattern.split(is_separator).map(str::trim).filter(|term| !term.is_empty()).collect()
}

/// The terms that one stands for: itself, or the lines of `@FILE`.
fn expand(term: &str) -> Result<Vec<String>, Error> {
    let Some(path) = term.strip_prefix('@') else { return Ok(vec![term.to_owned()]) };
    let bytes = file::bytes(&file::expand_home(Path::new(path)))?;
    let file = file::decode(&Vault::default(), path, &bytes)?;
    let terms = Vec::from_iter(file.lines().map(|line| line.text().to_owned()));
    // Otherwise `@FILE,!master1` would pick every other host.
    if terms.is_empty() {
        return Err(Error::new(format!("{path} names no host")));
    }
    Ok(terms)
}

fn compile(term: &str, regex: &str) -> Result<Regex, Error> {
    Regex::new(regex).map_err(|_| Error::new(format!("`{term}` is not a valid host pattern")))
}

/// Translates `*`, `?`, `[abc]` and `[!abc]`.
fn glob_to_regex(glob: &str) -> String {
    let mut regex = String::from("^");
    let mut chars = glob.chars();
    while let Some(c) = chars.next() {
        match c {
            '*' => regex.push_str(".*"),
            '?' => regex.push('.'),
            '[' if let Some((class, rest)) = chars.as_str().split_once(']') => {
                let (open, members) =
                    class.strip_prefix('!').map_or(("[", class), |members| ("[^", members));
                regex.extend([open, &regex::escape(members).replace(r"\-", "-"), "]"]);
                chars = rest.chars();
            }
            _ => regex.push_str(&regex::escape(&c.to_string())),
        }
    }
    regex + "$"
}

enum Subscript {
    /// `[-1]`: one host, counted back from the end.
    FromEnd(usize),
    /// `[0]`, `[0:2]` or `[1:]`. Both ends are included.
    Span { first: usize, last: usize },
}

impl Subscript {
    fn split(term: &str) -> Option<(&str, Self)> {
        let (glob, inside) = term.strip_suffix(']')?.rsplit_once('[')?;
        let subscript = match inside.split_once([':', '-']).unwrap_or((inside, inside)) {
            ("", back) if inside.starts_with('-') => Self::FromEnd(back.parse().ok()?),
            (first, "") => Self::Span { first: first.parse().ok()?, last: usize::MAX },
            (first, last) => Self::Span { first: first.parse().ok()?, last: last.parse().ok()? },
        };
        Some((glob, subscript))
    }

    fn apply(self, hosts: Hosts) -> Hosts {
        let count = hosts.len();
        let is_picked = |index: usize| match self {
            Self::FromEnd(back) => count - index == back,
            Self::Span { first, last } => (first..=last).contains(&index),
        };
        hosts
            .into_iter()
            .enumerate()
            .filter_map(|(index, id)| is_picked(index).then_some(id))
            .collect()
    }
}
