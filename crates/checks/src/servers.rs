//! What will listen on each host, for the checks to know beforehand.

use cluster::{Cluster, Host, Product, ports};
use resources::system::Protocol;

pub struct Server {
    /// The name used in messages.
    pub name: &'static str,
    /// A TCP port.
    pub port: u16,
    pub caller: Caller,
    /// A program that may already listen on this port, because install takes it over.
    pub package: Option<&'static str>,
}

/// Which other hosts dial a server.
#[derive(Clone, Copy)]
pub enum Caller {
    None,
    /// The nodes, and the balancers in front of the masters.
    Nodes,
    Masters,
    EtcdClients,
    EtcdPeers,
}

pub fn servers(cluster: &Cluster, host: &Host) -> Vec<Server> {
    let (config, distro, roles) = (&cluster.config, distros::of(cluster), host.roles);
    let etcd = distro.etcd_is_packaged(host).then_some("etcd");
    let has_dnsmasq = roles.node && config.release.product == Product::OpenShift;
    let is_local_balancer = cluster.runs_haproxy(host) && !roles.balancer;
    let usual = [
        (roles.master, "the API", config.api.port, Caller::Nodes, None),
        (roles.balancer, "the balancer", config.api.port, Caller::Nodes, Some("haproxy")),
        (is_local_balancer, "the balancer", config.api.port, Caller::None, Some("haproxy")),
        (roles.etcd, "etcd", ports::ETCD_CLIENT, Caller::EtcdClients, etcd),
        (roles.etcd, "etcd", ports::ETCD_PEER, Caller::EtcdPeers, etcd),
        (roles.node, "the kubelet", ports::KUBELET, Caller::Masters, None),
        (has_dnsmasq, "the node's dnsmasq", 53, Caller::None, Some("dnsmasq")),
    ];
    let usual = usual
        .into_iter()
        .filter(|(has, ..)| *has)
        .map(|(_, name, port, caller, package)| Server { name, port, caller, package });
    let own =
        distro.software(cluster, host).ports.into_iter().filter(|it| it.protocol == Protocol::Tcp);
    let own = own.map(|port| ("OpenShift", *port.numbers.start(), Some("crio")));
    let routers =
        config.hosted.routers.iter().filter(|it| it.pods.placement.nodes.contains(&host.name));
    let routers = routers.flat_map(|router| &router.ports).map(|&port| ("the router", port, None));
    let uncalled = |(name, port, package)| Server { name, port, caller: Caller::None, package };
    usual.chain(own.chain(routers).map(uncalled)).collect()
}
