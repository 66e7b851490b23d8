//! A host's repositories, and all its packages in one transaction.

use cluster::Host;
use engine::Step;
use resources::system::{File, Package, Packages};

use super::{PACKAGES, firewall, system};
use crate::{Install, formats};

pub(super) fn describe(install: &Install, host: &Host) -> Step {
    let Install { cluster, plane, .. } = install;
    let defaults = plane.repositories(cluster, host);
    // Written even when empty, so that a repository that left the inventory leaves the host.
    let repositories = File::new(
        "/etc/yum.repos.d/install.repo",
        formats::repositories(defaults.iter().chain(&host.config.packages.repositories)),
    );
    let mut packages = plane.packages(cluster, host);
    packages.extend(host.roles.balancer.then(|| Package::any("haproxy")));
    packages.extend(crate::nfs::package(cluster, host));
    packages.extend(firewall::packages(install, host));
    packages.extend(system::packages(install, host));
    Step::on(&host.name, PACKAGES).with(repositories.private_if_needed()).with(Packages(packages))
}
