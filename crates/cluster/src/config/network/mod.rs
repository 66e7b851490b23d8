//! Address ranges, the pod network, and proxies.

mod host;

use std::net::Ipv4Addr;

pub use self::host::HostNetwork;
use ipnet::Ipv4Net;

use crate::{Finding, Product, variables::*};

const PODS: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 128, 0, 0), 14);
const SERVICES: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(172, 30, 0, 0), 16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum PodNetwork {
    /// A bridge on each node, and a route to every other node's range.
    Routed,
    /// The operator brings a CNI plugin.
    None,
}

#[derive(Clone, Debug)]
pub struct Network {
    pub mode: PodNetwork,
    pub pods: Ipv4Net,
    pub services: Ipv4Net,
    /// The prefix length of each node's share of `pods`.
    pub node_prefix: u8,
    pub proxy_settings: Settings,
}

impl Network {
    pub(super) fn read(vars: Vars, nodes: usize) -> Self {
        let range = |variable, default: Ipv4Net| {
            let range: Ipv4Net = vars.get(variable).unwrap_or(default);
            if range != range.trunc() {
                vars.reject(
                    variable,
                    format!("is not the start of its range; that is {}", range.trunc()),
                );
            }
            range
        };
        let (pods, services) = (range(&POD_CIDR, PODS), range(&SERVICE_CIDR, SERVICES));
        if pods.contains(&services.network()) || services.contains(&pods.network()) {
            let finding = Finding::error(
                "network",
                format!("the pod network {pods} overlaps the service network {services}"),
            );
            let location = vars.location(&POD_CIDR).or(vars.location(&SERVICE_CIDR));
            vars.findings
                .push(finding.help("neither can be changed after the install").at(location));
        }
        if !(12..=28).contains(&services.prefix_len()) {
            vars.reject(&SERVICE_CIDR, "must have a prefix length from 12 to 28");
        }
        let node_prefix = 32_u8.saturating_sub(vars.get(&HOST_SUBNET_LENGTH).unwrap_or(9));
        let room = node_prefix.checked_sub(pods.prefix_len()).map_or(0, |bits| 1_u64 << bits);
        // The controllers can count no more than 65,536 ranges.
        if node_prefix > 29 || !(nodes as u64..=1 << 16).contains(&room) {
            let finding = Finding::error(
                "network",
                format!("{pods} does not hold a usable /{node_prefix} for each of {nodes} nodes"),
            );
            let location = vars.location(&HOST_SUBNET_LENGTH).or(vars.location(&POD_CIDR));
            vars.findings.push(
                finding.help(format!("change {POD_CIDR} or {HOST_SUBNET_LENGTH}")).at(location),
            );
        }
        Self {
            mode: mode(vars),
            pods,
            services,
            node_prefix,
            proxy_settings: vars.get(&PROXY_SETTINGS).unwrap_or_default(),
        }
    }

    /// What masters and nodes call the pod network.
    pub fn plugin_name(&self) -> &'static str {
        "cni"
    }

    /// The service network's address at this offset: 1 is the API's.
    pub fn service_address(&self, offset: u32) -> Ipv4Addr {
        Ipv4Addr::from_bits(self.services.network().to_bits().saturating_add(offset))
    }
}

fn mode(vars: Vars) -> PodNetwork {
    if vars.product != Some(Product::Origin) {
        let plugin = vars.get(&NETWORK_PLUGIN);
        let own_cni = plugin.as_ref().is_some_and(|plugin| plugin.0 == "cni");
        if plugin.is_some() && !own_cni && vars.product.is_some() {
            let message =
                format!("{NETWORK_PLUGIN} names OpenShift SDN, which Kubernetes does not have");
            vars.report(
                &NETWORK_PLUGIN,
                Finding::warning("unsupported", message)
                    .help("the routed network does not isolate pods"),
            );
        }
        return vars.get(&POD_NETWORK).unwrap_or(if own_cni {
            PodNetwork::None
        } else {
            PodNetwork::Routed
        });
    }
    let own_cni = vars.get(&USE_SDN) == Some(false)
        || vars.get(&NETWORK_PLUGIN).is_some_and(|plugin| plugin.0 == "cni");
    if !own_cni && vars.location(&POD_NETWORK).is_none() {
        let finding = Finding::error(
            "unsupported",
            "the inventory asks for OpenShift SDN, which install does not support",
        );
        vars.report(
            &NETWORK_PLUGIN,
            finding.help(format!("for hosts on one link, set {POD_NETWORK}=routed")),
        );
    }
    vars.get(&POD_NETWORK).unwrap_or(PodNetwork::None)
}

#[derive(Clone, Debug)]
pub struct Proxy {
    pub http: Option<String>,
    pub https: Option<String>,
    pub bypass: Vec<String>,
}

impl Proxy {
    pub(super) fn read(vars: Vars) -> Option<Self> {
        let [http, https] =
            [&HTTP_PROXY, &HTTPS_PROXY].map(|variable| vars.get(variable).map(|word| word.0));
        let bypass = vars.get(&NO_PROXY).unwrap_or_default().0;
        (http.is_some() || https.is_some()).then_some(Self { http, https, bypass })
    }
}
