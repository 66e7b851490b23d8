//! Which version each host runs.

use cluster::{Cluster, Host, Layout, Version};
use live::{Live, services};

/// The tag of a containerized host's images.
pub(super) fn tag(live: &Live, host: &Host) -> Option<String> {
    services::settings().find_map(|(_, path)| services::recorded_tag(live.file(host, &path)?))
}

/// Whether the host has yet to finish its move from 3.9's units to static pods.
pub(super) fn awaits_pods(spec: &Cluster, live: &Live, host: &Host) -> bool {
    let has_units = || {
        let mut settings = services::settings().filter_map(|(_, path)| live.file(host, &path));
        settings.any(|it| services::recorded_release(it).is_some())
            // openshift-ansible's upgrade leaves this file behind.
            || (!host.survey.is_inherited() && live.file(host, Layout::UNITS.node_ca).is_some())
    };
    *spec.layout() == Layout::PODS && has_units()
}

/// That of its packages or, if it is containerized, of its images. `None` if it has neither.
pub(super) fn programs(spec: &Cluster, live: &Live, host: &Host) -> Option<Version> {
    let tagged = tag(live, host).and_then(|it| it.parse().ok());
    let installed = tagged.or(host.survey.release()).filter(|_| host.survey.managed)?;
    let previous = spec.config.release.previous().filter(|_| awaits_pods(spec, live, host));
    Some(previous.filter(|it| it.minor < installed.minor).map_or(installed, |it| it.version()))
}

/// That of each server of the control plane.
pub(super) fn servers(spec: &Cluster, live: &Live) -> Vec<Version> {
    let of_master = |master| {
        let pods = Vec::from_iter(live.on(master).server_versions());
        match pods.is_empty() || awaits_pods(spec, live, master) {
            true => Vec::from_iter(programs(spec, live, master)),
            false => pods,
        }
    };
    // A tag such as v3.11 does not tell the patch release that was pulled with the packages.
    let all = Vec::from_iter(spec.hosts.iter().filter_map(|it| programs(spec, live, it)));
    let with_patch = |version: Version| {
        let alike =
            all.iter().copied().filter(|it| it.minor == version.minor && it.patch.is_some());
        alike.min().filter(|_| version.patch.is_none()).unwrap_or(version)
    };
    spec.masters().flat_map(of_master).map(with_patch).collect()
}
