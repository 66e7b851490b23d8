//! A bridge on each node, and a route to every other node's range of pod addresses: over the link
//! that they share, or through a VXLAN tunnel.

use std::{collections::BTreeMap, net::Ipv4Addr};

use addons::network_policy;
use cluster::{Cluster, Host, PodNetwork, Product};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use ipnet::{IpNet, Ipv4Net};
use live::marks;
use manifests::formats;
use resources::{
    Late,
    api::{ApiCondition, items, text},
    system::{Command, File, Process, Service, ShellCondition},
};
use serde_json::{Value, json};

use super::PHASE;
use crate::{masters_additional, nodes};

const RANGES: StepName = StepName::new(PHASE.name, "pod ranges");
pub(super) const ROUTES: StepName = StepName::new(PHASE.name, "routes");

pub const SERVICE: &str = "install-routes";
const UNIT: &str = "/etc/systemd/system/install-routes.service";
const KEEPER: &str = "/usr/local/bin/install-routes";
pub const TUNNEL: &str = "install-vxlan";
const TUNNEL_KEEPER: &str = "/usr/local/lib/install-vxlan";
const TABLE: &str = "/etc/sysconfig/install-routes";
const ALIASES: &str = "/etc/sysconfig/install-routes-aliases";

struct Ranges {
    /// Each node's address and pod CIDRs, by node name.
    by_node: BTreeMap<String, (Ipv4Addr, Vec<IpNet>)>,
    /// False in a plan in which nodes have yet to join.
    is_whole: bool,
}

pub(super) fn steps(context: &Context) -> Vec<Step> {
    let ranges = Late::new("the nodes' pod ranges");
    let planned = context.cluster.nodes().filter(|_| context.intent.is_preview);
    let planned = Vec::from_iter(planned.map(|host| host.node_name.clone()));
    let leaving = context.live.leaver.as_ref().and_then(|it| Some(it.node.as_ref()?.name.clone()));
    // Skip Nodes outside the inventory and on another subnet: a route to one would fail everywhere.
    let reaches_all = context.cluster.config.network.mode == PodNetwork::Vxlan;
    let is_listed = live::is_in_inventory(context.cluster);
    let link = context.cluster.nodes().find_map(Host::link).map(|it| it.network);
    let from_nodes = move |list: &Value| {
        let is_near =
            |node| route_to(node).zip(link).is_some_and(|((at, _), link)| link.contains(&at));
        let routed =
            items(list).iter().filter(|node| reaches_all || is_listed(node) || is_near(node));
        Ok(read_ranges(routed, &planned, leaving.as_deref()))
    };
    // `follows` rather than `needs`, so that a node that failed to join holds up no other.
    let read = Step::on_cluster(RANGES)
        .needs_all(masters_additional::NODE_ACCESS)
        .follows(nodes::LABEL)
        .until(ApiCondition::value(&ranges, "/api/v1/nodes", from_nodes));
    let aliases = aliases(context.cluster);
    let on_node = |host: &Host| {
        let step = Step::on(&host.name, ROUTES).needs(nodes::LABEL);
        routes(context, host, &ranges, with_aliases(step, aliases.as_deref()))
    };
    [read].into_iter().chain(context.cluster.nodes().map(on_node)).collect()
}

/// The nodes' other addresses. A node whose IP is not the first on its interface sends to pods from
/// the first one, which its Node does not list. `None` if the run leaves out some hosts.
fn aliases(cluster: &Cluster) -> Option<Vec<Ipv4Addr>> {
    let all =
        cluster.nodes().flat_map(|host| host.addresses_towards(host).filter(|it| *it != host.ip));
    cluster.is_complete().then(|| all.collect())
}

fn with_aliases(step: Step, aliases: Option<&[Ipv4Addr]>) -> Step {
    match aliases {
        None => step,
        Some([]) => {
            let (absent, remove) = (sh!("test ! -e {}", ALIASES), sh!("rm {}", ALIASES));
            step.with(Command::new(format!("{ALIASES} removed"), absent, remove).assumed_done())
        }
        Some(all) => {
            step.with(File::new(ALIASES, formats::lines(all.iter().map(Ipv4Addr::to_string))))
        }
    }
}

/// Each node waits for its own pod CIDR, so that a Node without one holds up no other.
pub fn has_range(cluster: &Cluster, host: &Host) -> Option<ApiCondition> {
    cluster.config.network.mode.has_bridge().then(|| {
        ApiCondition::new("the node's pod range", nodes::path(host), |node| {
            route_to(node).map(drop).ok_or_else(|| "it has not been given one yet".into())
        })
    })
}

fn route_to(node: &Value) -> Option<(Ipv4Addr, Vec<IpNet>)> {
    let first: Ipv4Net = text(node, "/spec/podCIDR").parse().ok()?;
    let ranges = [first.into()].into_iter().chain(text(node, "/spec/podCIDRs/1").parse().ok());
    Some((live::Node::from(node).internal_ip?, ranges.collect()))
}

fn read_ranges<'a>(
    nodes: impl Iterator<Item = &'a Value>,
    planned: &[String],
    leaving: Option<&str>,
) -> Ranges {
    let entry = |node: &Value| Some((text(node, "/metadata/name").to_owned(), route_to(node)?));
    let mut by_node: BTreeMap<_, _> = nodes.filter_map(entry).collect();
    by_node.retain(|name, _| Some(name.as_str()) != leaving);
    Ranges { is_whole: planned.iter().all(|node| by_node.contains_key(node)), by_node }
}

fn routes(context: &Context, host: &Host, ranges: &Late<Ranges>, step: Step) -> Step {
    let config = &context.cluster.config;
    let (mode, port) = (config.network.mode, config.network.tunnel_port());
    let pods = Vec::from_iter(config.network.pod_ranges().map(|it| format!("pods {it}")));
    let mtu = if port.is_some() { context.cluster.sdn_mtu() } else { host.mtu().unwrap_or(1500) };
    let (node, this) = (host.node_name.clone(), host.node_name.clone());
    let has_policies = network_policy::is_on(context.cluster);
    let in_place = sh!("{} check", KEEPER);
    let tunnel = port.map(|_| File::new(TUNNEL_KEEPER, include_str!("install-vxlan.sh")));
    let inputs = [KEEPER, UNIT, TABLE].into_iter().chain(port.map(|_| TUNNEL_KEEPER));
    let is_marked = host.roles.master
        && mode == PodNetwork::Vxlan
        && config.release.product == Product::Kubernetes;
    let mark = is_marked.then(|| {
        File::new(marks::VXLAN, formats::lines(["# This cluster has the vxlan network."]))
    });
    step.with_all(mark.into_iter().chain(tunnel))
        .with(File::new(KEEPER, include_str!("install-routes.sh")).mode(0o755))
        .with(File::new(UNIT, include_str!("install-routes.service")))
        .with_late_file_if_known(TABLE, ranges, move |path, ranges| {
            let line = |(name, address, range): (&String, &Ipv4Addr, &IpNet)| match *name == this {
                true => port.map(|port| format!("vxlan {range} {address} {port} {mtu}")),
                false => Some(format!("{range} via {address}")),
            };
            let first = pods.iter().cloned().chain(has_policies.then(|| "policies".into()));
            let all = ranges.by_node.iter().flat_map(|(name, (address, ranges))| {
                ranges.iter().map(move |range| (name, address, range))
            });
            let lines = first.chain(all.filter_map(line));
            let is_known =
                ranges.is_whole && (port.is_none() || ranges.by_node.contains_key(&this));
            is_known.then(|| Ok(File::new(path, formats::lines(lines))))
        })
        .with(Service::running(SERVICE).restart_on(inputs))
        // Last, because the node takes pods as soon as it has this file.
        .with_late_file_if_known(&mode.cni_file(config.release), ranges, move |path, ranges| {
            let (_, own) = ranges.by_node.get(&node)?;
            let network = network(mode, own, mtu, path.ends_with(".conflist"));
            Some(Ok(File::new(path, formats::json(&network))))
        })
        .until(
            ShellCondition::new("the routes to other nodes' pods", in_place)
                .served_by(Process::Unit(SERVICE.into())),
        )
}

/// Host ports need a kubelet that `chains` plugins.
fn network(mode: PodNetwork, ranges: &[IpNet], mtu: u32, chains: bool) -> Value {
    let ipam = match ranges {
        [only] => json!({ "type": "host-local", "subnet": only.to_string() }),
        _ => {
            let ranges = ranges.iter().map(|it| json!([{ "subnet": it.to_string() }]));
            json!({ "type": "host-local", "ranges": Vec::from_iter(ranges) })
        }
    };
    let mut bridge = json!({
        "type": "bridge",
        "bridge": "cni0",
        "mtu": mtu,
        "isDefaultGateway": true,
        "hairpinMode": true,
        "ipam": ipam,
    });
    if chains {
        let ports = json!({ "type": "portmap", "capabilities": { "portMappings": true } });
        return json!({ "cniVersion": "0.3.1", "name": mode.to_string(), "plugins": [bridge, ports] });
    }
    bridge["cniVersion"] = "0.2.0".into();
    bridge["name"] = mode.to_string().into();
    bridge
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_without_a_range_costs_no_other_its_route() {
        let addresses = json!([{ "type": "InternalIP", "address": "192.0.2.1" }]);
        let list = json!([
            { "metadata": { "name": "odd" } },
            { "metadata": { "name": "n1" }, "spec": { "podCIDR": "10.1.0.0/24" }, "status": { "addresses": addresses } },
        ]);
        let ranges = read_ranges(items(&list).iter(), &["n1".into()], None);
        assert_eq!(Vec::from_iter(ranges.by_node.keys()), ["n1"]);
        assert!(ranges.is_whole);
        assert!(!read_ranges(items(&list).iter(), &["n1".into(), "n2".into()], None).is_whole);
        assert!(read_ranges(items(&list).iter(), &[], Some("n1")).by_node.is_empty());
    }
}
