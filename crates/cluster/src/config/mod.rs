//! What the inventory asks for, before any host has been asked anything.

mod api;
mod bastion;
mod connection;
mod fields;
mod groups;
mod hosted;
mod hosts;
mod logins;
mod network;
mod node;
mod packages;
mod runtime;
mod software;
mod topology;

pub use api::*;
pub use connection::Login;
pub use fields::{Count, Hidden};
pub use groups::NodeGroup;
pub use hosted::*;
pub use hosts::{DisabledChecks, FirewallChoice, HostConfig, Roles, Thresholds};
use inventory::Inventory;
pub use logins::RegistryLogin;
pub use network::*;
pub use node::{Containers, NodeConfig};
pub use packages::*;
pub use runtime::*;
pub use software::Software;

use crate::{
    Deployment, Finding, Release, Severity, Version,
    variables::{DEBUG_LEVEL, Findings, Vars, audit},
};

#[derive(Clone, Debug)]
pub struct Config {
    pub release: &'static Release,
    pub software: Software,
    pub network: Network,
    pub proxy: Option<Proxy>,
    pub logins: Vec<RegistryLogin>,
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
        let master = members.iter().find(|(_, roles)| roles.master);
        let chosen = master.map(|&(host, _)| {
            software::choose(Vars {
                inventory,
                host,
                findings: &findings,
                product: None,
                release: None,
            })
        });
        let config =
            chosen.and_then(|(vars, version)| Self::read_all(vars, version, &members, login));
        audit(inventory, chosen.and_then(|(vars, _)| vars.release), &findings);
        let findings = findings.into_vec();
        (config.filter(|_| !findings.iter().any(Finding::is_error)), findings)
    }

    fn read_all(
        vars: Vars,
        version: Option<Version>,
        members: &[(&inventory::Host, Roles)],
        login: &Login,
    ) -> Option<Self> {
        let software = vars
            .release
            .zip(version)
            .map(|(release, version)| Software::read(vars, release, version));
        // Without a release, the other faults are still worth finding.
        let release = vars.release.or(Release::of(Deployment::Origin).last())?;
        topology::check_masters(vars, members);
        let mut node_groups =
            if release.units().is_some() { Vec::new() } else { groups::read(vars) };
        let mut hosts: Vec<_> = members
            .iter()
            .map(|&(host, roles)| {
                HostConfig::read(
                    Vars { host, ..vars },
                    roles,
                    login,
                    &node_groups,
                    software.as_ref(),
                )
            })
            .collect();
        node::assign_roles(vars, &mut hosts);
        groups::assign_runtime(vars, &mut node_groups, &mut hosts);
        let network = Network::read(vars, hosts.iter().filter(|host| host.roles.node).count());
        let (proxy, api) = (Proxy::read(vars), Api::read(vars, release, &hosts, &network));
        let (lifetimes, log_level) = (Lifetimes::read(vars), vars.get(&DEBUG_LEVEL).unwrap_or(2));
        let software = software?;
        let hosted = Hosted::read(hosted::Context {
            vars,
            release,
            hosts: &hosts,
            software: &software,
            api: &api,
            network: &network,
        });
        Some(Self {
            logins: logins::read(vars, release, &software),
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
