//! The `initialize` phase, which runs before there is a graph.

use std::{collections::HashMap, sync::Arc, time::Instant};

use cluster::{Cluster, Config, Finding, HostConfig, Survey};
use engine::{Event, Fault, Hosts, Outcome, Status, StepId, StepName};
use futures::future::{join_all, try_join_all};
use host::{Connection, HostName, Lock, Logins, TooFewFiles};
use phases::{Admin, INITIALIZE, Stored};
use resources::{Probe, api::Api};
use tokio::sync::Semaphore;

use crate::{input::Input, report::Reporter, survey};

const CONNECT: StepName = StepName::new(INITIALIZE, "connect");
const LOCK: StepName = StepName::new(INITIALIZE, "lock");
pub const SECRETS: StepName = StepName::new(INITIALIZE, "secrets");

/// The hosts that answered, masters first.
pub struct Session<'a> {
    pub reporter: &'a Reporter,
    pub connections: Vec<Arc<Connection>>,
    pub surveys: HashMap<HostName, Survey>,
    forks: Semaphore,
}

impl<'a> Session<'a> {
    /// Hosts that do not answer are reported and left out.
    pub async fn open(
        input: &Input,
        hosts: &[&HostConfig],
        reporter: &'a Reporter,
    ) -> Result<Self, Outcome> {
        let (logins, forks) = (
            logins(hosts.len(), reporter)?,
            Semaphore::new(input.forks.min(Semaphore::MAX_PERMITS)),
        );
        let mut session =
            Self { reporter, connections: Vec::new(), surveys: HashMap::new(), forks };
        reporter.event(Event::PhaseQueued { phase: INITIALIZE, steps: hosts.len() });
        let connect = async |host: &&HostConfig| {
            let _place = session.forks.acquire().await;
            let login = survey::connect(&input.config, host, &logins);
            let reached = step(reporter, CONNECT, Some(host.name()), login).await;
            logins.shortage().map_or(Ok(reached), |error| Err(too_few_files(&error, reporter)))
        };
        let reached = try_join_all(hosts.iter().map(connect)).await?;
        for (connection, survey) in reached.into_iter().flatten() {
            session.surveys.insert(connection.name().clone(), survey);
            session.connections.push(connection);
        }
        Ok(session)
    }

    /// The results in order, of work that goes on `--forks` hosts at a time.
    pub async fn each<T>(&self, work: impl Iterator<Item = impl Future<Output = T>>) -> Vec<T> {
        join_all(work.map(async |it| {
            let _place = self.forks.acquire().await;
            it.await
        }))
        .await
    }

    /// Asks the hosts again, over the connections that hold their locks.
    pub async fn refresh(&mut self, config: &Config) -> Result<(), Outcome> {
        let hosts =
            config.hosts.iter().filter_map(|host| Some((host, self.connection(host.name())?)));
        let ask = async |(host, connection): (&HostConfig, _)| {
            let survey = step(
                self.reporter,
                CONNECT,
                Some(host.name()),
                survey::survey(config, host, connection),
            );
            Ok((host.name().clone(), survey.await?))
        };
        let surveys: Result<Vec<_>, Outcome> = try_join_all(hosts.map(ask)).await;
        self.surveys = surveys?.into_iter().collect();
        Ok(())
    }

    /// One without the API.
    pub fn probe(&self, host: &HostName) -> Option<Probe> {
        Some(Probe::new(self.connection(host)?.clone(), None))
    }

    pub fn connection(&self, host: &HostName) -> Option<&Arc<Connection>> {
        self.connections.iter().find(|connection| connection.name() == host)
    }

    /// The hosts that did not answer, or were not asked.
    pub fn absent<'c>(&self, config: &'c Config) -> impl Iterator<Item = &'c HostName> {
        config.hosts.iter().map(HostConfig::name).filter(|host| !self.surveys.contains_key(host))
    }

    pub fn masters(&self, config: &Config) -> Vec<Arc<Connection>> {
        config
            .hosts
            .iter()
            .filter(|host| host.roles.master)
            .filter_map(|host| self.connection(host.name()).cloned())
            .collect()
    }

    /// The cluster, as far as it answered.
    pub fn partial_cluster(&self, config: &Config) -> Result<Cluster, Outcome> {
        Cluster::new(config.clone(), self.surveys.clone()).map_err(|findings| {
            let outcome =
                if findings.is_empty() { Outcome::Unreachable } else { Outcome::CheckFailed };
            self.reporter.findings(findings);
            outcome
        })
    }

    /// A node may be missing. Without a master or an etcd member, a secret that only it holds
    /// could be made a second time, and the others' configuration would lack its address.
    pub fn cluster(&self, config: &Config) -> Result<Cluster, Outcome> {
        if config
            .hosts
            .iter()
            .any(|host| host.roles.is_control_plane() && !self.surveys.contains_key(host.name()))
        {
            return Err(Outcome::Unreachable);
        }
        self.partial_cluster(config)
    }

    /// Locks the first master before the rest, so that of two runs exactly one gets them all.
    pub async fn lock(&self, holder: &str) -> Result<(), Outcome> {
        let lock = async |connection: &Arc<Connection>| {
            let id = StepId { name: LOCK, host: Some(connection.name().clone()) };
            let mut held = false;
            let taking = async {
                match connection.lock(holder).await.map_err(resources::Error::from)? {
                    Lock::Taken => Ok(()),
                    Lock::TakenWithLeftovers => {
                        let reason = "commands of an earlier run to finish".to_owned();
                        self.reporter.event(Event::Waiting { step: id.clone(), reason });
                        Ok(connection.drain().await.map_err(resources::Error::from)?)
                    }
                    Lock::HeldBy(other) => {
                        held = true;
                        let help = Some(
                            "wait for it to end; if it has died, its lock is gone within a minute"
                                .to_owned(),
                        );
                        Err(Status::Failed(Fault {
                            help,
                            ..Fault::new(format!("another run holds the lock: {other}"))
                        }))
                    }
                }
            };
            let result = step(self.reporter, LOCK, id.host.as_ref(), taking).await;
            result.map_err(|outcome| if held { Outcome::Locked } else { outcome })
        };
        let Some((first, rest)) = self.connections.split_first() else { return Ok(()) };
        lock(first).await?;
        join_all(rest.iter().map(lock)).await.into_iter().collect()
    }

    /// The keys and settings that the hosts hold, and etcd's members.
    pub async fn stored(&self, cluster: &Cluster) -> Result<Stored, Status> {
        let connections: HashMap<_, _> =
            self.connections.iter().map(|it| (it.name(), it)).collect();
        let read = async |(host, connection): (&cluster::Host, &Arc<Connection>)| {
            let (probe, paths) =
                (Probe::new(connection.clone(), None), phases::stored_paths(cluster, host));
            let entries = try_join_all(paths.iter().map(|path| probe.file(path))).await?;
            let files = paths
                .into_iter()
                .zip(entries)
                .filter(|(_, entry)| entry.exists)
                .map(|(path, entry)| (path, entry.content));
            Ok((host.name.clone(), files.collect()))
        };
        let members = async {
            let full = || cluster.etcd_members().filter(|host| host.survey.has_etcd_data);
            let Some(probe) = full().find_map(|host| self.probe(&host.name)) else {
                return Ok(None);
            };
            phases::etcd_client(cluster, full()).members(&probe).await
        };
        let hosts =
            cluster.hosts.iter().filter_map(|host| Some((host, *connections.get(&host.name)?)));
        let (files, members) = tokio::try_join!(try_join_all(hosts.map(read)), members)?;
        Ok(Stored { files: files.into_iter().collect(), members })
    }

    /// `None` before the install.
    pub async fn admin(&self, cluster: &Cluster) -> Result<Option<Admin>, Outcome> {
        Ok(Admin::stored(cluster, &step(self.reporter, SECRETS, None, self.stored(cluster)).await?))
    }

    pub fn hosts(&self, config: &Config, admin: &Admin) -> Hosts {
        let masters = self.masters(config);
        let api = Arc::new(Api::new(masters.clone(), config.api.port, admin.credentials()));
        let probe =
            |connection: &Arc<Connection>| Probe::new(connection.clone(), Some(api.clone()));
        Hosts {
            probes: self
                .connections
                .iter()
                .map(|connection| (connection.name().clone(), probe(connection)))
                .collect(),
            cluster: masters.first().map(probe),
        }
    }
}

pub fn logins(hosts: usize, reporter: &Reporter) -> Result<Logins, Outcome> {
    Logins::new(hosts).map_err(|error| too_few_files(&error, reporter))
}

pub fn too_few_files(error: &TooFewFiles, reporter: &Reporter) -> Outcome {
    let help =
        format!("raise it to {} or more, or take some hosts at a time with --limit", error.needed);
    reporter.refuse([Finding::error("open_files", error.to_string()).help(help)])
}

/// Reports `work` as a step, as the engine does with those of the graph.
pub async fn step<T>(
    reporter: &Reporter,
    name: StepName,
    host: Option<&HostName>,
    work: impl Future<Output = Result<T, Status>>,
) -> Result<T, Outcome> {
    let (step, started) = (StepId { name, host: host.cloned() }, Instant::now());
    reporter.event(Event::StepStarted { step: step.clone(), after: None });
    let result = work.await;
    reporter.event(Event::finished(
        step,
        result.as_ref().err().cloned().unwrap_or(Status::Ok),
        started,
    ));
    result.map_err(|status| {
        if matches!(status, Status::Unreachable(_)) {
            Outcome::Unreachable
        } else {
            Outcome::StepFailed
        }
    })
}
