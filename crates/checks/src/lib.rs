//! Turns a cluster and its hosts' answers into findings. A new check goes in `CHECKS`.

mod adoption;
mod capacity;
mod cloud;
mod etcd;
mod identity;
mod images;
mod installed;
mod kernel;
mod kubeadm;
mod names;
mod network;
mod packages;
mod ports;
mod servers;
mod software;
mod storage;
mod system;
mod versions;
mod virtual_address;

use std::collections::BTreeSet;

pub use adoption::{Adoption, awaiting_adoption};
use cluster::{Cluster, Config, Finding, Host, HostConfig, Severity, variables::DISABLE_CHECK};
use host::{Inspection, Questions};
pub use images::unpullable;
pub use installed::{conflicts, conflicts_at_any_release, other_cluster};
pub use packages::unavailable;
pub use versions::end_of_life;

struct Subject<'a> {
    cluster: &'a Cluster,
    host: &'a Host,
    seen: &'a Inspection,
}

/// What a check found on a host.
struct Problem {
    severity: Severity,
    /// What was seen and what is needed, to follow the host's name.
    message: String,
    help: String,
}

impl Problem {
    fn error(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), help: help.into() }
    }

    fn warning(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message, help) }
    }

    fn only_if(self, is_found: bool) -> Vec<Self> {
        Vec::from_iter(is_found.then_some(self))
    }
}

/// When a check's errors stop a run.
#[derive(Clone, Copy, PartialEq)]
enum Stops {
    Always,
    UnlessDisabled,
    /// Unless it is disabled or the host is already installed. There its errors are warnings, since
    /// a rerun must not fail where the first run passed.
    OnABareHost,
}

use Stops::{Always, OnABareHost, UnlessDisabled};

type Check = (&'static str, Stops, fn(&Subject) -> Vec<Problem>);

pub const SYSTEM: &str = "operating_system";
pub const PACKAGE_VERSION: &str = "package_version";

const CHECKS: &[Check] = &[
    (SYSTEM, UnlessDisabled, system::operating_system),
    ("cgroup_version", Always, system::cgroup_version),
    ("selinux", OnABareHost, system::selinux),
    ("clock", OnABareHost, system::clock),
    ("kernel_version", OnABareHost, kernel::version),
    ("kernel_modules", OnABareHost, kernel::modules),
    ("swap", OnABareHost, kernel::swap),
    (PACKAGE_VERSION, Always, software::package_version),
    ("container_runtime", OnABareHost, software::container_runtime),
    ("etcd_version", OnABareHost, software::etcd_version),
    ("leftovers", OnABareHost, software::leftovers),
    ("cpu_availability", OnABareHost, capacity::cpus),
    ("memory_availability", UnlessDisabled, capacity::memory),
    ("disk_availability", OnABareHost, capacity::disk),
    ("docker_storage", OnABareHost, storage::docker_storage),
    ("node_name", Always, identity::node_name),
    ("cloud_node_name", UnlessDisabled, cloud::node_name),
    ("address", Always, identity::address),
    ("machine_id", OnABareHost, identity::machine_id),
    (cluster::RESOLUTION_CHECK, OnABareHost, names::resolution),
    ("name_servers", UnlessDisabled, names::servers),
    ("resolver", OnABareHost, names::resolver),
    ("routed_link", UnlessDisabled, identity::routed_link),
    ("sdn_mtu", UnlessDisabled, network::sdn_mtu),
    ("dual_stack", Always, network::dual_stack),
    ("virtual_address", UnlessDisabled, virtual_address::usable),
    ("sdn_ranges", UnlessDisabled, network::sdn_ranges),
    ("network_routes", OnABareHost, network::routes),
    ("port_availability", OnABareHost, ports::availability),
    ("port_reachability", OnABareHost, ports::reachability),
];

/// The names of checks that can be disabled, but are not run from `CHECKS`.
const ELSEWHERE: [&str; 13] = [
    STORED_VOLUMES,
    cluster::ADDITIONS_CHECK,
    trust::CHECK,
    cluster::PLACEMENT_CHECK,
    packages::CHECK,
    images::CHECK,
    CLUSTER_HEALTH,
    DISRUPTION_BUDGETS,
    REMOVED_APIS,
    CONSTRAINTS,
    BROKER_RECORDS,
    KEPT_SETTINGS,
    DATA_IN_PODS,
];

/// Refuses a run that would take claims' data away.
pub const STORED_VOLUMES: &str = "stored_volumes";

/// An upgrade's checks, which ask the running cluster.
pub const CLUSTER_HEALTH: &str = "cluster_health";
pub const DISRUPTION_BUDGETS: &str = "disruption_budgets";
pub const REMOVED_APIS: &str = "removed_apis";
pub const CONSTRAINTS: &str = "security_context_constraints";
pub const BROKER_RECORDS: &str = "broker_records";
pub const KEPT_SETTINGS: &str = "kept_settings";
pub const DATA_IN_PODS: &str = "data_in_pods";

/// For one of the checks that are not in `CHECKS`. One of the whole cluster follows the first master.
pub fn is_disabled(check: &str, cluster: &Cluster, host: Option<&host::HostName>) -> bool {
    let subject = cluster.hosts.iter().find(|it| host.is_none_or(|name| *name == it.name));
    ELSEWHERE.contains(&check) && subject.is_some_and(|it| it.config.disables(check))
}

/// Refuses changes of etcd's members, or of versions, that an apply cannot make.
pub fn members_and_versions(cluster: &Cluster, live: &live::Live) -> Vec<Finding> {
    [versions::conflicts(cluster, live), etcd::conflicts(cluster, live)].concat()
}

/// The paths whose free space the checks need among a host's facts.
pub fn disk_paths(host: &HostConfig) -> Vec<String> {
    let standard = capacity::PATHS.into_iter().map(str::to_owned);
    standard.chain(host.thresholds.disk_gb.keys().cloned()).collect()
}

/// What the checks need to ask of a host, beyond its facts.
pub fn questions(cluster: &Cluster, host: &Host) -> Questions {
    let peers = ports::peers(cluster, host).into_iter().map(|peer| peer.address);
    Questions {
        names: names::asked(cluster, host),
        peers: peers.chain(virtual_address::asked(cluster, host)).collect(),
        storage: storage::folder(cluster, host).unwrap_or("/"),
    }
}

pub fn run(cluster: &Cluster, host: &Host, seen: &Inspection) -> Vec<Finding> {
    let mut findings = Vec::new();
    for &(name, stops, check) in CHECKS {
        if stops != Always && host.config.disables(name) {
            continue;
        }
        for Problem { mut severity, message, mut help } in check(&Subject { cluster, host, seen }) {
            if stops == OnABareHost && !host.survey.is_bare() {
                severity = Severity::Warning;
            }
            if stops != Always {
                help += &format!(", or add {name} to {DISABLE_CHECK}");
            }
            findings.push(Finding::new(severity, name, message).help(help).on(&host.name));
        }
    }
    findings
}

/// Warns of near misses among the disabled checks. Other names may be openshift-ansible's.
pub fn misspelt_names(config: &Config) -> Vec<Finding> {
    let known = || CHECKS.iter().map(|check| check.0).chain(ELSEWHERE);
    let (mut findings, mut told) = (Vec::new(), BTreeSet::new());
    for disabled in config.hosts.iter().map(|host| &host.disabled_checks) {
        for name in disabled.names.iter().filter(|name| told.insert(*name)) {
            let nearest =
                known().map(|known| (strsim::damerau_levenshtein(name, known), known)).min();
            if let Some((1..=2, meant)) = nearest {
                let message = format!("{DISABLE_CHECK} has {name}, which is not a check");
                let finding =
                    Finding::warning("variable", message).help(format!("did you mean {meant}?"));
                findings.push(finding.at(disabled.location.as_ref()));
            }
        }
    }
    findings
}

#[cfg(test)]
mod tests;
