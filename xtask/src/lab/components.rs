//! The inventory's lines for hosted components, which follow from the images that a lab has.

use serde_json::json;

use super::Flavour;
use super::edition::{EVERY, Edition, Releases};
use super::supply::images::{Image, TEST_IMAGE, hosted, kubernetes};
use super::variables::{Variable, in_registry};

/// The variable that turns a component off, the releases that have it, and the images it needs.
type Switch = (&'static str, Releases, &'static [&'static str]);

#[rustfmt::skip]
const ORIGIN: &[Switch] = &[
    ("openshift_hosted_manage_router", EVERY, &[hosted::ROUTER.name]),
    ("openshift_hosted_manage_registry", EVERY, &[hosted::REGISTRY.name]),
    // No lab has these two images.
    ("openshift_hosted_manage_registry_console", EVERY, &["cockpit/kubernetes"]),
    ("openshift_cluster_monitoring_operator_install", 11..=11, &["cluster-monitoring-operator"]),
    ("openshift_web_console_install", 9..=11, &[hosted::WEB_CONSOLE.name]),
    ("openshift_console_install", 11..=11, &[hosted::CONSOLE.name]),
    ("openshift_enable_service_catalog", 7..=11, &[hosted::CATALOG.name]),
    ("template_service_broker_install", 9..=11, &[hosted::CATALOG.name, hosted::TEMPLATE_BROKER.name]),
    ("ansible_service_broker_install", 7..=11, &[hosted::CATALOG.name, hosted::ANSIBLE_BROKER.name]),
];

const KUBERNETES: &[Switch] = &[
    ("kubernetes_metrics_server", EVERY, &[kubernetes::METRICS.name]),
    ("kubernetes_network_policy", EVERY, &[kubernetes::POLICIES.name]),
    ("kubernetes_storage", EVERY, &[kubernetes::PROVISIONER.name]),
];

/// The images that have a variable of their own.
const NAMED: &[(&str, &Image)] = &[
    ("ansible_service_broker_image", &hosted::ANSIBLE_BROKER),
    ("kubernetes_ingress_image", &kubernetes::INGRESS),
    ("kubernetes_network_policy_image", &kubernetes::POLICIES),
    ("kubernetes_registry_image", &kubernetes::REGISTRY),
    ("kubernetes_alertmanager_image", &kubernetes::ALERTMANAGER),
    ("kubernetes_metrics_server_image", &kubernetes::METRICS),
    ("kubernetes_node_exporter_image", &kubernetes::EXPORTER),
    ("kubernetes_prometheus_image", &kubernetes::PROMETHEUS),
    ("kubernetes_storage_image", &kubernetes::PROVISIONER),
];

pub fn variables(flavour: &Flavour, edition: Edition, images: &[&str]) -> Vec<Variable> {
    let switches = match flavour {
        Flavour::Origin(_) | Flavour::Base => ORIGIN,
        Flavour::Kubernetes => KUBERNETES,
    };
    let off = switches
        .iter()
        .filter(|(_, releases, _)| edition.is_in(releases))
        .filter(|(_, _, needed)| !needed.iter().all(|image| images.contains(image)))
        .map(|(variable, ..)| (*variable, json!(false)));
    let named = NAMED
        .iter()
        .filter(|(_, image)| images.contains(&image.name))
        .map(|(variable, image)| (*variable, json!(in_registry(&image.reference(edition)))));
    let helper = in_registry(&TEST_IMAGE.reference(edition));
    let rights = crate::workspace().join("xtask/src/lab/assets/summaries.yaml");
    let needs = [
        (kubernetes::PROVISIONER.name, ("kubernetes_storage_helper_image", json!(helper))),
        (kubernetes::METRICS.name, ("install_manifests", json!(rights))),
    ];
    let needs = needs.into_iter().filter(|(image, _)| images.contains(image));
    off.chain(named).chain(needs.map(|(_, variable)| variable)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_broker_is_off_without_the_catalog() {
        let off = ("template_service_broker_install", json!(false));
        let origin = Flavour::Origin("release".into());
        let (broker, catalog) = (hosted::TEMPLATE_BROKER.name, hosted::CATALOG.name);
        assert!(variables(&origin, Edition::LATEST, &[broker]).contains(&off));
        assert!(!variables(&origin, Edition::LATEST, &[broker, catalog]).contains(&off));
    }
}
