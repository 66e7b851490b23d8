//! The files of OpenShift's cloud provider. The servers that read them start after this step.

use cluster::Host;
use distros::Context;
use engine::{Step, StepName};

use super::{PACKAGES, PHASE};

pub const CLOUD: StepName = StepName::new(PHASE.name, "cloud provider");

pub(super) fn step(context: &Context, host: &Host) -> Option<Step> {
    let files = distros::cloud::files(context.cluster, host);
    (!files.is_empty()).then(|| Step::on(&host.name, CLOUD).needs(PACKAGES).with_all(files))
}
