//! The IPv6 ranges of a dual-stack cluster. IPv4 stays the first family, and carries the tunnels.

use ipnet::Ipv6Net;

use super::PodNetwork;
use crate::variables::*;

/// IPv6 runs on no link that carries less.
pub const LEAST_IPV6_MTU: u32 = 1280;

#[derive(Clone, Copy, Debug)]
pub struct Ipv6Ranges {
    pub pods: Ipv6Net,
    pub services: Ipv6Net,
    /// The prefix length of each node's share of `pods`.
    pub node_prefix: u8,
}

impl Ipv6Ranges {
    /// The pods' range is divided into `2^subnet_bits` nodes' shares, as that of IPv4 is.
    pub(super) fn read(vars: Vars, mode: PodNetwork, subnet_bits: u8) -> Option<Self> {
        let range = |variable, other: &Variable<Ipv6Net>| {
            let range: Ipv6Net = vars.get(variable)?;
            let first = range.network();
            if range != range.trunc() {
                let start = range.trunc();
                vars.reject(variable, format!("is not the start of its range; that is {start}"));
            } else if !first.is_unique_local() && first.segments()[0] >> 13 != 1 {
                vars.reject(variable, "must lie in fc00::/7, or be global addresses of your own");
            } else if !vars.is_given(other) {
                vars.reject(variable, format!("needs {other}"));
            }
            Some(range)
        };
        let (pods, services) =
            range(&POD_CIDR_6, &SERVICE_CIDR_6).zip(range(&SERVICE_CIDR_6, &POD_CIDR_6))?;
        let longest = 120_u8.saturating_sub(subnet_bits);
        if mode == PodNetwork::Routed {
            vars.reject(
                &POD_CIDR_6,
                format!("needs {POD_NETWORK}=vxlan, or a network of your own"),
            );
        } else if pods.contains(&services) || services.contains(&pods) {
            vars.reject(&POD_CIDR_6, format!("overlaps {SERVICE_CIDR_6}"));
        } else if pods.prefix_len() > longest {
            vars.reject(&POD_CIDR_6, format!("must have a prefix length of at most {longest}"));
        }
        if !(108..=124).contains(&services.prefix_len()) {
            vars.reject(&SERVICE_CIDR_6, "must have a prefix length from 108 to 124");
        }
        Some(Self { pods, services, node_prefix: pods.prefix_len().saturating_add(subnet_bits) })
    }
}
