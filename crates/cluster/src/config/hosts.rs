//! What the inventory says of one host.

use std::{collections::BTreeMap, fmt, net::Ipv4Addr};

use host::{HostName, Target};
use inventory::{Location, Value};

use super::{
    Containers, Login, NodeConfig, NodeGroup, PackageConfig, RuntimeConfig, Software, connection,
};
use crate::{Product, variables::*};

pub const RESOLUTION_CHECK: &str = "name_resolution";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Roles {
    pub master: bool,
    pub etcd: bool,
    pub node: bool,
    pub balancer: bool,
    pub nfs: bool,
}

impl Roles {
    /// Without these hosts, the others' configuration cannot be worked out.
    pub fn is_control_plane(self) -> bool {
        self.master || self.etcd || self.balancer
    }
}

impl fmt::Display for Roles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let roles = [
            (self.master, "master"),
            (self.etcd, "etcd"),
            (self.node, "node"),
            (self.balancer, "balancer"),
            (self.nfs, "nfs"),
        ];
        f.write_str(
            &roles
                .iter()
                .filter(|(has, _)| *has)
                .map(|(_, name)| *name)
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}

#[derive(Clone, Debug)]
pub struct HostConfig {
    pub target: Target,
    pub location: Location,
    pub roles: Roles,
    pub node_name: Option<String>,
    pub ip: Option<Ipv4Addr>,
    pub etcd_ip: Option<Ipv4Addr>,
    pub public_hostname: Option<String>,
    pub public_ip: Option<Ipv4Addr>,
    /// What else its kubelet's certificate may name.
    pub kubelet_names: Vec<String>,
    pub node: Option<NodeConfig>,
    /// Set where OpenShift's own services run in containers, and not from packages.
    pub containers: Option<Containers>,
    pub packages: PackageConfig,
    pub runtime: RuntimeConfig,
    pub firewall: FirewallChoice,
    pub keeps_time: bool,
    pub is_tuned: bool,
    pub system: super::SystemConfig,
    pub network: super::HostNetwork,
    pub files: Vec<super::AddedFile>,
    pub disabled_checks: DisabledChecks,
    pub thresholds: Thresholds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FirewallChoice {
    Unmanaged,
    Firewalld,
    Iptables,
    /// Whichever the host runs.
    Unset,
}

#[derive(Clone, Debug)]
pub struct DisabledChecks {
    pub names: Vec<String>,
    pub location: Option<Location>,
}

impl DisabledChecks {
    fn read(vars: Vars) -> Self {
        let mut names = vars.get(&DISABLE_CHECK).unwrap_or_default().0;
        names.extend(
            (vars.get(&HOSTNAME_CHECK) == Some(false)).then(|| RESOLUTION_CHECK.to_owned()),
        );
        Self { names, location: vars.location(&DISABLE_CHECK).cloned() }
    }
}

/// The operator's own limits for the checks.
#[derive(Clone, Debug)]
pub struct Thresholds {
    pub memory_gib: Option<f64>,
    /// By path.
    pub disk_gb: BTreeMap<String, f64>,
    /// How full Docker's storage may be.
    pub overlay_percent: f64,
    pub pool_data_percent: f64,
    pub pool_metadata_percent: f64,
}

impl HostConfig {
    /// A node's name is also a label's value, which has this limit.
    pub const LONGEST_NODE_NAME: usize = 63;

    pub(super) fn read(
        vars: Vars,
        roles: Roles,
        login: &Login,
        node_groups: &[NodeGroup],
        software: Option<&Software>,
    ) -> Self {
        let is_openshift = vars.product == Some(Product::OpenShift);
        let system = super::SystemConfig::read(vars, roles);
        let node_name = vars.get(&NODE_NAME).map(|name| name.0);
        if roles.node && node_name.as_ref().is_some_and(|name| name.len() > Self::LONGEST_NODE_NAME)
        {
            vars.reject(
                &NODE_NAME,
                format!("must have at most {} characters", Self::LONGEST_NODE_NAME),
            );
        }
        Self {
            target: connection::read(Vars { reach: Reach::Login, ..vars }, login),
            location: vars.host.location.clone(),
            roles,
            node_name,
            ip: vars.get(&IP),
            etcd_ip: vars.get(&ETCD_IP),
            public_hostname: vars.get(&PUBLIC_HOSTNAME).map(|name| name.0),
            public_ip: vars.get(&PUBLIC_IP),
            kubelet_names: certified_names(vars, &KUBELET_NAMES),
            node: if roles.node { NodeConfig::read(vars, roles, node_groups) } else { None },
            containers: software.and_then(|software| Containers::read(vars, software)),
            packages: PackageConfig::read(vars),
            runtime: RuntimeConfig::read(vars),
            firewall: match (vars.get(&FIREWALL), vars.get(&USE_FIREWALLD)) {
                (Some(false), _) => FirewallChoice::Unmanaged,
                (_, Some(true)) => FirewallChoice::Firewalld,
                (_, Some(false)) => FirewallChoice::Iptables,
                (_, None) => FirewallChoice::Unset,
            },
            keeps_time: vars.get(&CLOCK).unwrap_or(is_openshift),
            is_tuned: is_openshift
                && (roles.master || roles.node)
                && vars.get(&TUNED).unwrap_or(true),
            network: super::HostNetwork::read(vars, roles, &system),
            system,
            files: super::AddedFile::read_all(vars, roles),
            disabled_checks: DisabledChecks::read(vars),
            thresholds: Thresholds {
                memory_gib: vars.get(&MIN_MEMORY),
                overlay_percent: vars.get(&MAX_OVERLAY).unwrap_or(90.0),
                pool_data_percent: vars.get(&MAX_POOL_DATA).unwrap_or(90.0),
                pool_metadata_percent: vars.get(&MAX_POOL_METADATA).unwrap_or(90.0),
                disk_gb: disk_thresholds(vars, roles),
            },
        }
    }

    pub fn disables(&self, check: &str) -> bool {
        self.disabled_checks.names.iter().any(|name| name == check || name == "*")
    }

    pub fn name(&self) -> &HostName {
        &self.target.name
    }
}

/// A number for `/var`, or a mapping of paths to a number or to numbers by group.
fn disk_thresholds(vars: Vars, roles: Roles) -> BTreeMap<String, f64> {
    let number = |value: &Value| text(value)?.parse::<f64>().ok();
    let groups = [("masters", roles.master), ("nodes", roles.node), ("etcd", roles.etcd)];
    let for_host = |value: &Value| match value.as_object() {
        None => number(value).map(Some),
        Some(by_group) => {
            let mine = by_group
                .iter()
                .filter(|(name, _)| groups.iter().any(|(group, has)| *has && name.contains(group)));
            Some(
                mine.map(|(_, value)| number(value))
                    .collect::<Option<Vec<_>>>()?
                    .into_iter()
                    .reduce(f64::max),
            )
        }
    };
    let by_path: Option<Vec<_>> = match vars.get(&MIN_DISK) {
        None => Some(Vec::new()),
        Some(Value::Object(paths)) => paths
            .iter()
            .map(|(path, value)| {
                Some((path.starts_with('/').then(|| path.clone())?, for_host(value)?))
            })
            .collect(),
        Some(value) => number(&value).map(|gb| vec![("/var".to_owned(), Some(gb))]),
    };
    let by_path = by_path.ok_or_else(|| {
        vars.reject(&MIN_DISK, "must be a number, or a mapping of paths to numbers")
    });
    by_path.into_iter().flatten().filter_map(|(path, gb)| Some((path, gb?))).collect()
}

/// Names and addresses for a certificate.
pub(super) fn certified_names(vars: Vars, variable: &Variable<List>) -> Vec<String> {
    let List(names) = vars.get(variable).unwrap_or_default();
    let is_sound =
        |it: &str| DnsName::parse(it).is_some() || it.parse::<std::net::Ipv6Addr>().is_ok();
    if let Some(odd) = names.iter().find(|it| !is_sound(it)) {
        vars.reject(variable, format!("has {odd}, which is neither a name nor an address"));
    }
    names.iter().map(|it| it.to_lowercase()).collect()
}
