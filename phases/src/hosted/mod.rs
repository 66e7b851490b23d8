//! What applications need of a cluster: projects, a way in, and somewhere to keep their images.

mod examples;
mod former;
pub(crate) mod local;
mod registry;
mod router;
pub(crate) mod volumes;

use engine::{Step, StepName};
pub(crate) use examples::EXAMPLES;
use resources::Result;

use crate::{Install, Phase, adoption::unless_foreign, component::on_api, objects, rights};

pub(crate) const PHASE: Phase = Phase {
    name: "hosted",
    about: "Projects, volumes, the routers, the registry and examples",
    steps,
};

const PROJECTS: StepName = StepName::new(PHASE.name, "projects");

fn steps(install: &Install) -> Result<Vec<Step>> {
    let projects = install.cluster.config.hosted.projects.iter();
    let projects = projects.flat_map(|(name, selector)| {
        [objects::project(name, selector)]
            .into_iter()
            .chain(rights::of_project(install.cluster, name))
    });
    let mut steps = vec![on_api(PROJECTS).with_all(projects)];
    steps.extend(unless_foreign(install, vec![router::step(install)?])?);
    let mut registry = volumes::steps(install);
    registry.extend(registry::steps(install)?);
    steps.extend(unless_foreign(install, registry)?);
    steps.extend(examples::step(install));
    Ok(steps)
}
