//! The components that keep data in a folder of one node, unless they are given other storage.

use host::HostName;

use super::Reader;
use crate::variables::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Stateful {
    Registry,
    /// The Ansible broker's etcd, up to 3.9.
    Broker,
    /// Hawkular's Cassandra.
    Metrics,
    /// Elasticsearch.
    Logging,
}

impl Stateful {
    /// The parent of the default folders.
    pub const ROOT: &str = "/var/lib/install-data";

    pub fn default_folder(self) -> String {
        format!("{}/{self}", Self::ROOT)
    }

    /// The variable that names its node.
    pub fn node_variable(self) -> &'static Variable<Word> {
        match self {
            Self::Registry => &REGISTRY_NODE,
            Self::Broker => &BROKER_NODE,
            Self::Metrics => &METRICS_NODE,
            Self::Logging => &LOGGING_NODE,
        }
    }

    pub(super) fn given_node(self, reader: Reader) -> Option<HostName> {
        let name = reader.word(self.node_variable())?;
        let node = reader.hosts.iter().find(|it| it.roles.node && it.name().as_str() == name);
        if node.is_none() {
            let why = format!("names {name}, which is not among the nodes");
            reader.vars.reject(self.node_variable(), why);
        }
        node.map(|it| it.name().clone())
    }
}

/// What a node has of a component's data. Later variants outrank earlier ones.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LocalData {
    /// A pod whose `emptyDir` has nothing in it yet.
    EmptyPod,
    InPod,
    InFolder(String),
}
