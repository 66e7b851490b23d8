//! Systems on which the release cannot be installed.

use cluster::{Cluster, Distribution, Host, Version};

use crate::Problem;

pub(crate) fn operating_system(cluster: &Cluster, host: &Host) -> Vec<Problem> {
    let (release, os) = (cluster.config.release, &host.survey.facts.os);
    if os.ostree {
        return vec![Problem::error(
            "is an Atomic or CoreOS host, on which packages cannot be installed",
            "use a host with yum or dnf",
        )];
    }
    let is_this = |(system, majors): &(Distribution, std::ops::RangeInclusive<u32>)| {
        Distribution::of(os) == Some(*system)
            && os.major().is_some_and(|major| majors.contains(&major))
    };
    if release.systems.iter().any(is_this) {
        return Vec::new();
    }
    let systems =
        release.systems.iter().map(|(system, majors)| match (majors.start(), majors.end()) {
            (first, last) if first == last => format!("{system} {first}"),
            (first, &u32::MAX) => format!("{system} {first} or later"),
            (first, last) => format!("{system} {first} to {last}"),
        });
    vec![Problem::error(
        format!("runs {os}, but {release} needs {}", systems.collect::<Vec<_>>().join(", or ")),
        "use one of those",
    )]
}

pub(crate) fn cgroup_version(cluster: &Cluster, host: &Host) -> Vec<Problem> {
    let release = cluster.config.release;
    let problem = || {
        Problem::error(
            format!("uses cgroup v2, on which {release} cannot run"),
            "boot it with systemd.unified_cgroup_hierarchy=0",
        )
    };
    Vec::from_iter(
        (host.roles.node && host.survey.facts.cgroup_v2 && !release.runs_on_cgroup_v2)
            .then(problem),
    )
}

pub(crate) fn package_version(cluster: &Cluster, host: &Host) -> Vec<Problem> {
    let Some(installed) = &host.survey.installed_version else { return Vec::new() };
    let wanted = &cluster.config.software.package_version;
    let matches = |(has, wants): (Version, Version)| {
        has.minor == wants.minor && wants.patch.is_none_or(|_| has.patch == wants.patch)
    };
    if installed.parse().ok().zip(wanted.parse().ok()).is_some_and(matches) {
        return Vec::new();
    }
    let message = format!(
        "has {} {installed} installed, but the inventory asks for {wanted}",
        cluster.config.release.deployment.node_package()
    );
    vec![Problem::error(
        message,
        "install does not upgrade or downgrade: name the installed version in the inventory",
    )]
}
