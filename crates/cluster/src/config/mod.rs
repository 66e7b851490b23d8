//! What the inventory asks for, before any host has been asked anything.

mod api;
mod bastion;
mod connection;
mod fields;
mod groups;
mod hosted;
mod hosts;
mod network;
mod software;
mod topology;

pub use api::*;
pub use connection::Login;
pub use fields::Count;
pub use groups::NodeGroup;
pub use hosted::*;
pub use hosts::{FirewallChoice, HostConfig, NodeConfig, Roles, RuntimeConfig, Thresholds};
use inventory::Inventory;
pub use network::*;
pub use software::{Repository, Software};

use crate::{
    Finding, Release, Severity,
    variables::{DEBUG_LEVEL, Findings, Vars, audit},
};

#[derive(Clone, Debug)]
pub struct Config {
    pub release: &'static Release,
    pub software: Software,
    pub network: Network,
    pub proxy: Option<Proxy>,
    pub api: Api,
    pub lifetimes: Lifetimes,
    pub node_groups: Vec<NodeGroup>,
    pub hosted: Hosted,
    pub log_level: u8,
    /// Masters first, each group in the inventory's order.
    pub hosts: Vec<HostConfig>,
}

impl Config {
    /// Reports every fault at once. There is a configuration only if none is an error.
    pub fn read(inventory: &Inventory, login: &Login) -> (Option<Self>, Vec<Finding>) {
        let findings = Findings::default();
        for warning in inventory.warnings() {
            findings.push(Finding { severity: Severity::Warning, ..warning.clone().into() });
        }
        let members = topology::read(inventory, &findings);
        // What concerns the whole cluster is read as the first master sees it.
        let vars = members.iter().find(|(_, roles)| roles.master).map(|&(host, _)| {
            let vars = Vars { inventory, host, findings: &findings, product: None };
            Vars { product: software::product(vars), ..vars }
        });
        let config = vars.and_then(|vars| Self::read_all(vars, &members, login));
        audit(inventory, vars.and_then(|vars| vars.product), &findings);
        let findings = findings.into_vec();
        (config.filter(|_| !findings.iter().any(Finding::is_error)), findings)
    }

    fn read_all(vars: Vars, members: &[(&inventory::Host, Roles)], login: &Login) -> Option<Self> {
        let software = Software::read(vars);
        let release =
            software.as_ref().map_or(crate::release::RELEASES.first()?, |(release, _)| release);
        let node_groups = groups::read(vars);
        let hosts: Vec<_> = members
            .iter()
            .map(|&(host, roles)| {
                HostConfig::read(Vars { host, ..vars }, roles, login, &node_groups)
            })
            .collect();
        let network = Network::read(vars, hosts.iter().filter(|host| host.roles.node).count());
        let (proxy, api) = (Proxy::read(vars), Api::read(vars, release, &hosts, &network));
        let (lifetimes, log_level) = (Lifetimes::read(vars), vars.get(&DEBUG_LEVEL).unwrap_or(2));
        let (_, software) = software?;
        let hosted = Hosted::read(hosted::Context {
            vars,
            hosts: &hosts,
            software: &software,
            api: &api,
            network: &network,
        });
        Some(Self {
            release,
            software,
            network,
            proxy,
            api,
            lifetimes,
            node_groups,
            hosted,
            log_level,
            hosts,
        })
    }
}
