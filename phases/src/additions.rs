//! What the operator adds: manifests, charts, and the units that read their files.

use crate::Phase;

pub const PHASE: Phase = Phase {
    name: addons::ADDITIONS,
    about: "Your own manifests and charts",
    steps: |context| addons::steps(context, addons::ADDITIONS),
};
