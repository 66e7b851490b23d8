//! Flags that the inventory passes through to a server. One that the server refuses would be found
//! only when it does not come back from its restart. No finding quotes a value.

mod known;

use std::path::Path;

use self::known::Known;
pub use self::known::Server;
use super::kubelet_fields::{MOST_REPORTED, narrowed};
use crate::{Finding, Product, Release, variables::*};

/// Reads the variable, and reports what is wrong with its flags.
pub(super) fn read(vars: Vars, variable: &Variable<Arguments>, server: Server) -> Arguments {
    let flags = vars.get(variable).unwrap_or_default();
    check(vars, variable, server, &flags);
    flags
}

pub(super) fn check<T>(vars: Vars, variable: &Variable<T>, server: Server, flags: &Arguments) {
    let Some(release) = vars.release else { return };
    let known = Known::of(server, release);
    let faults = flags.0.iter().filter_map(|(name, values)| {
        let flag = Flag { vars, release, server, name, values };
        let fault = flag.misspelt(&known).or_else(|| flag.clash()).or_else(|| flag.unseen_file());
        Some((name, fault.or_else(|| flag.unlisted(&known))?))
    });
    for (name, fault) in faults.take(MOST_REPORTED) {
        let message = format!("{variable} sets `{name}`, which {}", fault.message);
        let place = vars.location(variable).map(|whole| narrowed(whole, name));
        vars.findings.push(Finding { message, ..fault }.at(place.as_ref()));
    }
}

/// Each method's message completes "… sets NAME, which".
struct Flag<'a> {
    vars: Vars<'a>,
    release: &'a Release,
    server: Server,
    name: &'a str,
    values: &'a [String],
}

fn error(message: impl Into<String>) -> Finding {
    Finding::error("variable", message)
}

fn warning(message: impl Into<String>) -> Finding {
    Finding::warning("variable", message)
}

impl Flag<'_> {
    fn kind(&self, known: &Known) -> Option<known::Kind> {
        // The servers take `_` for `-`.
        let name = self.name.replace('_', "-");
        known.flags().find(|(it, _)| *it == name || *it == self.name).map(|(_, kind)| kind)
    }

    fn misspelt(&self, known: &Known) -> Option<Finding> {
        if self.name.starts_with('-') {
            let help = format!("write `{}`", self.name.trim_start_matches('-'));
            return Some(error("begins with a dash, though the dashes are added").help(help));
        }
        if let Some(kind) = self.kind(known) {
            let expected = self.values.iter().find_map(|value| kind.objection(value))?;
            return Some(error(format!("must be {expected}")));
        }
        let distance = |(known, _): (&'static str, _)| {
            // `insecure-port` is no misspelling of `secure-port`.
            let is_comparable =
                known.len().abs_diff(self.name.len()) <= 2 && !self.name.ends_with(known);
            is_comparable.then(|| (strsim::damerau_levenshtein(self.name, known), known))
        };
        let (distance, near) = known.flags().filter_map(distance).min()?;
        let finding = if known.is_exact { error } else { warning };
        (distance <= (near.len() / 5).min(2)).then(|| {
            finding(format!("is no flag of {} in {}", self.server, known.listed))
                .help(format!("did you mean `{near}`?"))
        })
    }

    /// Only a warning, since a server hides some of its flags from its help.
    fn unlisted(&self, known: &Known) -> Option<Finding> {
        (known.is_exact && self.kind(known).is_none()).then(|| {
            warning(format!("{} does not list in {}", self.server, known.listed))
                .help("a server does not start with a flag that it lacks")
        })
    }

    /// OpenShift takes these from fields of its own, and not from flags.
    fn clash(&self) -> Option<Finding> {
        let only = |allowed: &[&str]| self.values.iter().all(|it| allowed.contains(&it.as_str()));
        let is_off = || only(&["false", "False", "FALSE", "f", "F", "0"]);
        let api_port = || self.vars.get(&API_PORT).map_or(self.release.api_port, u16::from);
        let instead = |variable: &dyn std::fmt::Display| {
            warning("the rest of the cluster does not follow")
                .help(format!("set {variable} instead"))
        };
        let mut probed = self.server.probed_flags().iter();
        let fails_probes = probed.any(|(name, sound)| *name == self.name && !only(sound));
        let unreached = || error("would put the server out of reach of install and of its probes");
        Some(match (self.server, self.name) {
            _ if self.release.product == Product::OpenShift => return None,
            (Server::Api, "bind-address") if fails_probes => unreached()
                .help("remove it: the API must listen on loopback and on the host's address"),
            (Server::Controllers | Server::Scheduler, "bind-address") if fails_probes => {
                unreached().help("use 0.0.0.0 to let other hosts in")
            }
            (Server::Api, "secure-port") if !only(&[&api_port().to_string()]) => {
                unreached().help(format!("set {API_PORT} instead"))
            }
            (_, "secure-port") if fails_probes => unreached(),
            (Server::Api, "anonymous-auth") if fails_probes => {
                error("would fail the server's own health probes, which have no credentials")
            }
            (Server::Api, "enable-bootstrap-token-auth") if is_off() => {
                warning("keeps any new node from joining")
            }
            (Server::Api | Server::Controllers, "service-cluster-ip-range") => {
                instead(&SERVICE_CIDR)
            }
            (Server::Controllers, "cluster-cidr") => instead(&POD_CIDR),
            _ => return None,
        })
    }

    fn unseen_file(&self) -> Option<Finding> {
        // The folders to suggest for a file and for a log, and then what else a pod may see: its
        // image's own certificates, and folders that some settings mount.
        let seen: &[&str] = match (self.release.product, self.release.units()) {
            _ if self.server == Server::Kubelet => return None,
            (Product::Kubernetes, _) => &[
                "/etc/kubernetes",
                "/var/log/kubernetes",
                "/etc/ssl/certs/ca-certificates.crt",
                "/etc/pki/ca-trust/extracted/pem",
            ],
            (Product::OpenShift, None) => {
                &["/etc/origin/master", "/var/lib/origin", "/etc/origin/cloudprovider", "/etc/pki"]
            }
            (Product::OpenShift, Some(_)) => return None,
        };
        let is_unseen = |value: &String| {
            value.starts_with('/')
                && !seen.iter().chain(&["/dev"]).any(|it| Path::new(value).starts_with(it))
        };
        match self.name {
            _ if !self.values.iter().any(is_unseen) => None,
            "audit-log-path" | "log-file" => Some(
                warning("is written inside the server's pod, and lost with it")
                    .help(format!("put it in {}", seen.get(1)?)),
            ),
            name if name.ends_with("file") || name.ends_with("config") => Some(
                error("names a file that the server's pod cannot see")
                    .help(format!("put it in {} on each master", seen.first()?)),
            ),
            _ => None,
        }
    }
}
