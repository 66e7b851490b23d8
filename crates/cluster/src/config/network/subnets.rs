//! Dividing the pod network into a subnet for each node.

use ipnet::Ipv4Net;

use crate::{Finding, variables::*};

const DEFAULT_HOST_BITS: u8 = 9;
/// With fewer, a subnet has next to no address left for pods.
const FEWEST_HOST_BITS: u8 = 3;
/// The controllers can count no more than 65,536 subnets.
const MOST_SUBNET_BITS: u8 = 16;

/// The prefix length of each node's subnet.
pub(super) fn node_prefix(vars: Vars, pods: Ipv4Net, nodes: usize) -> u8 {
    let host_bits = vars.get(&HOST_SUBNET_LENGTH).unwrap_or(DEFAULT_HOST_BITS);
    if let Some(finding) = misfit(pods, host_bits, nodes) {
        let (range, length) = (vars.location(&POD_CIDR), vars.location(&HOST_SUBNET_LENGTH));
        // If neither is set, there are too many nodes for the defaults, so point at the last.
        let last_node = || vars.inventory.group("nodes").last().map(|host| &host.location);
        vars.findings.push(finding.at(length.or(range).or_else(last_node)));
    }
    32_u8.saturating_sub(host_bits)
}

fn misfit(pods: Ipv4Net, host_bits: u8, nodes: usize) -> Option<Finding> {
    let error = |message: String, help: String| Some(Finding::error("network", message).help(help));
    let (pod_bits, prefix) = (32 - pods.prefix_len(), 32_u8.saturating_sub(host_bits));
    let needed_bits = nodes.next_power_of_two().ilog2() as u8;
    if needed_bits > MOST_SUBNET_BITS {
        let most = 1 << MOST_SUBNET_BITS;
        return error(
            format!("there are {nodes} nodes, and no pod network has more than {most} subnets"),
            "divide the nodes between clusters".into(),
        );
    }
    if host_bits < FEWEST_HOST_BITS {
        return error(
            format!(
                "{HOST_SUBNET_LENGTH} is {host_bits}, which leaves a node too few addresses for pods"
            ),
            format!(
                "it counts the bits of a node's addresses: set it to {FEWEST_HOST_BITS} or more"
            ),
        );
    }
    let remedies = || {
        let wider = 32_u8.checked_sub(host_bits.saturating_add(needed_bits)).filter(|it| *it > 0);
        let wider = wider.map(|prefix| format!("widen {POD_CIDR} to a /{prefix}"));
        let fewer = pod_bits.checked_sub(needed_bits).filter(|bits| *bits >= FEWEST_HOST_BITS);
        let fewer = fewer.map(|bits| {
            let addresses = 1_u64 << bits;
            format!(
                "lower {HOST_SUBNET_LENGTH} to {bits}, which gives a node {addresses} addresses"
            )
        });
        let remedies = Vec::from_iter(wider.into_iter().chain(fewer));
        if remedies.is_empty() {
            return format!("widen {POD_CIDR}, and lower {HOST_SUBNET_LENGTH}");
        }
        remedies.join(", or ")
    };
    match pod_bits.checked_sub(host_bits) {
        None => error(
            format!(
                "the pod network {pods} is smaller than one node's subnet, which has {host_bits} host bits"
            ),
            format!(
                "{HOST_SUBNET_LENGTH} counts host bits, and is no prefix length: {}",
                remedies()
            ),
        ),
        Some(bits) if bits < needed_bits => error(
            format!(
                "there are {nodes} nodes, and the pod network {pods} has a /{prefix} for only {} of them",
                1_u64 << bits
            ),
            remedies(),
        ),
        Some(bits) if bits > MOST_SUBNET_BITS => error(
            format!(
                "the pod network {pods} has {} subnets of /{prefix}, and the controllers can count only {}",
                1_u64 << bits,
                1 << MOST_SUBNET_BITS
            ),
            format!(
                "narrow {POD_CIDR} to a /{}, or raise {HOST_SUBNET_LENGTH} to {}",
                prefix - MOST_SUBNET_BITS,
                pod_bits - MOST_SUBNET_BITS
            ),
        ),
        Some(_) => None,
    }
}
