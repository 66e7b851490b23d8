//! From the command line to a configuration, and to the part of it that a run is about.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use cluster::{Config, Finding, HostConfig, Login};
use engine::{Outcome, StepId, journal::Selection};
use host::HostName;
use inventory::Inventory;
use serde_json::{Value, json};

use crate::{
    cli::Options,
    login,
    report::Reporter,
    session::{Access, Session},
};

pub struct Input {
    inventory: Arc<Inventory>,
    login: Login,
    /// Enough to reach the hosts. What to do to them is [`Input::settled`].
    pub config: Config,
    pub forks: usize,
}

pub fn inventory(options: &Options, reporter: &Reporter) -> Result<Inventory, Outcome> {
    let vault = login::vault(options).map_err(|finding| reporter.refuse([*finding]))?;
    Inventory::load(&options.inventory, &options.extra_vars, &vault)
        .inspect(cluster::variables::register_secrets)
        .map_err(|errors| reporter.refuse(errors.into_iter().map(Finding::from)))
}

fn report(
    (config, findings): (Option<Config>, Vec<Finding>),
    reporter: &Reporter,
) -> Result<Config, Outcome> {
    reporter.findings(findings);
    reporter.findings(config.iter().flat_map(checks::misspelt_names));
    config.ok_or(Outcome::BadInput)
}

impl Input {
    /// For a run that `connects`, findings that the hosts' answers may change wait for them.
    pub fn load(options: &Options, connects: bool, reporter: &Reporter) -> Result<Self, Outcome> {
        let inventory = Arc::new(inventory(options, reporter)?);
        let login =
            login::login(options, connects).map_err(|finding| reporter.refuse([*finding]))?;
        let config = match Config::read(inventory.clone(), &login) {
            (Some(config), _) if connects && config.awaits_hosts() => config,
            reading => report(reading, reporter)?,
        };
        Ok(Self { inventory, login, config, forks: options.forks.get() })
    }

    /// As if the inventory did not have these hosts.
    pub fn without(&self, hosts: &[&str], reporter: &Reporter) -> Result<Self, Outcome> {
        let mut inventory = Inventory::clone(&self.inventory);
        hosts.iter().for_each(|host| inventory.dismiss(host));
        let inventory = Arc::new(inventory);
        match Config::read(inventory.clone(), &self.login) {
            (Some(config), _) => Ok(Self { inventory, login: self.login.clone(), config, ..*self }),
            (None, findings) => {
                Err(reporter.refuse(findings.into_iter().filter(Finding::is_error)))
            }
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
        reporter: &'a Reporter,
    ) -> Result<Session<'a>, Outcome> {
        Session::open(self, &Vec::from_iter(&self.config.hosts), access, reporter).await
    }

    /// Logs in to the selected hosts and the control plane, for a command that changes nothing
    /// and so can do without a master outside its limit.
    pub async fn connect_to_look<'a>(
        &self,
        selected: &Selected,
        reporter: &'a Reporter,
    ) -> Result<Session<'a>, Outcome> {
        let hosts = self.involved(selected);
        let others = hosts.iter().map(|it| it.name()).filter(|it| !selected.hosts.contains(it));
        let access = Access { optional: others.cloned().collect(), holder: None };
        let mut session = Session::open(self, &hosts, access, reporter).await?;
        session.stand_in_for_missed(&self.config).await?;
        Ok(session)
    }

    /// Logs in to the control plane, and to the rest if a template may want their facts.
    pub async fn connect_to_control_plane<'a>(
        &self,
        access: Access,
        reporter: &'a Reporter,
    ) -> Result<Session<'a>, Outcome> {
        let is_needed =
            |host: &&HostConfig| host.roles.is_control_plane() || self.config.uses_facts;
        let hosts = Vec::from_iter(self.config.hosts.iter().filter(is_needed));
        Session::open(self, &hosts, access, reporter).await
    }

    /// The configuration with the release and the facts that the hosts turned out to have.
    pub fn settled(&self, session: &Session) -> Result<Config, Outcome> {
        if !self.config.awaits_hosts() {
            return Ok(self.config.clone());
        }
        let reading = Config::read_with(&self.inventory, &self.login, &session.surveys);
        // A fact that is missing with its host is no fault of the inventory.
        report(reading, session.reporter).map_err(|outcome| match session.reporter.outcome() {
            Outcome::Unreachable => Outcome::Unreachable,
            _ => outcome,
        })
    }

    /// The names of the variables that `-e` set.
    pub fn extra_vars(&self) -> Vec<String> {
        let mut names: Vec<_> = self.inventory.extra_vars().map(|var| var.name.clone()).collect();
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
