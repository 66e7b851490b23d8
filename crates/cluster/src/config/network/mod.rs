//! Address ranges, the pod network, and proxies.

mod dual_stack;
mod host;
mod plugin;
mod ports;
mod subnets;

use std::net::Ipv4Addr;

use ipnet::{IpNet, Ipv4Net};

pub use self::{
    dual_stack::{Ipv6Ranges, LEAST_IPV6_MTU},
    host::HostNetwork,
    plugin::{PodNetwork, Sdn, SdnPlugin},
    ports::{OpenPorts, PortRange},
};
use crate::{Finding, Product, variables::*};

const PODS: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 128, 0, 0), 14);
const SERVICES: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(172, 30, 0, 0), 16);

#[derive(Clone, Debug)]
pub struct Network {
    pub mode: PodNetwork,
    /// Whether the inventory chooses `mode`.
    is_chosen: bool,
    /// The MTU of pods on a network with tunnels, if the inventory sets it.
    pub mtu: Option<u32>,
    /// The SDN's settings, if `mode` is the SDN.
    pub sdn: Option<Sdn>,
    pub pods: Ipv4Net,
    pub services: Ipv4Net,
    /// The prefix length of each node's share of `pods`.
    pub node_prefix: u8,
    /// Set in a dual-stack cluster.
    pub ipv6: Option<Ipv6Ranges>,
    /// The NodePort range, if the inventory sets it.
    pub node_ports: Option<PortRange>,
    pub proxy_settings: Settings,
    /// That of Services' names.
    pub domain: String,
}

pub fn overlap(one: Ipv4Net, other: Ipv4Net) -> bool {
    one.contains(&other) || other.contains(&one)
}

impl Network {
    /// The issuer that Kubernetes names in service accounts' tokens.
    pub fn token_issuer(&self) -> String {
        format!("https://kubernetes.default.svc.{}", self.domain)
    }

    pub const DOMAIN: &str = "cluster.local";

    /// The pod and service networks, each with the variable that sets it.
    pub fn ranges(&self) -> [(Ipv4Net, &'static Variable<Ipv4Net>); 2] {
        [(self.pods, &POD_CIDR), (self.services, &SERVICE_CIDR)]
    }

    /// The pods' range in each family, IPv4 first.
    pub fn pod_ranges(&self) -> impl Iterator<Item = IpNet> + use<> {
        [self.pods.into()].into_iter().chain(self.ipv6.map(|it| it.pods.into()))
    }

    pub fn service_ranges(&self) -> impl Iterator<Item = IpNet> + use<> {
        [self.services.into()].into_iter().chain(self.ipv6.map(|it| it.services.into()))
    }

    pub(super) fn read(vars: Vars, nodes: usize) -> Self {
        let range = |variable, default: Ipv4Net| {
            let range: Ipv4Net = vars.get(variable).unwrap_or(default);
            let complaint = format!("is not the start of its range; that is {}", range.trunc());
            match vars.product {
                _ if range == range.trunc() => {}
                // OpenShift takes the range that holds the address, so such clusters exist.
                Some(Product::OpenShift) => super::fields::warn(vars, variable, complaint),
                _ => vars.reject(variable, complaint),
            }
            range.trunc()
        };
        let (pods, services) = (range(&POD_CIDR, PODS), range(&SERVICE_CIDR, SERVICES));
        if overlap(pods, services) {
            let finding = Finding::error(
                "network",
                format!("the pod network {pods} overlaps the service network {services}"),
            );
            let location = vars.location(&POD_CIDR).or(vars.location(&SERVICE_CIDR));
            vars.findings
                .push(finding.help("neither can be changed after the install").at(location));
        } else if vars.product == Some(Product::OpenShift) {
            warn_of_dockers_bridge(vars, [(pods, &POD_CIDR), (services, &SERVICE_CIDR)]);
        }
        if !(12..=28).contains(&services.prefix_len()) {
            vars.reject(&SERVICE_CIDR, "must have a prefix length from 12 to 28");
        }
        let node_prefix = subnets::node_prefix(vars, pods, nodes);
        let mode = PodNetwork::read(vars);
        let mtu = vars.get(&SDN_MTU).map(|mtu| mtu.get().into());
        if mtu.is_some_and(|mtu| mtu < 576) {
            vars.reject(&SDN_MTU, "must be at least 576");
        }
        Self {
            mode,
            is_chosen: vars.is_given(&POD_NETWORK),
            mtu,
            sdn: (mode == PodNetwork::Sdn).then(|| Sdn::read(vars)),
            pods,
            services,
            node_prefix,
            ipv6: Ipv6Ranges::read(vars, mode, node_prefix.saturating_sub(pods.prefix_len())),
            node_ports: vars.get(&NODE_PORTS),
            proxy_settings: vars.get(&PROXY_SETTINGS).unwrap_or_default(),
            domain: vars.get(&DNS_DOMAIN).map_or_else(|| Self::DOMAIN.into(), |it| it.0),
        }
    }

    /// The default is for new clusters. One that is `installed` keeps its network.
    pub fn follow(&mut self, installed: PodNetwork) {
        if self.mode.has_bridge() && !self.is_chosen {
            self.mode = installed;
        }
    }

    /// The UDP port of the tunnels between nodes, if there are any.
    pub fn tunnel_port(&self) -> Option<u16> {
        let own = (self.mode == PodNetwork::Vxlan).then_some(Sdn::DEFAULT_PORT);
        self.sdn.map(|it| it.port).or(own)
    }

    /// What masters and nodes call the pod network.
    pub fn plugin_name(&self) -> &'static str {
        self.sdn.map_or("cni", |sdn| sdn.plugin.into())
    }

    /// Whether a project's pods are out of other projects' reach unless it is made global.
    pub fn isolates_projects(&self) -> bool {
        self.sdn.is_some_and(|sdn| sdn.plugin == SdnPlugin::Multitenant)
    }

    /// The service network's address at this offset: 1 is the API's.
    pub fn service_address(&self, offset: u32) -> Ipv4Addr {
        Ipv4Addr::from_bits(self.services.network().to_bits().saturating_add(offset))
    }
}

fn warn_of_dockers_bridge(vars: Vars, ranges: [(Ipv4Net, &Variable<Ipv4Net>); 2]) {
    const BRIDGE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(172, 17, 0, 0), 16);
    let is_moved = || vars.get(&DOCKER_OPTIONS).is_some_and(|options| options.contains("--bip"));
    for (range, variable) in ranges {
        if overlap(range, BRIDGE) && !is_moved() {
            let finding = Finding::warning(
                "network",
                format!("{range} overlaps {BRIDGE}, which Docker takes for its bridge"),
            );
            vars.report(
                variable,
                finding.help(format!(
                    "choose another range, or move the bridge with --bip in {DOCKER_OPTIONS}"
                )),
            );
        }
    }
}

#[derive(Clone, Debug)]
pub struct Proxy {
    pub http: Option<String>,
    pub https: Option<String>,
    pub bypass: Vec<String>,
    /// Whether the cluster's hosts reach each other without it.
    pub bypasses_hosts: bool,
}

impl Proxy {
    pub(super) fn read(vars: Vars) -> Option<Self> {
        let [http, https] =
            [&HTTP_PROXY, &HTTPS_PROXY].map(|variable| vars.get(variable).map(|word| word.0));
        let bypass = vars.get(&NO_PROXY).unwrap_or_default().0;
        let bypasses_hosts = vars.get(&NO_PROXY_HOSTS).unwrap_or(true);
        (http.is_some() || https.is_some()).then_some(Self { http, https, bypass, bypasses_hosts })
    }
}

#[cfg(test)]
mod tests;
