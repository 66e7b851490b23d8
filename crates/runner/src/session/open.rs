//! Logging in to the hosts, locking them, and only then looking at them.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use cluster::{Config, Finding, HostConfig};
use engine::{Event, Fault, Outcome, Status, StepId, StepName};
use futures::future::{join_all, try_join_all};
use host::{Connection, HostName, Lock, Logins, TooFewFiles};
use phases::INITIALIZE;
use resources::Probe;
use tokio::sync::Semaphore;

use super::Session;
use crate::{Input, Report};

const CONNECT: StepName = StepName::new(INITIALIZE, "connect");
const LOCK: StepName = StepName::new(INITIALIZE, "lock");
const FACTS: StepName = StepName::new(INITIALIZE, "facts");

#[derive(Default)]
pub struct Access {
    /// Who holds the lock, as shown to other runs. `None` takes no lock.
    pub holder: Option<String>,
    /// Hosts for which a failed login is not an error.
    pub optional: HashSet<HostName>,
}

impl Access {
    pub fn locked(holder: String) -> Self {
        Self { holder: Some(holder), ..Self::default() }
    }
}

impl<'a> Session<'a> {
    /// Hosts that do not answer are reported and left out.
    pub async fn open(
        input: &Input,
        hosts: &[&HostConfig],
        access: Access,
        report: &'a dyn Report,
    ) -> Result<Self, Outcome> {
        let logins = Logins::new(hosts.len()).map_err(|error| too_few_files(&error, report))?;
        let mut session = Self {
            report,
            connections: Vec::new(),
            surveys: HashMap::new(),
            missed: HashMap::new(),
            is_locked: access.holder.is_some(),
            forks: Semaphore::new(input.forks.min(Semaphore::MAX_PERMITS)),
        };
        report.event(Event::PhaseQueued { phase: INITIALIZE, steps: hosts.len() });
        let connect = async |host: &&HostConfig| {
            let _place = session.forks.acquire().await;
            let login = async {
                match logins.open(&host.target).await {
                    Err(error) if access.optional.contains(host.name()) => {
                        Ok(Err(error.to_string()))
                    }
                    login => Ok(Ok(Arc::new(login.map_err(resources::Error::from)?))),
                }
            };
            let login = report.step(CONNECT, Some(host.name()), login).await;
            // Running out of file descriptors here must not be reported as an unreachable host.
            logins.shortage().map_or(Ok(login), |error| Err(too_few_files(&error, report)))
        };
        for (host, login) in hosts.iter().zip(try_join_all(hosts.iter().map(connect)).await?) {
            match login {
                Ok(Ok(connection)) => session.connections.push(connection),
                Ok(Err(cause)) => drop(session.missed.insert(host.name().clone(), cause)),
                Err(_) => {}
            }
        }
        if let Some(holder) = &access.holder {
            session.lock(holder).await?;
        }
        session.survey(&input.config).await;
        Ok(session)
    }

    /// Gathers facts over the open connections, which hold the locks. Drops hosts that fail.
    pub async fn survey(&mut self, config: &Config) {
        let connections: HashMap<_, _> =
            self.connections.iter().map(|it| (it.name(), it)).collect();
        let hosts =
            config.hosts.iter().filter_map(|host| Some((host, *connections.get(host.name())?)));
        let places = addons::data_places(config);
        let ask = async |(host, connection): (&HostConfig, _)| {
            let (probe, disks) =
                (Probe::new(Arc::clone(connection), None), checks::disk_paths(host));
            let survey = async {
                let survey = live::survey(config, host, &disks, &places, &probe).await?;
                unless_root(&survey.facts).map_or(Ok(survey), Err)
            };
            Some((
                host.name().clone(),
                self.report.step(FACTS, Some(host.name()), survey).await.ok()?,
            ))
        };
        self.surveys = self.each(hosts.map(ask)).await.into_iter().flatten().collect();
        self.connections.retain(|it| self.surveys.contains_key(it.name()));
    }

    /// Locks the first master before the rest, so that of two runs exactly one gets them all.
    async fn lock(&mut self, holder: &str) -> Result<(), Outcome> {
        let Some((first, rest)) = self.connections.split_first() else { return Ok(()) };
        let first = lock(first, holder, self.report).await?;
        let rest = join_all(rest.iter().map(|it| lock(it, holder, self.report))).await;
        let all = [Ok(first)].into_iter().chain(rest);
        self.connections = all.filter_map(Result::transpose).collect::<Result<_, _>>()?;
        Ok(())
    }
}

/// `None` for a host that turns out to be unreachable.
async fn lock(
    connection: &Arc<Connection>,
    holder: &str,
    report: &dyn Report,
) -> Result<Option<Arc<Connection>>, Outcome> {
    let id = StepId { name: LOCK, host: Some(connection.name().clone()) };
    let mut held = false;
    let taking = async {
        match connection.lock(holder).await {
            Ok(Lock::Taken) => Ok(()),
            Ok(Lock::TakenWithLeftovers) => {
                let reason = "commands of an earlier run to finish".to_owned();
                report.event(Event::Waiting { step: id.clone(), reason });
                Ok(connection.drain().await.map_err(resources::Error::from)?)
            }
            Ok(Lock::HeldBy(other)) => {
                held = true;
                let help = "wait for it to end; if it has died, its lock is gone within a minute";
                let fault = Fault::new(format!("another run holds the lock: {other}"));
                Err(Status::Failed(Fault { help: Some(help.to_owned()), ..fault }))
            }
            Err(error) => {
                // The likeliest cause is that the login is not root.
                let facts = connection.facts(&[]).await.map_err(resources::Error::from)?;
                Err(unless_root(&facts).unwrap_or_else(|| resources::Error::from(error).into()))
            }
        }
    };
    match report.step(LOCK, id.host.as_ref(), taking).await {
        Ok(()) => Ok(Some(connection.clone())),
        Err(Outcome::Unreachable) => Ok(None),
        Err(_) if held => Err(Outcome::Locked),
        Err(outcome) => Err(outcome),
    }
}

fn too_few_files(error: &TooFewFiles, report: &dyn Report) -> Outcome {
    let help =
        format!("raise it to {} or more, or take some hosts at a time with --limit", error.needed);
    report.refuse([Finding::error("open_files", error.to_string()).help(help)])
}

/// A host on which we are not root counts as unreachable.
fn unless_root(facts: &host::Facts) -> Option<Status> {
    let help = Some(format!("set {}=true, or log in as root", cluster::variables::BECOME));
    let fault = Fault { help, ..Fault::new("the login is not root, and sudo is turned off") };
    (!facts.is_root).then_some(Status::Unreachable(fault))
}
