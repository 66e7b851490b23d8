//! OpenShift's service catalog, and the brokers that fill it. A broker is registered once both it
//! and the catalog serve.

mod ansible_broker;
mod broker;
mod catalog;
mod catalog_rbac;
pub(crate) mod reach;
mod template_broker;

use cluster::{Wanted, variables::CATALOG};
use distros::Context;
use engine::{Step, StepName};
use resources::{Result, api::Absent};

use crate::{Addon, SERVICE_CATALOG, on_api};

pub(crate) const ADDON: Addon = Addon {
    pods: |cluster| {
        let hosted = &cluster.config.hosted;
        let pods = [
            hosted.catalog.on().map(|it| &it.pods),
            hosted.template_broker.on().map(|it| &it.pods),
            hosted.ansible_broker.on().map(|it| &it.pods),
        ];
        pods.into_iter().flatten().collect()
    },
    certificates: |cluster| match cluster.config.hosted.catalog.on() {
        Some(_) => catalog::certificates(cluster).into(),
        None => Vec::new(),
    },
    ..Addon::new(SERVICE_CATALOG, steps)
};

const GROUP: &str = "servicecatalog.k8s.io";
const REMOVE: StepName = StepName::new(SERVICE_CATALOG, "remove");

fn steps(context: &Context) -> Result<Vec<Step>> {
    let config = &context.cluster.config;
    if !CATALOG.about.is_in(config.release) {
        return Ok(Vec::new());
    }
    let mut steps = catalog::steps(context)?;
    steps.extend(template_broker::steps(context)?);
    steps.extend(ansible_broker::steps(context)?);

    // If the catalog is being removed, brokers are not deregistered from it: it may be broken.
    let hosted = &config.hosted;
    let stays = !matches!(hosted.catalog, Wanted::Removed);
    let removed = [
        (!stays).then(|| catalog::parts(context)),
        matches!(hosted.template_broker, Wanted::Removed)
            .then(|| template_broker::parts(context, stays)),
        matches!(hosted.ansible_broker, Wanted::Removed)
            .then(|| ansible_broker::parts(context, stays)),
    ];
    let removed: Vec<_> = removed.into_iter().flatten().flatten().map(Absent::any).collect();
    steps.extend(
        (!removed.is_empty())
            .then(|| on_api(REMOVE).follows(catalog::CONTROLLERS).with_all(removed)),
    );
    Ok(steps)
}
