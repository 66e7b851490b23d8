//! The runtime of a host's pods.

use cluster::{Cluster, Host};
use resources::{
    system::{Package, Runtime},
    yaml,
};

pub(super) fn of(host: &Host) -> Runtime {
    if host.config.runtime.crio { Runtime::Crio } else { Runtime::Docker }
}

pub(super) fn packages(cluster: &Cluster, host: &Host) -> Vec<Package> {
    let config = &host.config.runtime;
    let mut packages = Vec::new();
    if config.crio {
        // It is numbered like the release's Kubernetes.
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

pub(super) fn installed(node_config: &[u8]) -> Option<Runtime> {
    let is_remote =
        yaml::read(node_config).ok()?["kubeletArguments"]["container-runtime"][0] == "remote";
    Some(if is_remote { Runtime::Crio } else { Runtime::Docker })
}
