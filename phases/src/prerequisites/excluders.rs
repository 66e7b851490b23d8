//! OpenShift's packages that keep a system update away from the cluster's own, and from Docker.

use cluster::{Cluster, Distribution, Host, Product};
use host::sh;
use resources::system::{Command, Package};

fn names(cluster: &Cluster, host: &Host) -> Vec<String> {
    let (release, config) = (cluster.config.release, &host.config);
    // On Fedora they edit a file that dnf does not read.
    let is_el = Distribution::of(&host.survey.facts.os) == Some(Distribution::EnterpriseLinux);
    if release.product != Product::OpenShift || !is_el || !(host.roles.master || host.roles.node) {
        return Vec::new();
    }
    [
        (config.packages.openshift_excluder, "excluder"),
        (config.packages.docker_excluder, "docker-excluder"),
    ]
    .into_iter()
    .filter(|(asked, _)| asked.unwrap_or(config.containers.is_none()))
    .map(|(_, name)| format!("{}-{name}", release.deployment.prefix()))
    .collect()
}

pub(super) fn packages(cluster: &Cluster, host: &Host) -> Vec<Package> {
    let pinned = |name| Package::pinned(name, &cluster.config.software.package_version);
    names(cluster, host).into_iter().map(pinned).collect()
}

/// The program that hides OpenShift's own packages.
pub(super) fn of_openshift(cluster: &Cluster) -> String {
    format!("/usr/sbin/{}-excluder", cluster.config.release.deployment.prefix())
}

pub(super) fn in_force(cluster: &Cluster, host: &Host) -> Vec<Command> {
    let command = |name| {
        let program = format!("/usr/sbin/{name}");
        Command::new(
            format!("{name} in force"),
            sh!("{} status", program),
            sh!("{} exclude", program),
        )
    };
    names(cluster, host).into_iter().map(command).collect()
}
