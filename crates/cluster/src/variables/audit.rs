//! Nothing is ignored in silence: a finding for every variable that is set and not honoured.

use std::collections::HashSet;

use inventory::{Inventory, Var};

use super::{
    Findings, FromVar, honoured,
    others::{OTHERS, RESERVED, Support},
};
use crate::{Finding, Release};

pub(crate) fn audit(inventory: &Inventory, release: Option<&Release>, findings: &Findings) {
    // One finding for each name, or for each add-on however many variables it has.
    let mut told = HashSet::new();
    for var in inventory.assignments() {
        let name = var.name.as_str();
        let about = honoured().find(|about| about.names.contains(&name));
        if about.is_some_and(|about| about.applies(release.map(|it| it.product), release)) {
            continue;
        }
        let support = OTHERS
            .iter()
            .find(|(patterns, _)| patterns.iter().any(|pattern| matches(pattern, name)));
        let (topic, finding) = match support.map(|(_, support)| *support) {
            // Another release's feature, which the inventory does not ask for.
            Some(Support::WithoutEffect(_)) if about.is_some() && is_off(var) => continue,
            Some(Support::WithoutEffect(why)) => {
                (name, Finding::note("no_effect", format!("{name} has no effect: {why}")))
            }
            Some(Support::AddOn(_) | Support::Base(..)) if is_off(var) => continue,
            Some(Support::Base(_, fine))
                if fine.contains(&var.value.as_str().unwrap_or_default()) =>
            {
                continue;
            }
            Some(Support::AddOn(what)) => (
                what,
                Finding::warning(
                    "unsupported",
                    format!("{name} is not acted on: install does not support {what}"),
                ),
            ),
            Some(Support::Base(what, _)) => {
                let finding = Finding::error(
                    "unsupported",
                    format!("{name} asks for {what}, which install does not support"),
                );
                (name, finding.help("remove it, if the cluster can do without"))
            }
            None if told.contains(name) => continue,
            None if let Some(release) = about.and(release) => {
                (name, Finding::note("no_effect", format!("{name} has no meaning for {release}")))
            }
            None => match unknown(name) {
                Some(finding) => (name, finding),
                None => {
                    told.insert(name);
                    continue;
                }
            },
        };
        if told.insert(topic) {
            findings.push(finding.at(&var.location));
        }
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix))
}

fn is_off(var: &Var) -> bool {
    var.value.is_null() || var.value == "" || bool::from_var(var) == Ok(false)
}

/// An operator's own helper variables draw no finding; near misses of ours do.
fn unknown(name: &str) -> Option<Finding> {
    let lower = name.to_lowercase();
    let known = honoured()
        .flat_map(|about| about.names)
        .chain(OTHERS.iter().flat_map(|(patterns, _)| *patterns));
    let nearest = known.map(|known| (strsim::damerau_levenshtein(&lower, known), known)).min();
    let near = nearest.filter(|(distance, known)| {
        *distance <= (known.len() / 10).min(2) && !known.ends_with('*')
    });
    let finding = Finding::warning(
        "unknown_variable",
        format!("{name} is not a variable that install acts on"),
    );
    match near {
        Some((_, known)) => Some(finding.help(format!("did you mean {known}?"))),
        None => RESERVED.iter().any(|prefix| name.starts_with(prefix)).then_some(finding),
    }
}
