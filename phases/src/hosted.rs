//! What applications need of a cluster: projects, a way in, and somewhere to keep their images.

use crate::Phase;

pub const PHASE: Phase = Phase {
    name: addons::HOSTED,
    about: "Projects, volumes, the routers, the registry and examples",
    steps: |context| addons::steps(context, addons::HOSTED),
};
