//! OpenShift's web console and its cluster console.

mod cluster_console;
mod web;

use cluster::{
    Cluster,
    variables::{CONSOLE, WEB_CONSOLE},
};
use engine::{Step, StepName};
use resources::{Result, api::Kind};

use crate::{Install, Phase, adoption::unless_foreign, component::Component};

pub(crate) const PHASE: Phase =
    Phase { name: "web-console", about: "OpenShift's web console and cluster console", steps };

const WEB: Component = Component::new("web-console", StepName::new(PHASE.name, "web console"));
const CLUSTER: Component =
    Component::new("cluster-console", StepName::new(PHASE.name, "cluster console"));

const KIND: Kind = Kind::Deployment;
const PORT: u16 = 8443;
const KEYS: &str = "/var/serving-cert";

fn steps(install: &Install) -> Result<Vec<Step>> {
    let config = &install.cluster.config;
    let (consoles, mut steps) = (&config.hosted.consoles, Vec::new());
    if WEB_CONSOLE.about.is_in(config.release) {
        let step = consoles.web.as_ref().map(|it| web::step(install, it));
        steps
            .extend(unless_foreign(install, vec![step.unwrap_or_else(|| WEB.off(install, KIND))])?);
    }
    if CONSOLE.about.is_in(config.release) {
        let step = consoles.cluster.as_ref().map(|it| cluster_console::step(install, it));
        let step = step.unwrap_or_else(|| CLUSTER.off(install, KIND));
        steps.extend(unless_foreign(install, vec![step])?);
    }
    Ok(steps)
}

fn web_url(cluster: &Cluster) -> String {
    format!("{}/", cluster.console_url())
}
