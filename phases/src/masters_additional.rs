//! Creates what the API must hold before nodes can join.

pub use addons::base::NODE_ACCESS;
use distros::Context;
use engine::Step;
use resources::Result;

use crate::{Phase, certificates, masters, nodes};

pub const PHASE: Phase = Phase {
    name: "masters-additional",
    about: "What nodes join with: their groups, roles and token",
    steps,
};

fn steps(context: &Context) -> Result<Vec<Step>> {
    let step = Step::on_cluster(NODE_ACCESS)
        .needs_all(masters::CONTROLLERS)
        .follows(certificates::rotation::TOKENS)
        .warns_unless(nodes::no_other_node(context.cluster));
    Ok(vec![step.and(context.distro.node_access(context)?)])
}
