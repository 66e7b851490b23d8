//! `apply`: brings the hosts to what the inventory describes.

use cluster::{Finding, Host};
use distros::{Context, Intent};
use engine::StepId;
use phases::verify;

use crate::{Given, Needs, Operation, Refusal, Runbook, desired, renew, shared::requirements};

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
            None => {
                let mut operation =
                    converge(given, Intent { may_prune: true, ..Intent::default() })?;
                operation.requirements.extend(requirements::additions(given));
                Ok(operation)
            }
        }
    }
}

/// Converges the selected phases on the selected hosts.
pub(crate) fn converge(given: &Given, intent: Intent) -> Result<Operation, Refusal> {
    converge_to(given, &context(given, intent)?)
}

/// What is wanted, unless the cluster as it is rules that out.
pub(crate) fn context<'a>(given: &Given<'a>, intent: Intent) -> Result<Context<'a>, Refusal> {
    let Given { spec, live, is_preview, now, .. } = *given;
    // A restore has just made etcd's members, and the release, the inventory's.
    if !intent.restores {
        Refusal::unless_none(checks::conflicts(spec, live))?;
        Refusal::unless_none(checks::members_and_versions(spec, live))?;
    }
    desired::context(spec, live, Intent { is_preview, ..intent }, now)
}

pub(crate) fn converge_to(given: &Given, context: &Context) -> Result<Operation, Refusal> {
    let (mut operation, phases) = desired::begin(given, context)?;
    let (spec, selected) = (given.spec, given.selected.clone());
    // A node's test takes pods on the others, and on the routed network their routes to it.
    let is_limited =
        spec.config.hosts.iter().any(|it| it.roles.node && !selected.hosts.contains(it.name()));
    let is_owed = |it: &Host| selected.hosts.contains(&it.name) && verify::is_owed(context, it);
    if is_limited && selected.has_phase(verify::PHASE.name) && spec.nodes().any(is_owed) {
        let message = "with --limit, new nodes' pods are not shown to reach the others";
        operation
            .findings
            .push(Finding::warning("verify", message).help("apply once more without it"));
    }
    let includes = move |step: &StepId| {
        selected.includes(step) && !(is_limited && step.name.phase == verify::PHASE.name)
    };
    Ok(Operation { adds_hosts: true, ..operation }.converge_some(&phases, includes))
}
