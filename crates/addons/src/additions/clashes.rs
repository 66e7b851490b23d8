//! Additions that name an object or a file of our own. Each run would undo the other's change.

use std::{any::Any, collections::HashSet};

use cluster::{ADDITIONS_CHECK, Cluster, Finding, variables::FILES};
use engine::Step;
use resources::api::Object;

use super::files;
use crate::ADDITIONS;

/// `steps` are those of all phases.
pub fn clashes(cluster: &Cluster, steps: &[Step]) -> Vec<Finding> {
    let ours =
        || steps.iter().filter(|it| it.id().name.phase != ADDITIONS && it.id().name != files::STEP);
    let mut findings = Vec::new();
    if cluster.config.additions.all().next().is_some() {
        let resources = ours().filter(|it| it.id().host.is_none()).flat_map(Step::resources);
        // An object that we only create is the operator's to edit.
        let is_seed = |it: &dyn Any| it.downcast_ref().is_some_and(Object::is_seed);
        let has_content = |it: &&dyn resources::AnyResource| matches!(it.artifact(), Ok(Some(_)));
        let kept = resources.filter(|it| !is_seed(*it as &dyn Any)).filter(has_content);
        let names = HashSet::<_>::from_iter(kept.map(|it| it.name().name));
        for it in cluster.config.additions.all() {
            if names.contains(&it.to_string()) {
                let message =
                    format!("{it}, of {}, is an object that install keeps itself", it.origin);
                let help = "give yours another name, or turn that component off";
                findings.push(Finding::error(ADDITIONS_CHECK, message).help(help).at(&it.location));
            }
        }
    }
    let added = cluster
        .hosts
        .iter()
        .flat_map(|host| host.config.files.iter().map(move |it| (&host.name, &*it.dest)));
    let (added, mut told) = (HashSet::<_>::from_iter(added), HashSet::new());
    for step in ours().filter(|_| !added.is_empty()) {
        let Some(host) = &step.id().host else { continue };
        let written =
            step.resources().filter_map(|it| it.writes()).chain(step.late_files().map(|it| it.0));
        for path in written.filter(|it| added.contains(&(host, *it)) && told.insert(*it)) {
            let message = format!("is given {path} by {FILES}, which install writes itself");
            let help = "use the variable for that setting, or a drop-in file beside it";
            findings.push(Finding::error(ADDITIONS_CHECK, message).help(help).on(host));
        }
    }
    findings
}
