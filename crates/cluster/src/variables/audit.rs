//! Nothing is ignored in silence: a finding for every variable that is set and not honoured.

use std::{
    cell::LazyCell,
    collections::{HashMap, HashSet},
    ptr,
};

use inventory::{Host, Var};

use super::{About, FromVar, Other, Reach, Support, Vars, kubespray, unknown::unknown};
use crate::{Deployment, Finding, Release};

/// `vars` are the first master's. Only what is in force for one of `hosts` counts.
pub(crate) fn audit(vars: Vars, hosts: &[&Host]) {
    let mut by_name = HashMap::new();
    let mut class = |name| *by_name.entry(name).or_insert_with(|| classify(vars, name));
    // One finding for each name, or for each add-on however many variables it has.
    let (mut told, mut settings) = (HashSet::new(), Vec::new());
    let in_templates = LazyCell::new(|| words_in_templates(vars));
    for (host, var) in in_force(vars, hosts) {
        if vars.findings.has_given_up() {
            return;
        }
        let (name, of_host) = (var.name.as_str(), Vars { host, reach: Reach::Host, ..vars });
        let (about, other) = class(name);
        let (topic, finding) = match (about, other) {
            _ if told.contains(name) => continue,
            (None, _) if vars.is_kubespray && kubespray::is_default(var) => continue,
            (Some(about), _) if about.applies(vars.product, vars.release) => {
                let Some(finding) = unheeded(vars, about, var).or_else(|| old_name(about, name))
                else {
                    continue;
                };
                (name, Some(finding))
            }
            // Another release's feature, which the inventory does not ask for.
            (Some(_), Some(_)) if is_off(of_host, var) => continue,
            (None, Some(other)) if !other.is_switch(name) => {
                settings.push((var, other.support.subject()));
                continue;
            }
            (_, Some(other)) if other.is_switch(name) => {
                match unsupported(of_host, var, other.support) {
                    Some(finding) if matches!(other.support, Support::WithoutEffect(_)) => {
                        (name, Some(finding))
                    }
                    // Each of kubespray's add-ons is named, though they share a row.
                    Some(finding) if vars.is_kubespray && other.names.contains(&name) => {
                        told.insert(other.support.subject());
                        (name, Some(finding))
                    }
                    Some(finding) => (other.support.subject(), Some(finding)),
                    None => continue,
                }
            }
            (Some(_), _) => {
                let message = |release| format!("{name} has no meaning for {release}");
                (name, vars.release.map(|release| Finding::note("no_effect", message(release))))
            }
            (None, _) => (name, unknown(vars, name, || in_templates.contains(name))),
        };
        if let Some(finding) = finding.filter(|_| !told.contains(topic)) {
            vars.findings.push(finding.at(&var.location));
        }
        told.insert(topic);
    }
    for (var, what) in settings.into_iter().filter(|(_, what)| told.insert(what)) {
        let message = format!("{} has no effect: install does not support {what}", var.name);
        vars.findings.push(Finding::note("no_effect", message).at(&var.location));
    }
    left_out(vars);
}

fn classify(vars: Vars, name: &str) -> (Option<&'static About>, Option<&'static Other>) {
    let (about, other) = (vars.schema.about(name), Other::of(name));
    if !vars.is_kubespray {
        return (about, other);
    }
    // A few names are OpenShift's too, with another meaning.
    let ours = about.filter(|it| it.applies(vars.product, vars.release));
    let of_ansible = other.filter(|_| name.starts_with("ansible_"));
    (kubespray::about(name).or(ours), kubespray::other(name).or(of_ansible))
}

/// How many variables ask for what only a release after `release` has.
pub(crate) fn later_variables(vars: Vars, release: &Release) -> usize {
    let is_later =
        |var: &&Var| vars.schema.about(&var.name).is_some_and(|it| it.minors.0 > release.minor.1);
    vars.inventory.vars(vars.host).filter(is_later).filter(|var| !is_off(vars, var)).count()
}

/// Each assignment once, in the order read, with a host that it holds for.
fn in_force<'a>(vars: Vars<'a>, hosts: &[&'a Host]) -> Vec<(&'a Host, &'a Var)> {
    let mut held = vars.inventory.in_force(hosts);
    held.sort_by_key(|(_, var)| (&var.location.source.name, var.location.span.start, &var.name));
    held
}

fn unsupported(vars: Vars, var: &Var, support: Support) -> Option<Finding> {
    let name = &var.name;
    Some(match support {
        Support::WithoutEffect(why) => {
            Finding::note("no_effect", format!("{name} has no effect: {why}"))
        }
        _ if is_off(vars, var) => return None,
        Support::Base(_, fine) if fine.contains(&var.value.as_str().unwrap_or_default()) => {
            return None;
        }
        Support::AddOn(what) => Finding::warning(
            Finding::UNSUPPORTED,
            format!("{name} is not acted on: install does not support {what}"),
        ),
        Support::Base(what, _) => Finding::error(
            Finding::UNSUPPORTED,
            format!("{name} asks for {what}, which install does not support"),
        )
        .help("remove it, if the cluster can do without"),
    })
}

fn old_name(about: &About, name: &str) -> Option<Finding> {
    let message = || format!("{name} is read as {}", about.name());
    (name != about.name()).then(|| Finding::note("old_name", message()))
}

/// Warns of an assignment that has no effect: another name of the same setting outranks it, or it
/// is a cluster-wide setting that differs from the first master's.
fn unheeded(vars: Vars, about: &About, var: &Var) -> Option<Finding> {
    let heeded = vars.inventory.first_of(vars.host, about.names);
    if vars.findings.is_read_for_hosts(about) && heeded.is_none_or(|it| it.name == var.name) {
        return None;
    }
    let is_masters = vars.inventory.var(vars.host, &var.name).is_some_and(|it| ptr::eq(it, var));
    let finding = match heeded {
        Some(heeded) if heeded.value == var.value => return None,
        Some(heeded) if is_masters => Finding::warning(
            "variable",
            format!(
                "{} is not acted on: {} is the same setting, and outranks it",
                var.name, heeded.name
            ),
        )
        .help("keep one of the two"),
        _ if vars.findings.is_read_for_hosts(about) => return None,
        _ => Finding::warning(
            "variable",
            format!(
                "{} is not acted on here: it holds for the whole cluster, as it is set for {}",
                var.name, vars.host.name
            ),
        )
        .help("set it once, under [OSEv3:vars]"),
    };
    Some(finding)
}

/// What openshift-ansible would have installed without being asked.
fn left_out(vars: Vars) {
    let is_default =
        vars.release.is_some_and(|it| it.deployment == Deployment::OpenshiftEnterprise);
    let switch = super::COCKPIT.about.name();
    if is_default && vars.inventory.var(vars.host, switch).is_none() {
        let message = "Cockpit is left out, since the inventory does not ask for it";
        let help =
            format!("openshift-ansible installs it by default; set {switch} to true or false");
        vars.findings.push(Finding::note("left_out", message).help(help));
    }
}

/// A template that cannot be rendered counts as on, and is no error: nothing needs its value.
fn is_off(vars: Vars, var: &Var) -> bool {
    let rendered = vars.templates.render(vars.host, Reach::Host, var);
    let Ok(Some(var)) = rendered.inspect_err(|finding| {
        if finding.id == Finding::LIMIT {
            vars.findings.push(*finding.clone());
        }
    }) else {
        return false;
    };
    let word = var.value.as_str().and_then(|text| text.split(" #").next());
    var.value.is_null()
        || word.is_some_and(|word| word.is_empty() || super::truth(word.trim()) == Some(false))
        || bool::from_var(&var) == Ok(false)
}

fn words_in_templates(vars: Vars<'_>) -> HashSet<&str> {
    let templates = vars.inventory.assignments().filter(|var| jinja::has_template(var));
    // The sample's own templates name many variables, and nothing here renders them.
    let templates = templates.filter(|var| !(vars.is_kubespray && kubespray::is_default(var)));
    let words =
        templates.flat_map(|var| var.text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(|word| vars.inventory.assigns(word)).collect()
}
