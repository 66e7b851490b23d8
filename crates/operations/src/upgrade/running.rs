//! Which version each host runs.

use cluster::{Cluster, Host, Layout, Version};
use live::{Adopted, Live, Upgraded, services};

/// Whether the host has yet to finish its move from 3.9's units to static pods.
pub(super) fn awaits_pods(spec: &Cluster, live: &Live, host: &Host) -> bool {
    // openshift-ansible's own upgrade leaves the older node's CA behind.
    let had_our_units = || {
        !host.survey.is_inherited()
            || Adopted::recorded_upgrade(spec, live) == Some(Upgraded::FromUnits)
    };
    let has_units = || {
        let mut settings = services::settings().filter_map(|(_, path)| live.file(host, &path));
        settings.any(|it| services::recorded_release(it).is_some())
            || (live.file(host, Layout::UNITS.node_ca).is_some() && had_our_units())
    };
    *spec.layout() == Layout::PODS && has_units()
}

/// That of its packages or, if it is containerized, of its images. `None` if it has neither.
pub(super) fn programs(spec: &Cluster, live: &Live, host: &Host) -> Option<Version> {
    let tagged = live.node_tag(host).or_else(|| live.api_tag(host)).and_then(|it| it.parse().ok());
    let installed = tagged.or(host.survey.release()).filter(|_| host.survey.managed)?;
    let previous = spec.config.release.previous().filter(|_| awaits_pods(spec, live, host));
    Some(previous.filter(|it| it.minor < installed.minor).map_or(installed, |it| it.version()))
}

/// That of each server of the control plane.
pub(super) fn servers(spec: &Cluster, live: &Live) -> Vec<Version> {
    let of_master = |master| {
        let pods = Vec::from_iter(live.on(master).server_versions());
        match pods.is_empty() || awaits_pods(spec, live, master) {
            // On the way through 3.8, a master's image is ahead of its node's.
            true => Vec::from_iter(match live.api_tag(master) {
                Some(tag) => tag.parse().ok(),
                None => programs(spec, live, master),
            }),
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
