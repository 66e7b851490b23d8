//! The projects that the inventory asks for.

use distros::Context;
use engine::{Step, StepName};
use manifests::{objects, rbac};

use crate::{Addon, HOSTED, on_api};

pub(crate) const ADDON: Addon = Addon::new(HOSTED, steps);
pub(crate) const PROJECTS: StepName = StepName::new(HOSTED, "projects");

fn steps(context: &Context) -> resources::Result<Vec<Step>> {
    let projects = context.cluster.config.hosted.projects.iter().flat_map(|(name, selector)| {
        [objects::project(name, selector)]
            .into_iter()
            .chain(rbac::of_project(context.cluster, name))
    });
    Ok(vec![on_api(PROJECTS).with_all(projects)])
}
