//! The packages, and their upstream repositories.

use cluster::{Cluster, Distribution, Host, PodNetwork, Repository, Version};
use host::sh;
use resources::system::{Command, Package, Port};

use super::{
    CONTROLLERS_PORT, DNS_PORT, MASTER_CONFIG, OpenShift, crio, excluders, pods, runtime,
    sandbox_image, units,
};
use crate::{
    Distro as _, Images, Software,
    common::{repository, signed_repository},
};

pub(super) fn of(distro: OpenShift, cluster: &Cluster, host: &Host) -> Software {
    let (roles, image) = (host.roles, |name| cluster.config.software.image(name));
    let mut ports = Vec::new();
    if roles.master {
        ports.extend([Port::tcp(CONTROLLERS_PORT), Port::tcp(DNS_PORT), Port::udp(DNS_PORT)]);
    }
    ports.extend((roles.node && host.config.runtime.crio).then(|| Port::tcp(crio::STREAM_PORT)));
    let mut images = Images {
        units: Vec::from_iter(roles.node.then(|| sandbox_image(cluster))),
        on_demand: ["deployer", "docker-builder", "recycler"].map(image).into(),
        ..Images::default()
    };
    if distro == OpenShift::Units {
        images.units.extend(units::images(cluster, host));
        images.on_demand.push(image("sti-builder"));
    } else {
        (images.master, images.node) = (vec![pods::master::image(cluster)], vec![image("node")]);
    }
    let has_master_package =
        distro == OpenShift::Units && roles.master && host.config.containers.is_none();
    Software {
        repositories: repositories(distro, cluster, host),
        before_packages: has_master_package.then(empty_master_config),
        packages: packages(distro, cluster, host),
        tied: tied(cluster, host),
        updated: Vec::new(),
        excluders: Some(excluders::of(cluster, host)),
        ports,
        images,
    }
}

/// Without a `master-config.yaml`, installing the master package generates a cluster and a CA.
fn empty_master_config() -> Command {
    let create = sh!("install -D -m 600 /dev/null {}", MASTER_CONFIG);
    Command::new("no cluster of the package's own", sh!("test -e {}", MASTER_CONFIG), create)
}

fn repositories(distro: OpenShift, cluster: &Cluster, host: &Host) -> Vec<Repository> {
    let Host { roles, config, .. } = host;
    // Fedora carries the packages itself.
    let is_el = Distribution::of(&host.survey.facts.os) == Some(Distribution::EnterpriseLinux);
    let is_wanted = config.packages.default_repositories && is_el;
    let Some(folder) = cluster.config.release.centos_folder().filter(|_| is_wanted) else {
        return Vec::new();
    };
    // yum caches metadata by repository id, so each release gets its own.
    let id = format!("okd-{}", cluster.config.release.version());
    let released = signed_repository(
        &id,
        &format!("https://vault.centos.org/7.9.2009/paas/{folder}/"),
        "https://www.centos.org/keys/RPM-GPG-KEY-CentOS-SIG-PaaS",
    );
    let testing = config.packages.testing.then(|| {
        let url = format!("https://buildlogs.centos.org/centos/7/paas/{folder}/");
        repository(&format!("{id}-testing"), &url, &[("gpgcheck", "0")])
    });
    let own = [released].into_iter().chain(testing).filter(|_| roles.node || roles.master);
    own.chain((roles.etcd && distro.etcd_is_packaged(host)).then(etcd_repository)).collect()
}

/// CentOS 7's last extras have only etcd 3.3. These are the last that have 3.2 too.
fn etcd_repository() -> Repository {
    let options = [
        ("gpgcheck", "1"),
        ("gpgkey", "https://www.centos.org/keys/RPM-GPG-KEY-CentOS-7"),
        ("includepkgs", "etcd"),
        ("skip_if_unavailable", "1"),
    ];
    repository("okd-etcd", "https://vault.centos.org/7.6.1810/extras/$basearch/", &options)
}

/// A host keeps the etcd that it has. A new member gets the others' minor release, since it could
/// not join them with an older one.
fn etcd_package(distro: OpenShift, cluster: &Cluster, host: &Host) -> Package {
    let members = cluster.etcd_members().filter(|it| distro.etcd_is_packaged(it));
    let installed = members.filter_map(|it| it.survey.etcd_package).min();
    match (installed, &cluster.config.software.etcd_version) {
        _ if host.survey.etcd_package.is_some() => Package::any("etcd"),
        (Some(it), _) => Package::preferably("etcd", Version { patch: None, ..it }.to_string()),
        (None, Some(named)) => Package::pinned("etcd", named),
        // No release of OpenShift 3 was qualified with a later one.
        (None, None) => Package::preferably("etcd", "3.2"),
    }
}

/// Left to itself, yum 3 takes these to their newest version in an upgrade, and nowhere in its undoing.
fn tied(cluster: &Cluster, host: &Host) -> Vec<Package> {
    let release = cluster.config.release;
    let prefix = release.deployment.prefix();
    let name = match release.units() {
        None => Some(prefix.to_owned()),
        Some(units) => units.has_tuned_package.then(|| format!("tuned-profiles-{prefix}-node")),
    };
    Vec::from_iter(name.map(|it| Package::pinned(it, cluster.package_version(host))))
}

fn packages(distro: OpenShift, cluster: &Cluster, host: &Host) -> Vec<Package> {
    let (config, roles) = (&cluster.config, host.roles);
    let mut own = Vec::new();
    if config.release.units().is_none() {
        own.extend(roles.node.then_some(["-node", "-hyperkube", "-clients"]).into_iter().flatten());
    } else if host.config.containers.is_none() {
        own.extend((roles.master || roles.node).then_some(["", "-clients"]).into_iter().flatten());
        own.extend(roles.master.then_some("-master"));
        own.extend(roles.node.then_some("-node"));
        own.extend((roles.node && config.network.mode == PodNetwork::Sdn).then_some("-sdn-ovs"));
    }
    let pinned = |suffix| {
        let name = format!("{}{suffix}", config.release.deployment.prefix());
        Package::pinned(name, cluster.package_version(host))
    };
    let mut packages: Vec<_> = own.into_iter().map(pinned).collect();
    packages.extend(
        (roles.etcd && distro.etcd_is_packaged(host)).then(|| etcd_package(distro, cluster, host)),
    );
    if distro.runtime(host).is_some() {
        packages.extend(runtime::packages(cluster, host));
    }
    if roles.node {
        packages.extend(
            ["iptables", "conntrack-tools", "dnsmasq", "ca-certificates"].map(Package::any),
        );
        packages.extend(
            config.network.mode.has_bridge().then(|| Package::any("containernetworking-plugins")),
        );
    }
    packages
}
