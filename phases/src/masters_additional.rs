//! Creates what the API must hold before nodes can join.

use engine::{Step, StepName};
use resources::Result;

use crate::{Install, Phase, masters, status};

pub(crate) const PHASE: Phase = Phase {
    name: "masters-additional",
    about: "What nodes join with: their groups, roles and token",
    steps,
};

pub(crate) const NODE_ACCESS: StepName = StepName::new(PHASE.name, "node access");

fn steps(install: &Install) -> Result<Vec<Step>> {
    let step = Step::on_cluster(NODE_ACCESS)
        .needs_all(masters::CONTROLLERS)
        .warns_unless(status::no_other_node(install.cluster));
    Ok(vec![install.plane.node_access(install, step)?])
}
