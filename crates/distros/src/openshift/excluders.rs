//! The excluder packages, which keep `yum update` from upgrading OpenShift and Docker.

use cluster::{Cluster, Distribution, Host};
use host::sh;
use resources::system::{Command, Package};

use crate::Excluders;

fn names(cluster: &Cluster, host: &Host) -> Vec<String> {
    let (release, config) = (cluster.config.release, &host.config);
    // On Fedora the excluders edit a file that dnf does not read.
    let is_el = Distribution::of(&host.survey.facts.os) == Some(Distribution::EnterpriseLinux);
    if !is_el || !(host.roles.master || host.roles.node) {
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

pub(super) fn of(cluster: &Cluster, host: &Host) -> Excluders {
    let (names, config) = (names(cluster, host), &cluster.config);
    let in_force = |name| {
        let program = format!("/usr/sbin/{name}");
        Command::new(
            format!("{name} in force"),
            sh!("{} status", program),
            sh!("{} exclude", program),
        )
    };
    Excluders {
        packages: names
            .iter()
            .map(|name| Package::pinned(name, &config.software.package_version))
            .collect(),
        in_force: names.iter().map(in_force).collect(),
        program: format!("/usr/sbin/{}-excluder", config.release.deployment.prefix()),
    }
}
