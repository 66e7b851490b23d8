//! The `initialize` phase, which runs before there is a graph.

mod open;
mod stand_in;
mod stored;

use std::{collections::HashMap, sync::Arc, time::Instant};

use cluster::{Cluster, Config, HostConfig, Survey};
use engine::{Event, Hosts, Outcome, Status, StepId, StepName};
use futures::future::join_all;
use host::{Connection, HostName};
pub use open::Access;
use phases::{Admin, Owner, backup::Files};
use resources::{Probe, api::Api};
pub use stored::SECRETS;
use tokio::sync::Semaphore;

use crate::report::Reporter;

/// The hosts that answered, masters first.
pub struct Session<'a> {
    pub reporter: &'a Reporter,
    pub connections: Vec<Arc<Connection>>,
    pub surveys: HashMap<HostName, Survey>,
    /// The optional hosts that did not, each with the cause.
    pub missed: HashMap<HostName, String>,
    forks: Semaphore,
}

impl Session<'_> {
    /// The results in order, of work that goes on `--forks` hosts at a time.
    pub async fn each<T>(&self, work: impl Iterator<Item = impl Future<Output = T>>) -> Vec<T> {
        join_all(work.map(async |it| {
            let _place = self.forks.acquire().await;
            it.await
        }))
        .await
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

    /// The hosts that answered, whichever clusters they belong to. It is for reports only.
    pub fn unproven_cluster(&self, config: &Config) -> Result<Cluster, Outcome> {
        Cluster::new(config.clone(), self.surveys.clone()).map_err(|findings| {
            let outcome =
                if findings.is_empty() { Outcome::Unreachable } else { Outcome::CheckFailed };
            self.reporter.findings(findings);
            outcome
        })
    }

    /// The cluster, as far as it answered. No host of it is another's.
    pub fn partial_cluster(&self, config: &Config) -> Result<Cluster, Outcome> {
        self.proven(self.unproven_cluster(config)?, &Files::new())
    }

    /// Like [`Session::partial_cluster`], and only nodes may be missing. Without a master or an
    /// etcd member, a secret that only it holds could be made a second time, and the others'
    /// configuration would lack its address.
    pub fn cluster(&self, config: &Config) -> Result<Cluster, Outcome> {
        self.cluster_of_backup(config, &Files::new())
    }

    /// Where the masters hold no CA, the backup's tells whose the other hosts are.
    pub fn cluster_of_backup(&self, config: &Config, backup: &Files) -> Result<Cluster, Outcome> {
        let is_missing = |host: &HostConfig| !self.surveys.contains_key(host.name());
        if config.hosts.iter().any(|host| host.roles.is_control_plane() && is_missing(host)) {
            return Err(Outcome::Unreachable);
        }
        self.proven(self.unproven_cluster(config)?, backup)
    }

    fn proven(&self, cluster: Cluster, backup: &Files) -> Result<Cluster, Outcome> {
        self.reporter.unless(Owner::of(&cluster, backup).objections(&cluster.hosts))?;
        Ok(cluster)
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
