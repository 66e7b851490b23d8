//! What a host's own files say of the cluster that it carries.

use cluster::{
    Cluster, Deployment, Finding, Host, Version,
    variables::{CONTAINERIZED, DEPLOYMENT_TYPE},
};
use resources::yaml;
use serde_json::Value;

use super::units;
use crate::{
    Stored, formats,
    plane::{InstalledNetworks, InstalledSdn},
};

pub(super) fn networks(master_config: &[u8]) -> InstalledNetworks {
    let config = yaml::read(master_config).unwrap_or_default();
    let (network, text) =
        (&config["networkConfig"], |value: &Value| value.as_str().map(str::to_owned));
    let listed = &network["clusterNetworks"][0];
    let bits = listed["hostSubnetLength"].as_u64().or(network["hostSubnetLength"].as_u64());
    InstalledNetworks {
        pods: text(&listed["cidr"]).or(text(&network["clusterNetworkCIDR"])),
        services: text(&network["serviceNetworkCIDR"]),
        host_bits: bits.map(|bits| bits.to_string()),
    }
}

pub(super) fn sdn(master_config: &[u8]) -> Option<InstalledSdn> {
    let network = &yaml::read(master_config).ok()?["networkConfig"];
    Some(InstalledSdn {
        plugin: network["networkPluginName"].as_str()?.parse().ok(),
        port: network["vxlanPort"].as_u64().and_then(|port| port.try_into().ok()),
    })
}

/// The settings of the services by which each edition is known.
pub(super) fn settings() -> impl Iterator<Item = (Deployment, String)> {
    [Deployment::Origin, Deployment::OpenshiftEnterprise].into_iter().flat_map(|edition| {
        ["node", "master-api"]
            .map(|name| (edition, format!("/etc/sysconfig/{}-{name}", edition.prefix())))
    })
}

/// The files in which [`recorded_release`] may find one.
pub fn release_records(deployment: Deployment) -> Vec<String> {
    settings().filter(|(edition, _)| *edition == deployment).map(|(_, path)| path).collect()
}

pub fn recorded_release(settings: &[u8]) -> Option<Version> {
    let text = String::from_utf8_lossy(settings);
    text.lines().find_map(|line| line.strip_prefix(units::RELEASE)?.strip_prefix('=')?.parse().ok())
}

/// A containerized host has no package to tell its release by.
pub(super) fn other(cluster: &Cluster, host: &Host, stored: &Stored) -> Option<Finding> {
    let wanted = cluster.config.release;
    let refusal = |(edition, path): (Deployment, String)| {
        let text = String::from_utf8_lossy(stored.get(host, &path)?);
        // The packages' own files say nothing of a cluster.
        let ours = text.strip_prefix(formats::HEADER)?;
        let is_containerized = ours.contains(&format!("{}=", units::IMAGE_VERSION));
        let release = recorded_release(ours.as_bytes());
        Some(if edition != wanted.deployment {
            (edition.to_string(), format!("set {DEPLOYMENT_TYPE}={edition}"))
        } else if let Some(release) = release.filter(|release| release.minor != wanted.minor) {
            (format!("{edition} {release}"), "name that release; install does not upgrade".into())
        } else if is_containerized != host.config.containers.is_some() {
            let way = if is_containerized { "in containers" } else { "from packages" };
            (format!("{wanted} {way}"), format!("set {CONTAINERIZED}={is_containerized} for it"))
        } else {
            return None;
        })
    };
    let (runs, help) = settings().find_map(refusal)?;
    let message = format!("runs {runs}, which is not what the inventory asks for");
    Some(Finding::error("installed_release", message).help(help))
}
