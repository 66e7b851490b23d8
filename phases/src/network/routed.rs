//! A bridge on each node, and a route to every other node's range of pod addresses.

use std::{collections::BTreeMap, net::Ipv4Addr};

use cluster::{Cluster, Host};
use engine::{Step, StepName};
use host::sh;
use ipnet::Ipv4Net;
use resources::{
    Error, Late, Result,
    api::{Found, items, text},
    system::{File, Holds, Process, Service},
};
use serde_json::{Value, json};

use super::PHASE;
use crate::{Install, formats, masters_additional, nodes};

const RANGES: StepName = StepName::new(PHASE.name, "pod ranges");
pub(super) const ROUTES: StepName = StepName::new(PHASE.name, "routes");

pub(crate) const SERVICE: &str = "install-routes";
/// Where the system's package puts them.
pub(crate) const CNI_PLUGINS: &str = "/usr/libexec/cni";
const UNIT: &str = "/etc/systemd/system/install-routes.service";
const KEEPER: &str = "/usr/local/bin/install-routes";
const TABLE: &str = "/etc/sysconfig/install-routes";

/// By node: its address, and the range that the controllers gave it.
type Ranges = BTreeMap<String, (Ipv4Addr, Ipv4Net)>;

pub(super) fn steps(install: &Install) -> Vec<Step> {
    let ranges = Late::new("the nodes' pod ranges");
    // It follows the nodes and does not need them: one that failed to join holds up no other.
    let read = Step::on_cluster(RANGES)
        .needs_all(masters_additional::NODE_ACCESS)
        .follows(nodes::REGISTER)
        .until(Found::value(&ranges, "/api/v1/nodes", read_ranges))
        .volatile();
    [read]
        .into_iter()
        .chain(install.cluster.nodes().map(|host| routes(install, host, &ranges)))
        .collect()
}

fn read_ranges(list: &Value) -> Result<Ranges, String> {
    let entry = |node: &Value| {
        let name = text(node, "/metadata/name");
        let internal = items(&node["status"]["addresses"])
            .iter()
            .filter(|address| address["type"] == "InternalIP");
        let address = internal.filter_map(|address| text(address, "/address").parse().ok()).next();
        let both = address.zip(text(node, "/spec/podCIDR").parse().ok());
        Ok((name.to_owned(), both.ok_or_else(|| format!("{name} has not been given one yet"))?))
    };
    items(list).iter().map(entry).collect()
}

fn routes(install: &Install, host: &Host, ranges: &Late<Ranges>) -> Step {
    let pods = install.cluster.config.network.pods;
    let mtu = host.mtu().unwrap_or(1500);
    let (node, this) = (host.node_name.clone(), host.node_name.clone());
    let chains = chains(install.cluster);
    let in_place = sh!("{} check", KEEPER);
    Step::on(&host.name, ROUTES)
        .needs(nodes::LABEL)
        .with(File::new(KEEPER, include_str!("install-routes.sh")).mode(0o755))
        .with(File::new(UNIT, include_str!("install-routes.service")))
        .with_late_file(TABLE, ranges, move |path, ranges| {
            let others = ranges
                .iter()
                .filter(|(name, _)| **name != this)
                .map(|(_, (address, range))| format!("{range} via {address}"));
            Ok(File::new(path, formats::lines([format!("pods {pods}")].into_iter().chain(others))))
        })
        .with(Service::running(SERVICE).restart_on([KEEPER, UNIT, TABLE]))
        // Last, because the node takes pods as soon as it has this file.
        .with_late_file(plugins_path(install.cluster), ranges, move |path, ranges| {
            let (_, range) = ranges
                .get(&node)
                .ok_or_else(|| Error::verdict(format!("the API knows no node {node}")))?;
            Ok(File::new(path, formats::json(&network(*range, mtu, chains))))
        })
        .until(
            Holds::new("the routes to other nodes' pods", in_place)
                .served_by(Process::Unit(SERVICE.into())),
        )
}

/// Without a chain of plugins there are no host ports.
fn chains(cluster: &Cluster) -> bool {
    cluster.config.release.units().is_none_or(|it| it.chains_network_plugins)
}

pub(crate) fn plugins_path(cluster: &Cluster) -> &'static str {
    match chains(cluster) {
        true => "/etc/cni/net.d/10-routed.conflist",
        false => "/etc/cni/net.d/10-routed.conf",
    }
}

fn network(range: Ipv4Net, mtu: u32, chains: bool) -> Value {
    let mut bridge = json!({
        "type": "bridge",
        "bridge": "cni0",
        "mtu": mtu,
        "isDefaultGateway": true,
        "hairpinMode": true,
        "ipam": { "type": "host-local", "subnet": range.to_string() },
    });
    if chains {
        let ports = json!({ "type": "portmap", "capabilities": { "portMappings": true } });
        return json!({ "cniVersion": "0.3.1", "name": "routed", "plugins": [bridge, ports] });
    }
    bridge["cniVersion"] = "0.2.0".into();
    bridge["name"] = "routed".into();
    bridge
}
