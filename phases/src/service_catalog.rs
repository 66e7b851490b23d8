//! OpenShift's service catalog.

use crate::Phase;

pub const PHASE: Phase = Phase {
    name: addons::SERVICE_CATALOG,
    about: "OpenShift's service catalog and its brokers",
    steps: |context| addons::steps(context, addons::SERVICE_CATALOG),
};
