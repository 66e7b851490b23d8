//! A cluster and its hosts' facts to findings. To add a check, write it and list it in `CHECKS`.

mod capacity;
mod identity;
mod network;
mod system;

use cluster::{Cluster, Finding, Host, HostConfig, Severity, variables::DISABLE_CHECK};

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
}

struct Check {
    name: &'static str,
    /// Whether a cluster can work in spite of what it finds, so that it may be disabled.
    optional: bool,
    run: fn(&Cluster, &Host) -> Vec<Problem>,
}

const CHECKS: &[Check] = &[
    Check { name: "operating_system", optional: true, run: system::operating_system },
    Check { name: "cgroup_version", optional: false, run: system::cgroup_version },
    Check { name: "package_version", optional: false, run: system::package_version },
    Check { name: "memory_availability", optional: true, run: capacity::memory },
    Check { name: "disk_availability", optional: true, run: capacity::disk },
    Check { name: "node_name", optional: false, run: identity::node_name },
    Check { name: "address", optional: false, run: identity::address },
    Check { name: "routed_link", optional: true, run: identity::routed_link },
    Check { name: "sdn_mtu", optional: true, run: network::sdn_mtu },
    Check { name: "sdn_ranges", optional: true, run: network::sdn_ranges },
    Check { name: "name_servers", optional: true, run: network::name_servers },
];

/// The paths whose free space the checks need among a host's facts.
pub fn disk_paths(host: &HostConfig) -> Vec<String> {
    let standard = capacity::PATHS.into_iter().map(str::to_owned);
    standard.chain(host.thresholds.disk_gb.keys().cloned()).collect()
}

pub fn run(cluster: &Cluster, host: &Host) -> Vec<Finding> {
    let disabled = |check: &&Check| check.optional && host.config.disables(check.name);
    let mut findings = Vec::new();
    for check in CHECKS.iter().filter(|check| !disabled(check)) {
        for Problem { severity, message, mut help } in (check.run)(cluster, host) {
            if check.optional && severity == Severity::Error {
                help += &format!(", or add {} to {DISABLE_CHECK}", check.name);
            }
            findings.push(Finding::new(severity, check.name, message).help(help).on(&host.name));
        }
    }
    findings
}

#[cfg(test)]
mod tests;
