//! A kubespray inventory, read as one of ours: each [`Rule`] gives a variable of ours the value that
//! kubespray's variables imply. Where the inventory sets ours as well, that counts.

mod api;
mod bastion;
mod network;
mod node;
mod registries;
#[cfg(test)]
mod tests;
mod topology;

use inventory::{Value, Var};
pub use topology::IMPLIED_GROUPS;
pub(super) use {
    api::audit_policy,
    bastion::jump,
    node::group,
    topology::{groups, is_its_inventory},
};

use super::fields::warn;
use crate::{
    Finding,
    variables::{About, Vars, kubespray::*},
};

pub(crate) struct Rule {
    ours: &'static str,
    /// A fault in the value is reported at the first of these that is set.
    pub(crate) theirs: &'static [&'static About],
    how: How,
}

enum How {
    /// The value of their variable, which has the same form.
    Same,
    /// That, or else this default.
    Or(&'static str),
    By(fn(Vars) -> Option<Value>),
}

const fn rule_of(ours: &'static str, theirs: &'static [&'static About], how: How) -> Rule {
    Rule { ours, theirs, how }
}

use How::{By, Or, Same};

#[rustfmt::skip]
const RULES: &[Rule] = &[
    rule_of("openshift_deployment_type", &[], Or("kubernetes")),
    rule_of("kubernetes_version", &[KUBE_VERSION.about], Same),
    rule_of("debug_level", &[LOG_LEVEL.about], Same),
    rule_of("openshift_ip", &[ADDRESS.about], Same),
    rule_of("kubernetes_ip_ipv6", &[ADDRESS_6.about], Same),
    rule_of("openshift_public_ip", &[ACCESS_ADDRESS.about], By(node::access_address)),
    rule_of("openshift_kubelet_name_override", &[HOSTNAME.about], By(node::name)),
    rule_of("openshift_clock_enabled", &[NTP.about], Same),

    rule_of("install_pod_network", &[PLUGIN.about], By(network::mode)),
    rule_of("kubernetes_network_policy", &[POLICIES.about], By(network::policies)),
    rule_of("osm_cluster_network_cidr", &[PODS.about], Or("10.233.64.0/18")),
    rule_of("openshift_portal_net", &[SERVICES.about], Or("10.233.0.0/18")),
    rule_of("osm_host_subnet_length", &[NODE_PREFIX.about], By(network::host_bits)),
    rule_of("kubernetes_pod_cidr_ipv6", &[PODS_6.about], By(network::ipv6_pods)),
    rule_of("kubernetes_service_cidr_ipv6", &[SERVICES_6.about], By(network::ipv6_services)),
    rule_of("openshift_node_port_range", &[PORT_RANGE.about], Or("30000-32767")),
    rule_of("kubernetes_dns_domain", &[DOMAIN.about, CLUSTER_NAME.about], Same),
    rule_of("kubernetes_proxy_settings", &[KUBE_PROXY_MODE.about], By(network::proxy_settings)),
    rule_of("openshift_http_proxy", &[HTTP.about], Same),
    rule_of("openshift_https_proxy", &[HTTPS.about], Same),
    rule_of("openshift_no_proxy", &[BYPASS.about, MORE_BYPASS.about], By(network::bypass)),

    rule_of("openshift_use_crio", &[RUNTIME.about], By(registries::uses_crio)),
    rule_of("kubernetes_image_repository", &[KUBE_IMAGES.about], By(registries::repository)),
    rule_of("kubernetes_registry_mirrors", registries::MIRRORING, By(registries::mirrors)),
    rule_of("openshift_docker_insecure_registries", registries::MIRRORING, By(registries::insecure)),
    rule_of("openshift_additional_registry_credentials", &[CONTAINERD_LOGINS.about, CRIO_LOGINS.about], By(registries::logins)),

    rule_of("openshift_master_api_port", &[SECURE_PORT.about], Same),
    rule_of("openshift_master_cluster_hostname", &[BALANCER.about], By(api::address)),
    rule_of("openshift_master_cluster_public_hostname", &[BALANCER_NAME.about], By(api::name)),
    rule_of("kubernetes_api_balancer_port", &[BALANCER.about], By(api::port)),
    rule_of("kubernetes_api_local_balancer", &[ON_LOCALHOST.about], By(api::is_local)),
    rule_of("install_api_virtual_address", &[VIP_ADDRESS.about, VIP.about], By(api::virtual_address)),
    rule_of("kubernetes_api_names", &[MORE_NAMES.about, BALANCER_NAME.about], By(api::more_names)),
    rule_of("osm_api_server_args", &[API_FLAGS.about, OIDC.about, API_GATES.about, GATES.about], By(api::server_flags)),
    rule_of("osm_controller_args", &[CONTROLLER_FLAGS.about, CONTROLLER_BIND.about], By(api::controller_flags)),
    rule_of("osm_scheduler_args", &[SCHEDULER_FLAGS.about, SCHEDULER_BIND.about], By(api::scheduler_flags)),

    rule_of("kubernetes_external_cloud_provider", &[CLOUD.about], By(has_cloud_controller)),
    rule_of("kubernetes_metrics_server", &[METRICS.about], Or("false")),
    rule_of("kubernetes_storage", &[LOCAL_PATH.about], Or("false")),
    rule_of("openshift_hosted_manage_registry", &[OWN_REGISTRY.about], Or("false")),
    rule_of("openshift_hosted_manage_router", &[INGRESS.about], By(has_router)),
];

/// The variables of ours that follow kubespray's.
pub fn translated() -> impl Iterator<Item = &'static str> {
    RULES.iter().map(|rule| rule.ours)
}

pub(crate) fn rule(vars: Vars, ours: &About) -> Option<&'static Rule> {
    vars.is_kubespray.then(|| RULES.iter().find(|rule| rule.ours == ours.name()))?
}

impl Rule {
    pub(crate) fn apply(&self, vars: Vars) -> Option<Var> {
        let same = || {
            let mut given = self.theirs.iter().filter_map(|it| vars.value_of(it));
            given.find(|var| !var.value.is_null() && var.value != "").map(|var| var.into_owned())
        };
        let made = |value: Value| {
            let source = self.theirs.iter().find_map(|it| vars.source(it));
            Var {
                name: source.map_or(self.ours, |it| &it.name).to_owned(),
                text: value.as_str().map_or_else(|| value.to_string(), str::to_owned),
                value,
                location: source.map_or(&vars.host.location, |it| &it.location).clone(),
                is_literal: true,
                is_secret: false,
            }
        };
        match self.how {
            Same => same(),
            Or(default) => same().or_else(|| Some(made(default.into()))),
            By(derive) => derive(vars).map(made),
        }
    }
}

/// Has a finding speak of the variables and groups that the operator knows.
pub(super) fn reword(finding: &mut Finding) {
    const PLACES: [(&str, &str); 3] = [
        ("under [OSEv3:vars]", "in group_vars"),
        ("[masters]", "[kube_control_plane]"),
        ("[nodes]", "[kube_node]"),
    ];
    const ALIKE: [&str; 4] = [
        "osm_api_server_args",
        "osm_controller_args",
        "osm_scheduler_args",
        "openshift_kubelet_name_override",
    ];
    let alike = RULES.iter().filter(|it| !matches!(it.how, By(_)) || ALIKE.contains(&it.ours));
    let names = alike.filter_map(|it| Some((it.ours, it.theirs.first()?.name())));
    // A line that sets ours is spoken of by that name.
    let line = finding.location.as_ref().map(|it| it.text().to_owned()).unwrap_or_default();
    let names = Vec::from_iter(names.filter(|(ours, _)| !words(&line).any(|it| it == *ours)));
    for text in [&mut finding.message].into_iter().chain(&mut finding.help) {
        let theirs = |word| names.iter().find(|it| it.0 == word).map_or(word, |it| it.1);
        let renamed = String::from_iter(words(text).map(theirs));
        *text = PLACES.iter().fold(renamed, |text, (ours, theirs)| text.replace(ours, theirs));
    }
}

/// Cuts text into variables' names and what stands between them.
fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_of_name = |it: char| it.is_ascii_alphanumeric() || it == '_';
    std::iter::from_fn(move || {
        let is_name = is_of_name(rest.chars().next()?);
        let word;
        (word, rest) =
            rest.split_at(rest.find(|it| is_of_name(it) != is_name).unwrap_or(rest.len()));
        Some(word)
    })
}

fn has_cloud_controller(vars: Vars) -> Option<Value> {
    let is_external = vars.get(&CLOUD)?.0 == "external";
    if !is_external {
        vars.reject(&CLOUD, "must be `external`: Kubernetes no longer has clouds built in");
    }
    Some(is_external.into())
}

fn has_router(vars: Vars) -> Option<Value> {
    let is_wanted = vars.get(&INGRESS) == Some(true);
    if is_wanted {
        warn(
            vars,
            &INGRESS,
            "gives Traefik, which knows neither the class nginx nor its annotations",
        );
    }
    Some(is_wanted.into())
}
