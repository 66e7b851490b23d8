//! Everything that the desired state is a function of.

use std::cell::RefCell;

use cluster::{Cluster, Finding, NodeGroup};
use jiff::Timestamp;
use live::{Adopted, Live, Upgraded};
use resources::Late;
use trust::{Keys, Renewal, Trust};

use crate::Distro;

/// What a command asks for beyond the inventory.
#[derive(Clone, Copy, Default)]
pub struct Intent {
    pub renewal: Option<Renewal>,
    /// Whether etcd has been restored from a backup.
    pub restores: bool,
    pub restored_keys: RestoredKeys,
    /// Whether packages of another version are replaced, as when a restore undoes an upgrade.
    pub moves_packages: bool,
    /// Set by an upgrade that moves some host.
    pub upgrade: Option<Upgraded>,
    /// Whether `install_prune` counts. It does only in an apply.
    pub may_prune: bool,
    /// Whether nothing will be written, so that missing keys can be throwaway ones.
    pub is_preview: bool,
}

/// Which keys of a restored backup have been replaced since it was made.
#[derive(Clone, Copy, Default)]
pub struct RestoredKeys {
    pub ca: bool,
    pub service_accounts: bool,
    pub sessions: bool,
}

pub struct Context<'a> {
    pub cluster: &'a Cluster,
    pub distro: &'static dyn Distro,
    pub live: &'a Live,
    pub trust: Trust,
    pub adopted: Option<Adopted>,
    pub intent: Intent,
    pub now: Timestamp,
    /// The token with which a new kubelet requests its first certificate.
    pub(crate) bootstrap_token: Late<String>,
    /// Caches each group's `node-config.yaml`, since a group may have thousands of nodes.
    pub(crate) node_configs: RefCell<Vec<(NodeGroup, String)>>,
}

impl<'a> Context<'a> {
    /// Keeps the keys and certificates that the hosts have, and makes those that they lack.
    pub fn new(
        cluster: &'a Cluster,
        live: &'a Live,
        keys: &Keys,
        intent: Intent,
        now: Timestamp,
    ) -> Result<Self, Box<Finding>> {
        Ok(Self {
            cluster,
            distro: crate::of(cluster),
            live,
            adopted: Adopted::read(cluster, live)?,
            trust: Trust::new(cluster, keys, live, intent.renewal, intent.is_preview, now)?,
            intent,
            now,
            bootstrap_token: Late::new("the nodes' bootstrap token"),
            node_configs: RefCell::default(),
        })
    }

    /// The first upgrade of an adopted cluster, which may be this run.
    pub fn upgraded(&self) -> Option<Upgraded> {
        self.adopted.as_ref()?.upgraded.or(self.intent.upgrade)
    }

    /// Whether the additions that have left the inventory are deleted.
    pub fn prunes(&self) -> bool {
        self.intent.may_prune && self.cluster.config.additions.prunes
    }

    /// Whether the cluster is adopted, and has had no upgrade since.
    pub fn is_as_adopted(&self) -> bool {
        self.adopted.is_some() && self.upgraded().is_none()
    }
}
