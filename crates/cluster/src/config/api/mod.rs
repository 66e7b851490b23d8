//! The API's names, flags and certificates, and the settings of OpenShift's master.

mod admission;
mod audit;
mod builds;
mod files;
mod htpasswd;
mod images;
mod master;
mod newer;
mod oauth;
mod oidc;
mod projects;
mod providers;
mod scheduler;
mod serving;
#[cfg(test)]
mod tests;
mod url;

use std::net::Ipv4Addr;

pub use self::{
    builds::BuildProxies,
    files::MasterPath,
    htpasswd::Htpasswd,
    master::{MasterSettings, Subtype},
    oauth::GrantMethod,
    oidc::Oidc,
    projects::{McsRange, UidRange},
    serving::TlsVersion,
    url::WebUrl,
};
use super::{
    HostConfig, NamedCertificate, Network, Roles, bastion, fields,
    flags::{self, Server},
};
use crate::{Cluster, Finding, Release, variables::*};

#[derive(Clone, Debug)]
pub struct Api {
    pub hostname: Option<String>,
    pub public_hostname: Option<String>,
    pub virtual_address: Option<Ipv4Addr>,
    pub port: u16,
    /// The port at the API's names. It differs from `port` only at a balancer of the operator's.
    pub front_port: u16,
    /// Whether each node but the masters has a haproxy on loopback, by which it reaches them.
    pub has_local_balancer: bool,
    /// Whether its default name is a master's address, since kubespray's hosts need no names in DNS.
    pub goes_by_address: bool,
    /// More names and addresses for the masters' certificates.
    pub more_names: Vec<String>,
    /// As the inventory gives it, without a final `/`. See [`Cluster::public_api_url`].
    pub public_url: Option<String>,
    /// As the inventory gives it, without a final `/`. See [`Cluster::console_url`].
    pub console_url: Option<String>,
    console_port: Option<u16>,
    pub server_arguments: Arguments,
    pub controller_arguments: Arguments,
    pub scheduler_arguments: Arguments,
    pub default_node_selector: String,
    pub subdomain: String,
    pub named_certificates: Vec<NamedCertificate>,
    pub oidc: Option<Oidc>,
    /// The text of the operator's policy for Kubernetes.
    pub audit_policy: Option<String>,
    pub master: MasterSettings,
    /// Whether the inventory puts a name, an address or a balancer before the masters.
    pub(super) has_front: bool,
}

impl Api {
    pub(super) fn read(
        vars: Vars,
        release: &Release,
        hosts: &[HostConfig],
        network: &Network,
    ) -> Self {
        let hostname = vars.get(&CLUSTER_HOSTNAME).map(|name| name.0);
        let has_balancer = hosts.iter().any(|host| host.roles.balancer);
        let has_front =
            vars.is_given(&CLUSTER_HOSTNAME) || vars.is_given(&VIRTUAL_ADDRESS) || has_balancer;
        let has_local_balancer = vars.get(&LOCAL_BALANCER) == Some(true);
        if has_front && has_local_balancer {
            let complaint =
                format!("cannot stand beside [lb], {CLUSTER_HOSTNAME} or {VIRTUAL_ADDRESS}");
            vars.reject(&LOCAL_BALANCER, complaint);
        }
        if !has_front
            && !has_local_balancer
            && hosts.iter().filter(|host| host.roles.master).count() > 1
        {
            let finding = Finding::warning(
                "topology",
                "the cluster reaches its API at the first master alone, and stops with it",
            );
            vars.findings.push(
                finding
                    .help(format!(
                        "set {VIRTUAL_ADDRESS}, add a host to [lb], or point {CLUSTER_HOSTNAME} at a balancer of your own"
                    ))
                    .at(&vars.host.location),
            );
        }
        let named_certificates = vars
            .each(&NAMED_CERTIFICATES, |item| NamedCertificate::read(vars, item))
            .unwrap_or_default();
        for (index, named) in named_certificates.iter().enumerate() {
            if named_certificates[..index].iter().any(|other| other.stem == named.stem) {
                vars.reject(
                    &NAMED_CERTIFICATES,
                    format!("has two certificate files called {}", named.stem),
                );
            }
        }
        let port = vars.get(&API_PORT).map_or(release.api_port, u16::from);
        let front_port = vars.get(&BALANCER_PORT).map_or(port, u16::from);
        if front_port != port
            && (has_balancer
                || vars.is_given(&VIRTUAL_ADDRESS)
                || !vars.is_given(&CLUSTER_HOSTNAME))
        {
            let complaint = format!("is only for a balancer of your own, at {CLUSTER_HOSTNAME}");
            vars.reject(&BALANCER_PORT, complaint);
        }
        let public_url = vars.get(&PUBLIC_API_URL);
        let console_url = vars.get(&PUBLIC_CONSOLE_URL).map(|url| url.text);
        let console_port = vars.get(&PUBLIC_CONSOLE_PORT).map(u16::from).filter(|&own| own != port);
        if console_port.is_some() && console_url.is_none() {
            let message = format!(
                "{PUBLIC_CONSOLE_PORT} is not the API's port, {port}, on which the console is served"
            );
            let help = "unless a balancer forwards it, remove it";
            vars.report(&PUBLIC_CONSOLE_PORT, Finding::warning("variable", message).help(help));
        }
        let has_compute = release.units().is_none_or(|units| units.has_role_labels);
        let usual_selector = if has_compute { "node-role.kubernetes.io/compute=true" } else { "" };
        let server_arguments = flags::read(vars, &API_SERVER_ARGS, Server::Api);
        Self {
            hostname,
            virtual_address: virtual_address(vars, network),
            oidc: Oidc::read(vars, &server_arguments),
            audit_policy: audit::of_kubernetes(vars),
            public_hostname: public_hostname(vars, public_url.as_ref(), &named_certificates),
            port,
            front_port,
            has_local_balancer,
            has_front,
            goes_by_address: vars.is_kubespray,
            more_names: super::hosts::certified_names(vars, &API_NAMES),
            public_url: public_url.map(|url| url.text),
            console_url,
            console_port,
            server_arguments,
            controller_arguments: flags::read(vars, &CONTROLLER_ARGS, Server::Controllers),
            scheduler_arguments: flags::read(vars, &SCHEDULER_ARGS, Server::Scheduler),
            default_node_selector: node_selector(vars).unwrap_or_else(|| usual_selector.into()),
            subdomain: vars
                .get(&DEFAULT_SUBDOMAIN)
                .map_or_else(|| "router.default.svc.cluster.local".into(), |name| name.0),
            named_certificates,
            master: MasterSettings::read(vars, network),
        }
    }
}

fn virtual_address(vars: Vars, network: &Network) -> Option<Ipv4Addr> {
    let address = vars.get(&VIRTUAL_ADDRESS)?;
    if let Some((range, _)) = network.ranges().into_iter().find(|(it, _)| it.contains(&address)) {
        vars.reject(&VIRTUAL_ADDRESS, format!("lies in the cluster's range {range}"));
    }
    Some(address)
}

/// Returns the selector as it was written, since `master-config.yaml` takes it as text.
fn node_selector(vars: Vars) -> Option<String> {
    let given = vars.get(&DEFAULT_NODE_SELECTOR)?;
    if Selector::parse(&given.as_str().into()).is_none() {
        vars.reject(&DEFAULT_NODE_SELECTOR, "must be labels, as KEY=VALUE,…");
    }
    Some(given)
}

/// The masters' certificates carry this name, so a public URL alone implies it.
fn public_hostname(vars: Vars, url: Option<&WebUrl>, named: &[NamedCertificate]) -> Option<String> {
    let name = vars.get(&CLUSTER_PUBLIC_HOSTNAME).map(|name| name.0);
    let of_url = url.map(|url| url.host.clone());
    if name.is_some() && of_url.is_some() && name != of_url && named.is_empty() {
        let message = format!("{PUBLIC_API_URL} names another host than {CLUSTER_PUBLIC_HOSTNAME}");
        let help =
            format!("unless a proxy ends TLS there, give it a certificate in {NAMED_CERTIFICATES}");
        vars.report(&PUBLIC_API_URL, Finding::warning("variable", message).help(help));
    }
    name.or(of_url)
}

impl Cluster {
    /// Whether the API has a virtual address, and `host` is among those that it moves between.
    pub fn may_hold_address(&self, host: &crate::Host) -> bool {
        let is_front = if self.has_balancer { host.roles.balancer } else { host.roles.master };
        self.config.api.virtual_address.is_some() && is_front
    }

    pub fn runs_haproxy(&self, host: &crate::Host) -> bool {
        let Roles { balancer, master, node, .. } = host.roles;
        balancer || (self.config.api.has_local_balancer && node && !master)
    }

    /// Where browsers find OpenShift's web console, without a final `/`.
    pub fn console_url(&self) -> String {
        match (&self.config.api.console_url, self.config.api.console_port) {
            (Some(url), _) => url.clone(),
            (None, Some(port)) => format!("https://{}:{port}/console", self.public_api_hostname),
            (None, None) => format!("{}/console", self.public_api_url()),
        }
    }
}
