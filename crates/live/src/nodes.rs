//! The cluster's Nodes.

use std::{collections::HashSet, net::Ipv4Addr};

use cluster::Cluster;
use resources::{
    Probe, Result,
    api::{is_ready, items, text},
};
use serde_json::Value;

#[derive(Clone, Default)]
pub struct Node {
    pub name: String,
    /// Its addresses and host names, of every type.
    pub addresses: Vec<String>,
    pub internal_ip: Option<Ipv4Addr>,
    pub is_ready: bool,
}

impl From<&Value> for Node {
    fn from(node: &Value) -> Self {
        let addresses = || items(&node["status"]["addresses"]).iter();
        let mut internal = addresses().filter(|it| it["type"] == "InternalIP");
        Self {
            name: text(node, "/metadata/name").to_owned(),
            addresses: addresses().map(|it| text(it, "/address").to_owned()).collect(),
            internal_ip: internal.find_map(|it| text(it, "/address").parse().ok()),
            is_ready: is_ready(node),
        }
    }
}

pub async fn read_nodes(api: &Probe) -> Result<Vec<Node>> {
    Ok(items(&api.get("/api/v1/nodes").await?.unwrap_or_default()).iter().map(Node::from).collect())
}

/// Whether a Node is one of the inventory's. A host outside this run has no facts, so it is matched
/// by the short name or the address that the inventory gives it.
pub fn is_in_inventory(cluster: &Cluster) -> impl Fn(&Value) -> bool + use<> {
    let label = |name: &str| name.split('.').next().unwrap_or_default().to_lowercase();
    let known: HashSet<_> = cluster.nodes().map(|it| it.node_name.clone()).collect();
    let asked: HashSet<_> = cluster.hosts.iter().map(|it| &it.name).collect();
    let others =
        cluster.config.hosts.iter().filter(|it| it.roles.node && !asked.contains(it.name()));
    let others: HashSet<_> = others
        .flat_map(|it| {
            let name = it.node_name.as_deref().unwrap_or(it.name().as_str());
            [label(name), it.ip.map_or(name.to_owned(), |ip| ip.to_string())]
        })
        .collect();
    move |node| {
        let Node { name, addresses, .. } = node.into();
        known.contains(&name)
            || others.contains(&label(&name))
            || addresses.iter().any(|it| others.contains(it))
    }
}
