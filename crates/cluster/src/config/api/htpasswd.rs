//! The users of the htpasswd provider.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use inventory::Value;

use super::{
    bastion::from_bastion,
    fields::{Field, Reading, Secret, checked, shown, warn},
    files::MasterPath,
    providers::{IdentityProvider, Kind},
};
use crate::{Finding, Severity, variables::*};

#[derive(Clone, Debug)]
pub struct Htpasswd {
    /// The files that the htpasswd providers read.
    pub files: BTreeSet<MasterPath>,
    /// Each user's hash. `None` where the operator fills the files.
    pub users: Option<BTreeMap<String, Secret>>,
}

type Users = Vec<(String, Secret)>;

impl Htpasswd {
    /// `providers` is `None` if they are faulty.
    pub(super) fn read(vars: Vars, providers: Option<&[IdentityProvider]>) -> Self {
        let kinds = || providers.into_iter().flatten().map(|provider| &provider.provider);
        let file = |kind: &Kind| match kind {
            Kind::Htpasswd { file, .. } => Some(file.clone()),
            _ => None,
        };
        let files: BTreeSet<_> = kinds().filter_map(file).collect();
        let is_read = providers.is_none() || !files.is_empty();
        let unwanted = match vars.get(&MANAGE_HTPASSWD) {
            _ if !is_read => Some(format!("{IDENTITY_PROVIDERS} has no htpasswd provider")),
            Some(false) => Some(format!("{MANAGE_HTPASSWD} is false")),
            _ => None,
        };
        let skip_file = |why: &str| {
            if vars.get(&HTPASSWD_FILE).is_some_and(|path| !path.is_empty()) {
                warn(vars, &HTPASSWD_FILE, format!("is not read, since {why}"));
            }
        };
        let users = if let Some(why) = unwanted {
            if vars.get(&HTPASSWD_USERS).is_some() {
                warn(vars, &HTPASSWD_USERS, format!("is not acted on, since {why}"));
            }
            skip_file(&why);
            None
        } else if let Some(users) = checked(vars, &HTPASSWD_USERS, of_mapping) {
            skip_file(&format!("{HTPASSWD_USERS} is set"));
            Some(reviewed(vars, &HTPASSWD_USERS, users))
        } else {
            from_bastion(vars, &HTPASSWD_FILE, |text| of_file(&text))
                .map(|users| reviewed(vars, &HTPASSWD_FILE, users))
        };
        if kinds().any(|kind| matches!(kind, Kind::Htpasswd { elsewhere: true, .. })) {
            let severity = if users.is_some() { Severity::Note } else { Severity::Warning };
            let message = format!(
                "the htpasswd provider's file name has no effect: its users are in {}",
                MasterPath::of("htpasswd").as_str()
            );
            vars.report(&IDENTITY_PROVIDERS, Finding::new(severity, "no_effect", message));
        }
        Self { files, users }
    }
}

fn of_mapping(value: &Value) -> Reading<Users> {
    let user = |(name, hash): (String, Secret)| {
        user(&name, hash.expose())
            .map_err(|why| format!("has the user {}, who {why}", shown(&name)))
    };
    BTreeMap::read(value)?.into_iter().map(user).collect()
}

fn of_file(text: &str) -> Reading<Users> {
    let lines = text.lines().map(str::trim).zip(1..);
    let line = |(line, number): (&str, u32)| {
        let (name, hash) = line
            .split_once(':')
            .ok_or(format!("has a line, number {number}, that is not USER:HASH"))?;
        user(name, hash).map_err(|why| format!("has a user, on line {number}, who {why}"))
    };
    lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')).map(line).collect()
}

fn user(name: &str, hash: &str) -> Reading<(String, Secret)> {
    let (name, hash) = (name.trim(), hash.trim());
    let forbidden = |c: char| c.is_control() || ":/%".contains(c);
    if name.contains(forbidden) || ["", ".", "..", "~"].contains(&name) || name.len() > 255 {
        return Err("needs a name of 1 to 255 bytes without `:`, `/` or `%`".into());
    }
    // At a very long line, Origin stops reading the file.
    if hash.is_empty() || hash.len() > 255 || hash.contains(char::is_control) {
        return Err("needs a hash of one short line".into());
    }
    Ok((name.to_owned(), Secret::new(hash.to_owned())))
}

/// A bad hash locks out one user and leaves the cluster working, so it is a warning.
fn reviewed<T>(vars: Vars, variable: &Variable<T>, users: Users) -> BTreeMap<String, Secret> {
    let mut seen = HashSet::new();
    let twice = users.iter().filter(|(name, _)| !seen.insert(name));
    if let Some(names) = listed(twice.map(|(name, _)| name)) {
        warn(vars, variable, format!("has {names} more than once, and the last counts"));
    }
    let users: BTreeMap<_, _> = users.into_iter().collect();
    let locked_out = users.iter().filter(|(_, hash)| !is_verifiable(hash.expose()));
    if let Some(names) = listed(locked_out.map(|(name, _)| name)) {
        let message =
            format!("{variable} has no hash that Origin can verify for {names}, who cannot log in");
        let help = "make one with `htpasswd -nB USER`: Origin takes bcrypt as $2y$ or $2a$, $apr1$ and {SHA}";
        vars.report(variable, Finding::warning("htpasswd", message).help(help));
    }
    users
}

fn listed<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<String> {
    let first: Vec<_> = names.by_ref().take(5).map(|name| shown(name)).collect();
    let more = Some(names.count()).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    (!first.is_empty()).then(|| first.join(", ") + &more.unwrap_or_default())
}

fn is_verifiable(hash: &str) -> bool {
    let coded = |text: &str, length, marks: &str| {
        text.len() == length && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    match hash.split('$').collect::<Vec<_>>()[..] {
        ["", "2y" | "2a", cost, sum] => {
            cost.len() == 2 && matches!(cost.parse(), Ok(4..=31_u8)) && coded(sum, 53, "./")
        }
        ["", "apr1", salt, sum] => (1..=8).contains(&salt.len()) && coded(sum, 22, "./"),
        _ => hash.strip_prefix("{SHA}").is_some_and(|sum| coded(sum, 28, "+/=")),
    }
}
