//! What is known of a host that is being removed.

use cluster::{Cluster, Host, HostConfig, LocalData, Stateful, Survey};

use crate::Node;

#[derive(Clone, Default)]
pub struct Leaver {
    /// The host's name as the operator typed it.
    pub name: String,
    /// Its other names and addresses.
    pub aliases: Vec<String>,
    /// Whether the inventory still has it.
    pub is_listed: bool,
    /// What it has of the components' data. `None` if it does not answer.
    pub data: Option<Vec<(Stateful, LocalData)>>,
    /// The cluster with this host as its only one. `None` if the host does not answer.
    pub alone: Option<Cluster>,
    pub node: Option<Node>,
    /// Why it is not known whether the host has a Node.
    pub api_fault: Option<String>,
}

impl Leaver {
    pub fn new(name: &str, listed: Option<&HostConfig>, survey: Option<&Survey>) -> Self {
        let given = listed.and_then(|it| it.node_name.clone());
        let node_name = given.or(survey.map(|it| it.facts.hostname.to_lowercase()));
        let ip = listed.and_then(|it| it.ip).or(survey.and_then(|it| it.facts.default_address()));
        let addresses = ip.into_iter().chain(listed.and_then(|it| it.etcd_ip));
        Self {
            name: name.to_owned(),
            aliases: node_name.into_iter().chain(addresses.map(|it| it.to_string())).collect(),
            is_listed: listed.is_some(),
            data: survey.map(|it| it.data.clone()),
            ..Self::default()
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.aliases.iter().chain([&self.name]).any(|it| it.eq_ignore_ascii_case(name))
    }

    pub fn is(&self, node: &Node) -> bool {
        node.addresses.iter().chain([&node.name]).any(|name| self.is_called(name))
    }

    /// `None` if the host does not answer.
    pub fn host(&self) -> Option<&Host> {
        self.alone.as_ref()?.hosts.first()
    }
}
