//! The runtime of a host's pods.

use cluster::{Cluster, Host};
use engine::Resources;
use resources::{
    Result,
    system::{Package, Runtime},
};

pub(super) fn of(host: &Host) -> Runtime {
    if host.config.runtime.crio { Runtime::Crio } else { Runtime::Docker }
}

pub(super) fn packages(cluster: &Cluster, host: &Host) -> Vec<Package> {
    let config = &host.config.runtime;
    let mut packages = Vec::new();
    if config.crio {
        // CRI-O's version follows that of the release's Kubernetes.
        let version = format!("1.{}", cluster.config.release.minor.1);
        packages.extend([Package::pinned("cri-o", version), Package::any("cri-tools")]);
    }
    if !config.crio || config.builds_with_docker {
        let pinned =
            config.docker.version.as_ref().map(|version| Package::pinned("docker", version));
        packages.push(pinned.unwrap_or_else(|| Package::any("docker")));
    }
    packages
}

pub(super) fn describe(cluster: &Cluster, host: &Host) -> Result<Resources> {
    if of(host) == Runtime::Docker {
        return Ok(super::docker::describe(cluster, host));
    }
    let for_builds =
        host.config.runtime.builds_with_docker.then(|| super::docker::describe(cluster, host));
    Ok(super::crio::describe(cluster, host)?
        .and(for_builds.unwrap_or_default())
        .until(Runtime::Crio.serves()))
}
