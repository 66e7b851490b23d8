//! Hosts whose own network would break the cluster's.

use std::net::IpAddr;

use cluster::{
    LEAST_IPV6_MTU, Sdn,
    variables::{IP_6, SDN_MTU},
};

use crate::{Problem, Subject};

/// Small packets would pass and large ones vanish, which is hard to trace.
pub(crate) fn sdn_mtu(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let (mtu, has_tunnels) = (cluster.sdn_mtu(), cluster.config.network.tunnel_port().is_some());
    let room = host.mtu().map(|link| link.saturating_sub(Sdn::OVERHEAD));
    let problem = |room| {
        Problem::error(
            format!(
                "has a link that carries pods' packets of {room} bytes, and the pods' MTU is {mtu}"
            ),
            format!("raise the link's MTU, set {SDN_MTU}={room}"),
        )
    };
    Vec::from_iter(room.filter(|&room| has_tunnels && host.roles.node && room < mtu).map(problem))
}

/// A kubelet does not start with an address that its host lacks.
pub(crate) fn dual_stack(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let network = &cluster.config.network;
    let Some(ranges) = network.ipv6.filter(|_| host.roles.node) else { return Vec::new() };
    let has = |ip| host.survey.facts.ipv6_addresses.iter().any(|(_, it)| *it == ip);
    let choose = format!("give it one, or name another of its addresses in {IP_6}");
    let (message, help) = match host.ipv6 {
        None => (format!("has no lasting IPv6 address beside {}", host.ip), choose),
        Some(ip) if !has(ip) => (format!("does not have the address {ip}"), choose),
        Some(ip) if ranges.pods.contains(&ip) || ranges.services.contains(&ip) => (
            format!("has the address {ip}, which lies in one of the cluster's ranges"),
            "choose another range".into(),
        ),
        _ if network.mode.has_bridge() && cluster.sdn_mtu() < LEAST_IPV6_MTU => (
            format!("would give pods an MTU of {}, too small for IPv6", cluster.sdn_mtu()),
            format!("let the links and {SDN_MTU} give them at least {LEAST_IPV6_MTU}"),
        ),
        _ => return Vec::new(),
    };
    vec![Problem::error(message, help)]
}

/// The SDN's controller exits if its master is on a network that overlaps the cluster's ranges.
pub(crate) fn sdn_ranges(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let network = &cluster.config.network;
    if network.sdn.is_none() || !host.roles.node {
        return Vec::new();
    }
    let mut problems = Vec::new();
    for own in host.survey.facts.addresses.iter().filter(|own| own.interface != "tun0") {
        for (range, variable) in network.ranges() {
            if cluster::overlap(range, own.network) {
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

/// Routes and name servers inside the cluster's ranges would become unreachable.
pub(crate) fn routes(&Subject { cluster, host, seen }: &Subject) -> Vec<Problem> {
    let (network, facts) = (&cluster.config.network, &host.survey.facts);
    // After the install, the routes within those ranges are our own.
    if !host.roles.node || !host.survey.is_bare() {
        return Vec::new();
    }
    let mut problems = Vec::new();
    for (range, variable) in network.ranges() {
        let help = format!("choose another range with {variable}, which cannot be changed later");
        for route in seen.routes.iter().filter(|route| cluster::overlap(range, route.network)) {
            let is_own_link =
                facts.addresses.iter().any(|own| own.network.trunc() == route.network);
            if !(is_own_link && (network.sdn.is_some() || range.contains(&host.ip))) {
                let message = format!(
                    "has a route to {} through {}, which overlaps the cluster's range {range}; what lies in both will be out of reach",
                    route.network, route.interface
                );
                problems.push(Problem::warning(message, &help));
            }
        }
        let is_inside =
            |server: &&IpAddr| matches!(server, IpAddr::V4(server) if range.contains(server));
        problems.extend(facts.nameservers.iter().find(is_inside).map(|server| {
            Problem::error(
                format!("has the name server {server}, which lies in the cluster's range {range}"),
                &help,
            )
        }));
    }
    problems
}
