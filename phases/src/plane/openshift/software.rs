//! The packages, and their makers' repositories.

use cluster::{Cluster, Distribution, Host, PodNetwork, Repository};
use resources::system::Package;

use super::runtime;
use crate::plane::{
    self,
    common::{repository, signed_repository},
};

pub(super) fn repositories(cluster: &Cluster, host: &Host) -> Vec<Repository> {
    let Host { roles, config, .. } = host;
    // Fedora carries the packages itself.
    let is_el = Distribution::of(&host.survey.facts.os) == Some(Distribution::EnterpriseLinux);
    let is_wanted = config.packages.default_repositories && is_el && (roles.node || roles.master);
    let Some(folder) = cluster.config.release.centos_folder().filter(|_| is_wanted) else {
        return Vec::new();
    };
    // yum keeps an index by this id.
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
    [released].into_iter().chain(testing).collect()
}

pub(super) fn packages(cluster: &Cluster, host: &Host) -> Vec<Package> {
    let (config, roles, plane) = (&cluster.config, host.roles, plane::of(cluster));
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
    packages.extend((roles.etcd && plane.etcd_is_packaged(host)).then(|| Package::any("etcd")));
    if plane.runtime(host).is_some() {
        packages.extend(runtime::packages(cluster, host));
    }
    if roles.node {
        packages.extend(["iptables", "conntrack-tools", "dnsmasq"].map(Package::any));
        packages.extend(
            (config.network.mode == PodNetwork::Routed)
                .then(|| Package::any("containernetworking-plugins")),
        );
    }
    packages
}
