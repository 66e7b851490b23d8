//! The shapes of cluster that a lab can hold.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Host;
use super::network::Network;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Topology {
    /// One host with every role.
    Single,
    /// A master and two nodes.
    Small,
    /// A balancer, three masters with etcd, two nodes and an NFS server.
    Ha,
}

/// What the inventory asks of a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    AllInOne,
    Master,
    Node,
    Balancer,
    Nfs,
}

impl Topology {
    /// Each host's label, the last octet of its address, and its role.
    fn table(self) -> &'static [(&'static str, u8, Role)] {
        match self {
            Self::Single => &[("master1", 11, Role::AllInOne)],
            Self::Small => &[
                ("master1", 11, Role::Master),
                ("node1", 21, Role::Node),
                ("node2", 22, Role::Node),
            ],
            Self::Ha => &[
                ("lb", 10, Role::Balancer),
                ("master1", 11, Role::Master),
                ("master2", 12, Role::Master),
                ("master3", 13, Role::Master),
                ("node1", 21, Role::Node),
                ("node2", 22, Role::Node),
                ("nfs", 30, Role::Nfs),
            ],
        }
    }

    pub(super) fn hosts(self, network: &Network) -> Vec<Host> {
        let host = |&(label, octet, role)| Host::new(label, network.address(octet), role);
        self.table().iter().map(host).collect()
    }
}

impl Role {
    pub(super) fn groups(self) -> &'static [&'static str] {
        match self {
            Self::AllInOne | Self::Master => &["masters", "etcd", "nodes"],
            Self::Node => &["nodes"],
            Self::Balancer => &["lb"],
            Self::Nfs => &["nfs"],
        }
    }

    pub(super) fn node_group(self) -> Option<&'static str> {
        match self {
            Self::AllInOne => Some("node-config-all-in-one"),
            Self::Master => Some("node-config-master-infra"),
            Self::Node => Some("node-config-compute"),
            Self::Balancer | Self::Nfs => None,
        }
    }
}
