//! Ports that are taken, or that one host cannot reach on another.

use std::net::{Ipv4Addr, SocketAddrV4};

use cluster::{Cluster, FirewallChoice, Host};
use host::Listening;

use crate::{
    Problem, Subject,
    servers::{Caller, Server, servers},
};

/// Each connection test is a process on the host, so their number is limited.
const MOST_PEERS: usize = 200;

pub(crate) fn availability(&Subject { cluster, host, seen }: &Subject) -> Vec<Problem> {
    // After the install, the listeners are our own.
    if !host.survey.is_bare() {
        return Vec::new();
    }
    let taken = |server: Server| {
        let is_in_the_way = |other: &&Listening| {
            // Name servers bind single addresses, and so can share their port.
            let collides = server.port != 53
                || other.address.is_none_or(|it| it == host.ip || it == Ipv4Addr::LOCALHOST);
            other.port == server.port && collides && server.package != Some(&other.program)
        };
        let program = &seen.listeners.iter().find(is_in_the_way)?.program;
        let program = if program.is_empty() { "a program" } else { program };
        Some(Problem::error(
            format!("has {program} listening on port {}, which {} needs", server.port, server.name),
            "stop it and disable it",
        ))
    };
    // A host of `[lb]` is given for the purpose, and a node is not.
    let has_own = cluster.runs_haproxy(host)
        && !host.roles.balancer
        && seen.listeners.iter().any(|it| it.program == "haproxy");
    let replaced = has_own.then(|| {
        Problem::error(
            "runs a haproxy, whose settings the node's own balancer would replace",
            "stop it and disable it, or give the API a balancer or a virtual address",
        )
    });
    servers(cluster, host).into_iter().filter_map(taken).chain(replaced).collect()
}

pub(crate) struct Peer<'a> {
    pub(crate) address: SocketAddrV4,
    host: &'a Host,
    server: &'static str,
}

/// The ports that `host` tests. It skips hosts whose firewall we have yet to open, and pairs of
/// installed hosts, which have already reached each other.
pub(crate) fn peers<'a>(cluster: &'a Cluster, host: &Host) -> Vec<Peer<'a>> {
    let is_telling = |other: &&Host| {
        (!other.survey.facts.filters_packets || other.config.firewall == FirewallChoice::Unmanaged)
            && other.name != host.name
            && (host.survey.is_bare() || other.survey.is_bare())
            && (host.roles.master || other.roles.is_control_plane())
    };
    let mut peers = Vec::new();
    for other in cluster.hosts.iter().filter(is_telling) {
        for Server { name, port, caller, .. } in servers(cluster, other) {
            let ip = match caller {
                Caller::Nodes if host.roles.node || host.roles.balancer => other.ip,
                Caller::Masters if host.roles.master => other.ip,

                Caller::EtcdClients if host.roles.master => other.etcd_ip,
                Caller::EtcdPeers if host.roles.etcd => other.etcd_ip,
                _ => continue,
            };
            peers.push(Peer { address: SocketAddrV4::new(ip, port), host: other, server: name });
        }
    }
    peers.truncate(MOST_PEERS);
    peers
}

pub(crate) fn reachability(&Subject { cluster, host, seen }: &Subject) -> Vec<Problem> {
    let problem = |Peer { address, host, server }| {
        Problem::error(
            format!(
                "gets neither an answer nor a refusal from {address}, where it must reach {server} of {}",
                host.name
            ),
            "open that port in the firewalls, routes or security groups between them",
        )
    };
    peers(cluster, host)
        .into_iter()
        .filter(|peer| seen.blocked.contains(&peer.address))
        .map(problem)
        .collect()
}
