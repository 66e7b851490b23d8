//! `apply`: brings the hosts to what the inventory describes.

use distros::Intent;

use crate::{Given, Needs, Operation, Refusal, Runbook, desired, renew};

pub struct Apply;

impl Runbook for Apply {
    fn name(&self) -> String {
        "apply".into()
    }

    fn needs(&self) -> Needs<'_> {
        Needs { handles_adoption: true, ..Needs::default() }
    }

    fn operation(&self, given: &Given) -> Result<Operation, Refusal> {
        match given.selection.renewal {
            Some(renewal) => renew::operation(given, renewal),
            None => converge(given, Intent::default()),
        }
    }
}

/// Converges the selected phases on the selected hosts.
pub(crate) fn converge(given: &Given, intent: Intent) -> Result<Operation, Refusal> {
    let Given { spec, live, is_preview, now, .. } = *given;
    Refusal::unless_none(checks::conflicts(spec, live))?;
    // A restore has just made etcd's members the inventory's.
    if !intent.restores {
        Refusal::unless_none(checks::members_and_versions(spec, live))?;
    }
    let context = desired::context(spec, live, Intent { is_preview, ..intent }, now)?;
    let (operation, phases) = desired::begin(given, &context)?;
    let selected = given.selected.clone();
    Ok(Operation { adds_hosts: true, ..operation }
        .converge_some(&phases, move |step| selected.includes(step)))
}
