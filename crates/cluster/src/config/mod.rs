//! What the inventory asks for, before any host has been asked anything.

mod additions;
mod api;
mod backups;
mod bastion;
mod certificates;
mod choice;
mod cloud;
mod connection;
mod fields;
mod flags;
pub mod from_kubespray;
mod groups;
mod hosted;
mod hosts;
mod kubelet_fields;
mod logins;
mod mirrors;
mod network;
mod node;
mod packages;
mod reading;
mod runtime;
mod software;
mod system;
mod taints;
mod topology;
mod upgrades;

pub(crate) use additions::file_mode;
pub use additions::{ADDITIONS_CHECK, AddedFile, Additions, Chart, Hook, Manifest};
pub use api::*;
pub use backups::Backups;
pub use certificates::{Lifetimes, NamedCertificate};
pub use cloud::{Cloud, CloudKind, CloudSetting};
pub use connection::Login;
pub use fields::Count;
pub use flags::Server;
pub use groups::NodeGroup;
pub use hosted::*;
pub use hosts::{DisabledChecks, FirewallChoice, HostConfig, RESOLUTION_CHECK, Roles, Thresholds};
pub use logins::RegistryLogin;
pub use mirrors::{Mirror, Mirrors};
pub use network::*;
pub use node::{Containers, NodeConfig};
pub use packages::*;
pub use runtime::*;
use secret::Secret;
pub use software::Software;
pub use system::{StorageClient, SystemConfig};
pub use taints::{Effect, Taint};
pub use upgrades::Upgrades;

use crate::Release;
pub use crate::variables::Selector;

#[derive(Clone, Debug)]
pub struct Config {
    pub release: &'static Release,
    pub software: Software,
    pub network: Network,
    pub proxy: Option<Proxy>,
    pub logins: Vec<RegistryLogin>,
    pub api: Api,
    pub cloud: Option<Cloud>,
    /// Whether Kubernetes' nodes wait for a cloud controller, which is among the additions.
    pub has_cloud_controller: bool,
    pub lifetimes: Lifetimes,
    pub node_groups: Vec<NodeGroup>,
    pub hosted: Hosted,
    pub additions: std::sync::Arc<Additions>,
    pub backups: Backups,
    pub upgrades: Upgrades,
    pub log_level: u8,
    /// `None` leaves it to how the cluster was first installed.
    pub hardens_pods: Option<bool>,
    /// Whether the cluster was founded before it would have got the stricter defaults for pods, a
    /// StorageClass, metrics or the monitoring operator unasked.
    /// Only its hosts or its backup can tell.
    pub began_without_defaults: bool,
    /// Whether kubeadm built the cluster. Only its hosts or its backup can tell.
    pub is_from_kubeadm: bool,
    /// In a restore, the URL that the API had.
    pub api_of_backup: Option<String>,
    /// Masters first, each group in the inventory's order.
    pub hosts: Vec<HostConfig>,
    /// Whether a template was rendered with placeholder facts.
    pub uses_facts: bool,
    names_release: bool,
}

impl Config {
    /// Whether a run leaves a pod network: ours, one among the operator's additions, or the one
    /// that the cluster was adopted with.
    pub fn has_pod_network(&self) -> bool {
        self.network.mode != PodNetwork::None
            || self.additions.hold_a_network()
            || self.is_from_kubeadm
    }

    /// A cluster of kubeadm's has its own network, ingress and address for the API, so that our
    /// defaults for those give way. `url` is that at which its masters say that it is reached.
    pub(crate) fn follow_kubeadm(&mut self, url: Option<&str>) {
        self.network.follow(PodNetwork::None);
        self.hosted.keep_only_what_is_asked_for();
        let url = url.or(self.api_of_backup.as_deref()).filter(|_| !self.api.has_front);
        if let Some(url) = url.and_then(|it| it.parse::<http::Uri>().ok()) {
            self.api.hostname = url.host().map(str::to_owned);
            self.api.front_port = url.port_u16().unwrap_or(443);
            self.api.has_local_balancer = false;
        }
    }

    /// Whether it rests on a guess, and must be read again once the hosts have answered.
    pub fn awaits_hosts(&self) -> bool {
        self.uses_facts || !self.names_release || self.software.tag_awaits_hosts
    }
}
