//! What applications need from a cluster: projects, routers and an image registry.

use crate::Phase;

pub const PHASE: Phase = Phase {
    name: addons::HOSTED,
    about: "Projects, volumes, the routers, the registry and examples",
    steps: |context| addons::steps(context, addons::HOSTED),
};
