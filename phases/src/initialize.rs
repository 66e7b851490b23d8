//! What is read from the hosts before the graph is built, and when it rules a run out.

use std::collections::HashMap;

use cluster::{
    Cluster, Finding, Host, Sdn,
    variables::{
        API_PORT, CLUSTER_HOSTNAME, CLUSTER_PUBLIC_HOSTNAME, HOST_SUBNET_LENGTH, NETWORK_PLUGIN,
        POD_CIDR, POD_NETWORK, SERVICE_CIDR, USE_CRIO, VXLAN_PORT,
    },
};
use host::HostName;
use resources::yaml;

use crate::{
    etcd,
    plane::{self, Layout, Plane},
    trust,
};

/// The content of those [`stored_paths`] that exist, by host.
#[derive(Default)]
pub struct Stored(pub HashMap<HostName, HashMap<String, Vec<u8>>>);

impl Stored {
    pub(crate) fn get(&self, host: &Host, path: &str) -> Option<&[u8]> {
        self.0.get(&host.name)?.get(path).map(Vec::as_slice)
    }
}

pub fn stored_paths(cluster: &Cluster, host: &Host) -> Vec<String> {
    let plane = plane::of(cluster);
    let mut paths = trust::stored_paths(cluster, plane, host);
    if host.roles.master {
        paths.extend(plane.layout().installed_settings.iter().map(|&path| path.to_owned()));
    }
    paths.extend([plane.kubelet_kubeconfig(host), plane.layout().kubelet_config.to_owned()]);
    paths.extend(plane.service_settings());
    paths.extend(other_layouts(plane).map(|layout| layout.node_ca.to_owned()));
    paths.extend(host.roles.etcd.then(|| plane.layout().etcd_settings.to_owned()));
    paths
}

fn other_layouts(plane: &dyn Plane) -> impl Iterator<Item = &'static Layout> {
    plane::LAYOUTS.into_iter().filter(|layout| layout.releases != plane.layout().releases)
}

pub(crate) fn conflicts(cluster: &Cluster, plane: &dyn Plane, stored: &Stored) -> Vec<Finding> {
    let (mut findings, packaged) = (shadowed_names(cluster), plane.service_settings());
    for host in &cluster.hosts {
        let tells = |(path, content): (&String, &Vec<u8>)| {
            if path == plane.layout().etcd_settings {
                etcd::installed_members(&String::from_utf8_lossy(content)).is_some()
            } else {
                !packaged.contains(path)
            }
        };
        let has_files = stored.0.get(&host.name).is_some_and(|files| files.iter().any(tells));
        if has_files && !host.survey.managed {
            let finding =
                Finding::error("foreign_cluster", "carries a cluster that install did not build");
            findings.push(
                finding.help("install does not take clusters over; use a bare host").on(&host.name),
            );
        } else if let Some(other) =
            other_layouts(plane).find(|other| stored.get(host, other.node_ca).is_some())
        {
            let message = format!(
                "carries {}, and the inventory asks for {}",
                other.releases, cluster.config.release
            );
            findings.push(
                Finding::error("foreign_cluster", message).help("use a bare host").on(&host.name),
            );
        } else if let Some(finding) = plane.other_install(cluster, host, stored) {
            findings.push(finding.on(&host.name));
        } else {
            findings.extend(changed_api_address(cluster, plane, host, stored));
            findings.extend(changed_runtime(cluster, plane, host, stored));
            findings.extend(changed_networks(cluster, plane, host, stored));
            findings.extend(changed_sdn(cluster, plane, host, stored));
            findings.extend(changed_membership(cluster, plane, host, stored));
        }
    }
    findings
}

fn changed_networks(
    cluster: &Cluster,
    plane: &dyn Plane,
    host: &Host,
    stored: &Stored,
) -> Vec<Finding> {
    let (installed, wanted) = (plane.installed_networks(host, stored), &cluster.config.network);
    let ranges = [
        (POD_CIDR.about, installed.pods, wanted.pods.to_string()),
        (SERVICE_CIDR.about, installed.services, wanted.services.to_string()),
        (HOST_SUBNET_LENGTH.about, installed.host_bits, (32 - wanted.node_prefix).to_string()),
    ];
    let changed = ranges.into_iter().filter_map(|(variable, installed, wanted)| {
        let (name, installed) =
            (variable.name(), installed.filter(|installed| *installed != wanted)?);
        let finding = Finding::error(
            "installed_network",
            format!("was installed with {name}={installed}, and the inventory has {wanted}"),
        );
        Some(
            finding
                .help(format!("it cannot be changed on a live cluster; set {name}={installed}"))
                .on(&host.name),
        )
    });
    changed.collect()
}

/// Every pod would lose its network. Between `routed` and `none`, the plugin is the operator's to swap.
fn changed_sdn(
    cluster: &Cluster,
    plane: &dyn Plane,
    host: &Host,
    stored: &Stored,
) -> Option<Finding> {
    let installed = plane.installed_sdn(host, stored)?;
    let port = installed.port.unwrap_or(Sdn::DEFAULT_PORT);
    let name = |plugin| format!("{NETWORK_PLUGIN}={}", <&str>::from(plugin));
    let (message, setting) = match (installed.plugin, cluster.config.network.sdn) {
        (None, Some(_)) => (
            "without OpenShift SDN, and the inventory asks for it".to_owned(),
            format!("{POD_NETWORK} to routed or none"),
        ),
        (Some(plugin), None) => (
            "with OpenShift SDN, and the inventory asks for another pod network".to_owned(),
            format!("{POD_NETWORK}=sdn and {}", name(plugin)),
        ),
        (Some(plugin), Some(wanted)) if plugin != wanted.plugin => (
            format!("with {}, and the inventory has {}", name(plugin), <&str>::from(wanted.plugin)),
            name(plugin),
        ),
        (Some(_), Some(wanted)) if port != wanted.port => (
            format!("with {VXLAN_PORT}={port}, and the inventory has {}", wanted.port),
            format!("{VXLAN_PORT}={port}"),
        ),
        _ => return None,
    };
    let finding = Finding::error("installed_network", format!("was installed {message}"));
    Some(
        finding
            .help(format!("it cannot be changed on a live cluster; set {setting}"))
            .on(&host.name),
    )
}

/// The masters' certificates would lose the name by which this kubelet knows them.
fn changed_api_address(
    cluster: &Cluster,
    plane: &dyn Plane,
    host: &Host,
    stored: &Stored,
) -> Option<Finding> {
    let kubeconfig = yaml::read(stored.get(host, &plane.kubelet_kubeconfig(host))?).ok()?;
    let (installed, wanted) = (
        kubeconfig["clusters"][0]["cluster"]["server"].as_str()?,
        plane::kubelet_server(cluster, host),
    );
    (installed != wanted).then(|| {
        let finding = Finding::error("installed_api", format!("reaches the API at {installed}, and the inventory makes that {wanted}"));
        finding.help(format!("it cannot be changed on a live cluster; restore {CLUSTER_HOSTNAME}, [lb] and {API_PORT}")).on(&host.name)
    })
}

fn changed_runtime(
    cluster: &Cluster,
    plane: &dyn Plane,
    host: &Host,
    stored: &Stored,
) -> Option<Finding> {
    let installed = plane.installed_runtime(stored.get(host, plane.layout().kubelet_config)?)?;
    (Some(installed) != plane.runtime(cluster, host)).then(|| {
        let finding = Finding::error(
            "installed_runtime",
            "runs its pods with another container runtime than the inventory's",
        );
        finding
            .help(format!("it cannot be changed under running pods; restore {USE_CRIO}"))
            .on(&host.name)
    })
}

fn changed_membership(
    cluster: &Cluster,
    plane: &dyn Plane,
    host: &Host,
    stored: &Stored,
) -> Option<Finding> {
    let settings = String::from_utf8_lossy(stored.get(host, plane.layout().etcd_settings)?);
    let installed = etcd::installed_members(&settings)?;
    (installed != etcd::members(cluster)).then(|| {
        let finding = Finding::error(
            "etcd_members",
            format!("belongs to an etcd cluster of {installed}, which is not the inventory's"),
        );
        finding
            .help(
                "install does not add, remove or readdress etcd members; restore [etcd] as it was",
            )
            .on(&host.name)
    })
}

/// The cluster's own parts trust only its CA, so their name for the API must keep its certificate.
fn shadowed_names(cluster: &Cluster) -> Vec<Finding> {
    let internal = cluster.api_hostname.as_str();
    let covers = |name: &&String| {
        *name == internal
            || name.strip_prefix("*.").is_some_and(|domain| {
                internal.split_once('.').is_some_and(|(_, rest)| rest == domain)
            })
    };
    let names = cluster.config.api.named_certificates.iter().flat_map(|named| &named.names);
    let finding = |name| {
        Finding::error("named_certificate", format!("a named certificate for {name} would also be served to the nodes, which reach the API as {internal}"))
            .help(format!("make {CLUSTER_HOSTNAME} differ from {CLUSTER_PUBLIC_HOSTNAME}, and list only public `names`"))
    };
    names.filter(covers).map(finding).collect()
}
