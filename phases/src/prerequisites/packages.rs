//! A host's repositories, and all its packages in one transaction.

use cluster::{Cluster, Host};
use distros::{Context, Software};
use engine::{Resources, Step};
use live::marks;
use manifests::formats;
use resources::system::{
    Cache, Command, Downloaded, File, MovedPackages, Package, Packages, Runtime,
};

use super::{PACKAGES, firewall, kernel, storage_clients, subscription, system};

pub(super) fn step(&Context { cluster, intent, .. }: &Context, host: &Host) -> Step {
    Step::on(&host.name, PACKAGES).and(describe(cluster, host, |before, packages| {
        match intent.moves_packages {
            true => before.with(MovedPackages { along: Vec::new(), ..packages }),
            false => before.with(packages.packages),
        }
    }))
}

/// The host's packages at the release of `cluster`, with their runtime at its newest.
pub fn upgraded(cluster: &Cluster, host: &Host, cache: Cache) -> Resources {
    describe(cluster, host, |before, packages| before.with(MovedPackages { cache, ..packages }))
}

/// Fetches what [`upgraded`] will install, once the host has lost the packages `dropped`.
pub fn download(cluster: &Cluster, host: &Host, dropped: Vec<String>) -> Resources {
    let pinned = |name| Package::pinned(name, cluster.package_version(host));
    let software = distros::of(cluster).software(cluster, host);
    Resources::default().with_all(subscription::commands(cluster, host)).with(Downloaded {
        packages: moved(cluster, host, &software),
        dropped: dropped.into_iter().map(pinned).collect(),
        repositories: repositories(host, &software),
    })
}

fn describe(
    cluster: &Cluster,
    host: &Host,
    install: impl Fn(Resources, MovedPackages) -> Resources,
) -> Resources {
    let software = distros::of(cluster).software(cluster, host);
    let packages = moved(cluster, host, &software);
    let before = Resources::default()
        .with_all(subscription::commands(cluster, host))
        .with(repositories(host, &software))
        .with_all(software.before_packages);
    install(before, packages).with_all(software.excluders.into_iter().flat_map(|it| it.in_force))
}

fn moved(cluster: &Cluster, host: &Host, software: &Software) -> MovedPackages {
    let runtime =
        distros::of(cluster).runtime(host).filter(|it| *it != Runtime::Docker).map(Runtime::unit);
    let release = cluster.config.release;
    let units = runtime.into_iter().chain([release.deployment.node_package()]).map(str::to_owned);
    let servers = release.master_units().into_iter().filter(|_| host.roles.master);
    MovedPackages {
        packages: wanted(cluster, host, software),
        tied: software.tied.clone(),
        along: software.updated.clone(),
        units: units.chain(servers).collect(),
        cache: Cache::Discarded,
    }
}

/// For the checks: the packages that this phase will install, their `.repo` file, and the commands
/// that must have run before all the repositories can be queried.
pub fn to_check(cluster: &Cluster, host: &Host) -> (Packages, File, Vec<Command>) {
    let software = distros::of(cluster).software(cluster, host);
    let packages = wanted(cluster, host, &software).and(kernel::package(host));
    (packages, repositories(host, &software), subscription::commands(cluster, host))
}

/// Written even when empty, so that a repository removed from the inventory leaves the host too.
fn repositories(host: &Host, software: &Software) -> File {
    let all = software.repositories.iter().chain(&host.config.packages.repositories);
    File::new(marks::REPOSITORIES, formats::repositories(all)).private_if_needed()
}

fn wanted(cluster: &Cluster, host: &Host, software: &Software) -> Packages {
    let mut packages = software.packages.clone();
    packages.extend(software.excluders.iter().flat_map(|it| it.packages.clone()));
    packages.extend(cluster.runs_haproxy(host).then(|| Package::any("haproxy")));
    packages.extend(cluster.may_hold_address(host).then(|| Package::any("keepalived")));
    // For backups. A minimal system lacks it.
    packages.extend(host.roles.etcd.then(|| Package::any("tar")));
    packages.extend(crate::nfs::package(cluster, host));
    packages.extend(firewall::packages(cluster, host));
    packages.extend(system::packages(host));
    packages.extend(storage_clients::packages(host));
    match &software.excluders {
        Some(excluders) => Packages::new(packages).past_excluder(excluders.program.clone()),
        None => Packages::new(packages),
    }
}
