//! What a host has only up to 3.9, or only from 3.10, and so loses when it goes from one to the other.

use cluster::{Cluster, Host, pair_paths};
use live::Live;
use resources::system::Footprint;

use super::{NODE, PODS, UNITS, etcd::RunAs, pods, units::node::SWITCH};

/// The node's CA is the last to go, since it tells that the host has yet to finish its move.
pub(super) fn of_units(cluster: &Cluster, live: &Live, host: &Host) -> Footprint {
    let release = cluster.config.release;
    let prefix = release.deployment.prefix();
    let servers = release.previous().map(|it| it.master_units()).unwrap_or_default();
    let mut settings = vec![UNITS.kubeconfig_of(host)];
    let stems = ["server".to_owned(), format!("system:node:{}", host.node_name)];
    settings.extend(stems.iter().flat_map(|stem| pair_paths(&format!("{NODE}/{stem}"))));
    for unit in &servers {
        settings.push(format!("/etc/systemd/system/{unit}.service"));
        settings.push(format!("/etc/sysconfig/{unit}"));
    }
    let (node, etcd) = (release.deployment.node_package(), RunAs::Container.name());
    let helper = format!("{node}-dep");
    let of_containers = [etcd, SWITCH, &helper];
    settings.extend(of_containers.map(|it| format!("/etc/systemd/system/{it}.service")));
    // These come before the packages' programs in a shell's path.
    if live.api_tag(host).is_some() {
        let programs = ["oc", "kubectl", "openshift", "oadm"];
        settings.extend(programs.map(|it| format!("/usr/local/bin/{it}")));
    }
    settings.push(UNITS.node_ca.into());
    let others = [
        // The node's unit is replaced, and the new one would not stop the old one's container.
        (live.node_tag(host).is_some(), node),
        (cluster.config.network.sdn.is_some(), SWITCH),
        (host.roles.etcd, RunAs::Package.name()),
        (host.roles.etcd, etcd),
    ];
    let others = others.into_iter().filter(|(runs, _)| *runs).map(|(_, unit)| unit.to_owned());
    Footprint {
        units: servers.into_iter().rev().chain(others).collect(),
        packages: ["master", "sdn-ovs"].map(|name| format!("{prefix}-{name}")).into(),
        settings,
        ..Footprint::default()
    }
}

pub(super) fn of_pods(cluster: &Cluster, host: &Host) -> Footprint {
    let manifests = [PODS.api_manifest, PODS.etcd_manifest].into_iter();
    let manifests = manifests.chain(PODS.controller_manifests.iter().copied());
    let of_node = [
        ".kubelet-config.yaml",
        "bootstrap-node-config.yaml",
        "bootstrap.kubeconfig",
        "node.kubeconfig",
        "certificates/kubelet-client-current.pem",
        "certificates/kubelet-server-current.pem",
    ];
    let mut settings = Vec::from_iter(manifests.map(str::to_owned));
    settings.extend(of_node.map(|name| format!("{NODE}/{name}")));
    settings.extend(pods::master::commands().map(|it| it.path().to_owned()));
    settings.push(PODS.node_ca.into());
    // No older release has the first, and a containerized host has none, so nothing replaces them.
    let all = ["-hyperkube", "-node", "-clients", ""];
    let suffixes = if host.config.containers.is_some() { &all[..] } else { &all[..1] };
    let prefix = cluster.config.release.deployment.prefix();
    Footprint {
        packages: suffixes.iter().map(|it| format!("{prefix}{it}")).collect(),
        settings,
        ..Footprint::default()
    }
}
