//! The components that openshift-ansible made on an adopted cluster. They stay as they are until its
//! first upgrade, which puts ours in their place, or gives them new images if they are worth keeping.

use distros::Context;
use engine::{Step, StepName};
use resources::{
    Result,
    api::{Absent, Object, Retagged, Rollout},
};

use super::component::{on_api, with_network, workloads};
use crate::POD_VOLUMES;

fn all_workloads(steps: &[Step]) -> Result<Vec<Object>> {
    Ok(steps.iter().map(workloads).collect::<Result<Vec<_>>>()?.concat())
}

/// Defers all of `steps` if openshift-ansible made any of their workloads.
pub fn deferred(steps: Vec<Step>) -> Result<Vec<Step>> {
    let absent = Vec::from_iter(all_workloads(&steps)?.into_iter().map(Absent::if_foreign));
    let guard = |step| absent.iter().cloned().fold(step, Step::only_with);
    Ok(steps.into_iter().map(guard).collect())
}

/// For a component that has data, or that operators edit: after an upgrade its `steps` are still
/// deferred, and the step `name` gives openshift-ansible's workloads our images.
pub fn kept(context: &Context, name: StepName, steps: Vec<Step>) -> Result<Vec<Step>> {
    if context.adopted.is_none() || context.is_as_adopted() {
        return Ok(steps);
    }
    let retag = |step: Step, workload: Object| {
        step.until(Rollout::of(&workload).if_present())
            .with(Retagged { workload, spared: POD_VOLUMES })
    };
    let after = steps.iter().fold(on_api(name), |step, it| step.follows(it.id().name));
    let images = all_workloads(&steps)?.into_iter().fold(with_network(context, after), retag);
    Ok(deferred(steps)?.into_iter().chain([images]).collect())
}
