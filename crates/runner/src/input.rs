//! From an inventory to a configuration, and to the part of it that a run is about.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use cluster::{Config, Finding, HostConfig, Login};
use engine::Outcome;
use inventory::Inventory;
use operations::{Selected, Selection};
use serde_json::{Value, json};

use crate::{Access, Report, Session};

pub struct Input {
    pub(crate) inventory: Arc<Inventory>,
    login: Login,
    /// Enough to connect, but it may rest on guessed facts. [`Input::settled`] is the final one.
    pub config: Config,
    pub forks: usize,
}

fn reported(
    (config, findings): (Option<Config>, Vec<Finding>),
    inventory: &Inventory,
    report: &dyn Report,
) -> Result<Config, Outcome> {
    report.findings(findings);
    report.findings(inventory.lookups.unwritten_files().iter().map(|file| {
        let message = format!("{} is missing, so it gets a new password", file.display());
        Finding::note("template", message)
            .help("it is written when a run is about to change the hosts")
    }));
    report.findings(config.iter().flat_map(checks::misspelt_names));
    config.ok_or(Outcome::BadInput)
}

impl Input {
    /// If the run `connects`, findings that depend on the hosts' facts are left to `settled`.
    pub fn new(
        inventory: Inventory,
        login: Login,
        forks: usize,
        connects: bool,
        report: &dyn Report,
    ) -> Result<Self, Outcome> {
        let inventory = Arc::new(inventory);
        let config = match Config::read(inventory.clone(), addons::schema(), &login) {
            (Some(config), _) if connects && config.awaits_hosts() => config,
            reading => reported(reading, &inventory, report)?,
        };
        Ok(Self { inventory, login, config, forks })
    }

    /// Reads the inventory again as if it did not have these hosts.
    pub fn without(&self, hosts: &[&str], report: &dyn Report) -> Result<Self, Outcome> {
        let mut inventory = Inventory::clone(&self.inventory);
        hosts.iter().for_each(|host| inventory.dismiss(host));
        let inventory = Arc::new(inventory);
        match Config::read(inventory.clone(), addons::schema(), &self.login) {
            (Some(config), _) => Ok(Self { inventory, login: self.login.clone(), config, ..*self }),
            (None, findings) => Err(report.refuse(findings.into_iter().filter(Finding::is_error))),
        }
    }

    /// The inventory's groups and the names of its variables, without their values.
    pub fn outline(&self) -> Value {
        let names: BTreeSet<_> = self.inventory.assignments().map(|var| &var.name).collect();
        json!({ "groups": Value::from_iter(self.inventory.listed_groups()), "variables": names })
    }

    /// Logs in to every host.
    pub async fn connect<'a>(
        &self,
        access: Access,
        report: &'a dyn Report,
    ) -> Result<Session<'a>, Outcome> {
        Session::open(self, &Vec::from_iter(&self.config.hosts), access, report).await
    }

    /// Logs in to the control plane, and to the rest if a template may want their facts.
    pub async fn connect_to_control_plane<'a>(
        &self,
        access: Access,
        report: &'a dyn Report,
    ) -> Result<Session<'a>, Outcome> {
        let is_needed =
            |host: &&HostConfig| host.roles.is_control_plane() || self.config.uses_facts;
        let hosts = Vec::from_iter(self.config.hosts.iter().filter(is_needed));
        Session::open(self, &hosts, access, report).await
    }

    /// The configuration with the release and the facts that the hosts turned out to have.
    pub fn settled(&self, session: &Session) -> Result<Config, Outcome> {
        if !self.config.awaits_hosts() {
            return Ok(self.config.clone());
        }
        self.inventory.lookups.forget_wanted_files();
        let reading =
            Config::read_with(&self.inventory, addons::schema(), &self.login, &session.surveys);
        // If a fact is missing because its host is unreachable, do not blame the inventory.
        reported(reading, &self.inventory, session.report).map_err(|outcome| {
            match session.report.outcome() {
                Outcome::Unreachable => Outcome::Unreachable,
                _ => outcome,
            }
        })
    }

    /// The names of the variables that `-e` set.
    pub fn extra_vars(&self) -> Vec<String> {
        let mut names: Vec<_> = self.inventory.extra_vars().map(|var| var.name.clone()).collect();
        names.sort();
        names.dedup();
        names
    }

    pub fn select(&self, selection: &Selection, report: &dyn Report) -> Result<Selected, Outcome> {
        let all = self.config.hosts.iter().map(|host| host.name().clone());
        let hosts: HashSet<_> = match &selection.limit {
            None => all.collect(),
            Some(pattern) => {
                let matched = self
                    .inventory
                    .select(pattern)
                    .map_err(|error| report.refuse([error.into()]))?;
                let matched: HashSet<_> =
                    matched.into_iter().map(|host| host.name.as_str()).collect();
                all.filter(|name| matched.contains(name.as_str())).collect()
            }
        };
        if hosts.is_empty() {
            return Err(
                report.refuse([Finding::error("usage", "--limit matches no host of the cluster")])
            );
        }
        Ok(Selected::new(selection, &self.config, hosts))
    }

    /// The selected hosts and the control plane, on which their configuration depends.
    pub fn involved(&self, selected: &Selected) -> Vec<&HostConfig> {
        self.config
            .hosts
            .iter()
            .filter(|host| host.roles.is_control_plane() || selected.hosts.contains(host.name()))
            .collect()
    }
}
