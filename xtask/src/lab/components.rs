//! The inventory's lines for hosted components, which follow from the images that a lab has.

use super::Flavour;

const CATALOG: &str = "openshift/origin-service-catalog";
const ANSIBLE_BROKER: &str = "ansibleplaybookbundle/origin-ansible-service-broker";

/// The variable that turns a component off, and the images that it needs.
type Switch = (&'static str, &'static [&'static str]);

const ORIGIN: &[Switch] = &[
    ("openshift_hosted_manage_router", &["openshift/origin-haproxy-router"]),
    ("openshift_hosted_manage_registry", &["openshift/origin-docker-registry"]),
    ("openshift_hosted_manage_registry_console", &["cockpit/kubernetes"]),
    ("openshift_web_console_install", &["openshift/origin-web-console"]),
    ("openshift_console_install", &["openshift/origin-console"]),
    ("openshift_enable_service_catalog", &[CATALOG]),
    ("template_service_broker_install", &[CATALOG, "openshift/origin-template-service-broker"]),
    ("ansible_service_broker_install", &[CATALOG, ANSIBLE_BROKER]),
];

const KUBERNETES: &[Switch] = &[
    ("openshift_hosted_manage_router", &["library/traefik"]),
    ("openshift_hosted_manage_registry", &["library/registry"]),
];

pub fn variables(flavour: &Flavour, images: &[&str]) -> Vec<String> {
    let switches = match flavour {
        Flavour::Origin(_) | Flavour::Base => ORIGIN,
        Flavour::Kubernetes => KUBERNETES,
    };
    switches
        .iter()
        .filter(|(_, needed)| !needed.iter().all(|image| images.contains(image)))
        .map(|(variable, _)| format!("{variable}=false"))
        .collect()
}
