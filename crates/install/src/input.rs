//! From the command line to a configuration, and to the part of it that a run is about.

use std::{collections::HashSet, env};

use cluster::{Config, Finding, HostConfig, Login};
use engine::{Outcome, StepId, journal::Selection};
use host::{HostName, quote};
use inventory::Inventory;

use crate::{cli::Options, report::Reporter};

pub struct Input {
    inventory: Inventory,
    pub config: Config,
}

pub fn inventory(options: &Options, reporter: &Reporter) -> Result<Inventory, Outcome> {
    Inventory::load(&options.inventory, &options.extra_vars)
        .map_err(|errors| reporter.refuse(errors.into_iter().map(Finding::from)))
}

impl Input {
    pub fn load(options: &Options, reporter: &Reporter) -> Result<Self, Outcome> {
        let inventory = inventory(options, reporter)?;
        let common_arguments = shlex::split(options.ssh_common_args.as_deref().unwrap_or_default())
            .ok_or_else(|| {
                reporter.refuse([Finding::error(
                    "usage",
                    "--ssh-common-args has a quote that is not closed",
                )])
            })?;
        let checking = env::var("ANSIBLE_HOST_KEY_CHECKING").unwrap_or_default().to_lowercase();
        let login = Login {
            user: options.user.clone(),
            key: options.private_key.clone(),
            password: None,
            sudo_password: None,
            common_arguments,
            skip_host_key_check: ["false", "no", "off", "0"].contains(&checking.as_str()),
        };
        let (config, findings) = Config::read(&inventory, &login);
        reporter.findings(findings);
        reporter.findings(config.iter().flat_map(checks::misspelt_names));
        Ok(Self { inventory, config: config.ok_or(Outcome::BadInput)? })
    }

    /// The names of the variables that `-e` set.
    pub fn extra_vars(&self) -> Vec<String> {
        let extra = self.inventory.assignments().filter(|var| var.location.source.name == "-e");
        let mut names: Vec<_> = extra.map(|var| var.name.clone()).collect();
        names.sort();
        names.dedup();
        names
    }

    pub fn select(&self, selection: &Selection, reporter: &Reporter) -> Result<Selected, Outcome> {
        let all = self.config.hosts.iter().map(|host| host.name().clone());
        let hosts: HashSet<_> = match &selection.limit {
            None => all.collect(),
            Some(pattern) => {
                let matched = self
                    .inventory
                    .select(pattern)
                    .map_err(|error| reporter.refuse([error.into()]))?;
                let matched: HashSet<_> =
                    matched.into_iter().map(|host| host.name.as_str()).collect();
                all.filter(|name| matched.contains(name.as_str())).collect()
            }
        };
        if hosts.is_empty() {
            return Err(reporter
                .refuse([Finding::error("usage", "--limit matches no host of the cluster")]));
        }
        let names = phases::PHASES.iter().map(|phase| phase.name);
        let phases = names
            .skip_while(|name| selection.from.as_ref().is_some_and(|from| from != name))
            .filter(|name| {
                selection.phases.is_empty() || selection.phases.iter().any(|phase| phase == name)
            });
        let cluster =
            self.config.hosts.iter().any(|host| host.roles.master && hosts.contains(host.name()));
        Ok(Selected { phases: phases.collect(), hosts, cluster })
    }

    /// The selected hosts, and those without which their configuration cannot be worked out.
    pub fn involved(&self, selected: &Selected) -> Vec<&HostConfig> {
        self.config
            .hosts
            .iter()
            .filter(|host| host.roles.is_control_plane() || selected.hosts.contains(host.name()))
            .collect()
    }
}

pub struct Selected {
    phases: Vec<&'static str>,
    pub hosts: HashSet<HostName>,
    /// Steps on the cluster as a whole go with the masters.
    cluster: bool,
}

impl Selected {
    pub fn has_phase(&self, phase: &str) -> bool {
        self.phases.contains(&phase)
    }

    pub fn includes(&self, step: &StepId) -> bool {
        self.has_phase(step.name.phase)
            && step.host.as_ref().map_or(self.cluster, |host| self.hosts.contains(host))
    }
}

/// The command that continues this run. The values of `-e` may be secrets, and are left out.
pub fn resume_command(options: &Options, extra_vars: &[String]) -> String {
    let mut command = String::from("install resume");
    let mut add = |flag: &str, value: &str| command += &format!(" {flag} {}", quote(value));
    options.inventory.iter().for_each(|path| add("-i", &path.to_string_lossy()));
    options.user.iter().for_each(|user| add("-u", user));
    options.private_key.iter().for_each(|path| add("--private-key", &path.to_string_lossy()));
    options.ssh_common_args.iter().for_each(|arguments| add("--ssh-common-args", arguments));
    // Unquoted, so that a shell refuses the line until the values are filled in.
    command.extend(extra_vars.iter().map(|name| format!(" -e {}=<value>", quote(name))));
    command
}
