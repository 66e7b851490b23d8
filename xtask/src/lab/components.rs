//! The inventory's lines for hosted components, which follow from the images that a lab has.

use super::supply::images::{Image, hosted, kubernetes};
use super::{Flavour, Service};

/// The variable that turns a component off, and the images that it needs.
type Switch = (&'static str, &'static [&'static str]);

const ORIGIN: &[Switch] = &[
    ("openshift_hosted_manage_router", &[hosted::ROUTER.name]),
    ("openshift_hosted_manage_registry", &[hosted::REGISTRY.name]),
    // No lab has this image.
    ("openshift_hosted_manage_registry_console", &["cockpit/kubernetes"]),
    ("openshift_web_console_install", &[hosted::WEB_CONSOLE.name]),
    ("openshift_console_install", &[hosted::CONSOLE.name]),
    ("openshift_enable_service_catalog", &[hosted::CATALOG.name]),
    ("template_service_broker_install", &[hosted::CATALOG.name, hosted::TEMPLATE_BROKER.name]),
    ("ansible_service_broker_install", &[hosted::CATALOG.name, hosted::ANSIBLE_BROKER.name]),
];

/// The images that have a variable of their own.
const NAMED: &[(&str, &Image)] = &[
    ("ansible_service_broker_image", &hosted::ANSIBLE_BROKER),
    ("kubernetes_ingress_image", &kubernetes::INGRESS),
    ("kubernetes_registry_image", &kubernetes::REGISTRY),
];

pub fn variables(flavour: &Flavour, images: &[&str]) -> Vec<String> {
    let switches = match flavour {
        Flavour::Origin(_) | Flavour::Base => ORIGIN,
        Flavour::Kubernetes => &[],
    };
    let off = switches
        .iter()
        .filter(|(_, needed)| !needed.iter().all(|image| images.contains(image)))
        .map(|(variable, _)| format!("{variable}=false"));
    let registry = Service::Registry.authority();
    let named = NAMED
        .iter()
        .filter(|(_, image)| images.contains(&image.name))
        .map(|(variable, image)| format!("{variable}={registry}/{}", image.reference()));
    off.chain(named).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broker_is_off_without_the_catalog() {
        let off = "template_service_broker_install=false".to_owned();
        let origin = Flavour::Origin("release".into());
        let (broker, catalog) = (hosted::TEMPLATE_BROKER.name, hosted::CATALOG.name);
        assert!(variables(&origin, &[broker]).contains(&off));
        assert!(!variables(&origin, &[broker, catalog]).contains(&off));
    }
}
