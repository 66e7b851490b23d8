//! Hosts whose own network would break the cluster's.

use std::net::Ipv4Addr;

use cluster::{
    Cluster, Host, Product, Sdn,
    variables::{POD_CIDR, SDN_MTU, SERVICE_CIDR},
};

use crate::Problem;

/// Small packets would pass and large ones vanish, which is hard to trace.
pub(crate) fn sdn_mtu(cluster: &Cluster, host: &Host) -> Vec<Problem> {
    let (mtu, is_sdn) = (cluster.sdn_mtu(), cluster.config.network.sdn.is_some());
    let room = host.mtu().map(|link| link.saturating_sub(Sdn::OVERHEAD));
    let problem = |room| {
        Problem::error(
            format!(
                "has a link that carries pods' packets of {room} bytes, and the SDN's MTU is {mtu}"
            ),
            format!("raise the link's MTU, set {SDN_MTU}={room}"),
        )
    };
    Vec::from_iter(room.filter(|&room| is_sdn && host.roles.node && room < mtu).map(problem))
}

/// The SDN's controller exits on a master that has such a network.
pub(crate) fn sdn_ranges(cluster: &Cluster, host: &Host) -> Vec<Problem> {
    let network = &cluster.config.network;
    if network.sdn.is_none() || !host.roles.node {
        return Vec::new();
    }
    let mut problems = Vec::new();
    for own in host.survey.facts.addresses.iter().filter(|own| own.interface != "tun0") {
        for (range, variable) in [(network.pods, &POD_CIDR), (network.services, &SERVICE_CIDR)] {
            if range.contains(&own.network.addr()) || own.network.contains(&range.network()) {
                let (link, interface) = (own.network.trunc(), &own.interface);
                problems.push(Problem::error(
                    format!(
                        "has {link} on {interface}, which overlaps the cluster's range {range}"
                    ),
                    format!("choose another range with {variable}"),
                ));
            }
        }
    }
    problems
}

/// dnsmasq takes over from these servers, and the cluster's DNS takes port 53 of loopback.
pub(crate) fn name_servers(cluster: &Cluster, host: &Host) -> Vec<Problem> {
    /// systemd-resolved lists the servers behind this one in a file of its own.
    const RESOLVED: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 53);
    let servers = &host.survey.facts.nameservers;
    let all_local = servers.iter().all(|server| server.is_loopback() && *server != RESOLVED);
    let applies = cluster.config.release.product == Product::OpenShift && host.roles.node;
    let problem = |server| {
        Problem::error(
            format!("resolves names only through {server}, which the node's dnsmasq cannot ask"),
            "name another host's server in /etc/resolv.conf",
        )
    };
    Vec::from_iter(servers.first().filter(|_| applies && all_local).map(problem))
}
