//! A host's container runtime.

use crate::{Finding, Product, variables::*};

#[derive(Clone, Debug)]
pub struct RuntimeConfig {
    pub crio: bool,
    pub settings: Settings,
    pub docker_options: String,
    pub insecure_registries: Vec<String>,
    pub additional_registries: Vec<String>,
    pub blocked_registries: Vec<String>,
}

impl RuntimeConfig {
    pub(super) fn read(vars: Vars) -> Self {
        let list = |variable| vars.get::<List>(variable).unwrap_or_default().0;
        let (crio, mut insecure_registries) =
            (vars.get(&USE_CRIO).unwrap_or(false), list(&INSECURE_REGISTRIES));
        if vars.product == Some(Product::Kubernetes) {
            let is_host = |registry: &String| {
                DnsName::parse(registry.split(':').next().unwrap_or_default()).is_some()
                    && !registry.contains('/')
            };
            for other in insecure_registries.extract_if(.., |registry| !is_host(registry)) {
                let message = format!(
                    "{other} in {INSECURE_REGISTRIES} is not acted on: only Docker takes more than HOST:PORT"
                );
                vars.report(&INSECURE_REGISTRIES, Finding::warning("unsupported", message));
            }
        } else if crio {
            vars.reject(&USE_CRIO, "asks for CRI-O, which install does not support for OpenShift");
        }
        Self {
            crio,
            settings: vars.get(&RUNTIME_SETTINGS).unwrap_or_default(),
            docker_options: vars.get(&DOCKER_OPTIONS).unwrap_or_default(),
            insecure_registries,
            additional_registries: list(&ADDITIONAL_REGISTRIES),
            blocked_registries: list(&BLOCKED_REGISTRIES),
        }
    }
}
