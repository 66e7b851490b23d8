//! A host's repositories, and all its packages in one transaction.

use cluster::{Host, Product};
use engine::Step;
use resources::system::{File, Package, Packages};

use super::{PACKAGES, excluders, firewall, subscription, system};
use crate::{Install, formats};

/// The first file that any host is given.
pub const REPOSITORIES: &str = "/etc/yum.repos.d/install.repo";

/// Written even when empty, so that a repository that left the inventory leaves the host.
pub(super) fn repositories(install: &Install, host: &Host) -> File {
    let defaults = install.plane.repositories(install.cluster, host);
    let all = defaults.iter().chain(&host.config.packages.repositories);
    File::new(REPOSITORIES, formats::repositories(all)).private_if_needed()
}

pub(super) fn wanted(install: &Install, host: &Host) -> Packages {
    let Install { cluster, plane, .. } = install;
    let mut packages = plane.packages(cluster, host);
    packages.extend(excluders::packages(cluster, host));
    packages.extend(host.roles.balancer.then(|| Package::any("haproxy")));
    packages.extend(crate::nfs::package(cluster, host));
    packages.extend(firewall::packages(install, host));
    packages.extend(system::packages(host));
    match cluster.config.release.product {
        Product::OpenShift => Packages::new(packages).despite(excluders::of_openshift(cluster)),
        Product::Kubernetes => Packages::new(packages),
    }
}

pub(super) fn step(install: &Install, host: &Host) -> Step {
    let Install { cluster, plane, .. } = install;
    Step::on(&host.name, PACKAGES)
        .with_all(subscription::commands(cluster, host))
        .with(repositories(install, host))
        .with_all(plane.before_packages(host))
        .with(wanted(install, host))
        .with_all(excluders::in_force(cluster, host))
}
