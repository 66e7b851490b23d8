//! OpenShift's consoles.

use crate::Phase;

pub const PHASE: Phase = Phase {
    name: addons::WEB_CONSOLE,
    about: "OpenShift's web console and cluster console",
    steps: |context| addons::steps(context, addons::WEB_CONSOLE),
};
