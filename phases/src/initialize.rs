//! What is read from the hosts before the graph is built, and when it rules a run out.

use std::collections::HashMap;

use cluster::{
    Cluster, Finding, Host,
    variables::{
        CLUSTER_HOSTNAME, CLUSTER_PUBLIC_HOSTNAME, HOST_SUBNET_LENGTH, POD_CIDR, SERVICE_CIDR,
    },
};
use host::HostName;

use crate::{etcd, plane, plane::Plane, trust};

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
    paths.extend(host.roles.etcd.then(|| plane.layout().etcd_settings.to_owned()));
    paths
}

pub(crate) fn conflicts(cluster: &Cluster, plane: &dyn Plane, stored: &Stored) -> Vec<Finding> {
    let mut findings = shadowed_names(cluster);
    for host in &cluster.hosts {
        let has_files = stored.0.get(&host.name).is_some_and(|files| !files.is_empty());
        if has_files && !host.survey.managed {
            let finding =
                Finding::error("foreign_cluster", "carries a cluster that install did not build");
            findings.push(
                finding.help("install does not take clusters over; use a bare host").on(&host.name),
            );
        } else {
            findings.extend(changed_networks(cluster, plane, host, stored));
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
