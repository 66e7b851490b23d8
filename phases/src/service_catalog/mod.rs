//! OpenShift's service catalog, and the brokers that fill it. Their pods roll out side by side,
//! and a broker is registered once both it and the catalog serve.

mod ansible_broker;
mod broker;
mod catalog;
mod catalog_rights;
mod template_broker;

use cluster::{Wanted, variables::CATALOG};
use engine::{Step, StepName};
use resources::{Result, api::Absent};

use crate::{Install, Phase, adoption::unless_foreign, component::on_api};

pub(crate) const PHASE: Phase =
    Phase { name: "service-catalog", about: "OpenShift's service catalog and its brokers", steps };

const GROUP: &str = "servicecatalog.k8s.io";
const REMOVE: StepName = StepName::new(PHASE.name, "remove");

fn steps(install: &Install) -> Result<Vec<Step>> {
    let config = &install.cluster.config;
    if !CATALOG.about.is_in(config.release) {
        return Ok(Vec::new());
    }
    let mut steps = catalog::steps(install)?;
    steps.extend(template_broker::steps(install)?);
    steps.extend(ansible_broker::steps(install));

    // A catalog that goes is asked nothing, since it may be going for being broken.
    let hosted = &config.hosted;
    let stays = !matches!(hosted.catalog, Wanted::Removed);
    let removed = [
        (!stays).then(|| catalog::parts(install)),
        matches!(hosted.template_broker, Wanted::Removed)
            .then(|| template_broker::parts(install, stays)),
        matches!(hosted.ansible_broker, Wanted::Removed)
            .then(|| ansible_broker::parts(install, stays)),
    ];
    let removed: Vec<_> = removed.iter().flatten().flatten().map(Absent::from).collect();
    steps.extend(
        (!removed.is_empty())
            .then(|| on_api(REMOVE).follows(catalog::CONTROLLERS).with_all(removed)),
    );
    unless_foreign(install, steps)
}
