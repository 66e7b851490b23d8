//! The `initialize` phase, which runs before there is a graph.

mod open;
mod stand_in;

use std::{collections::HashMap, sync::Arc};

use cluster::{Cluster, Config, HostConfig, Survey};
use engine::{Hosts, Outcome, StepName};
use futures::future::join_all;
use host::{Connection, HostName};
use jiff::Timestamp;
use live::{Files, Live, Owner, Source};
pub use open::Access;
use operations::desired;
use resources::{
    Actor, Probe,
    api::{Api, Credentials},
};
use tokio::sync::Semaphore;
use trust::Admin;

use crate::{Report, unfinished::Unfinished};

pub(crate) const SECRETS: StepName = StepName::new(phases::INITIALIZE, "secrets");

/// The hosts that answered, masters first.
pub struct Session<'a> {
    pub report: &'a dyn Report,
    connections: Vec<Arc<Connection>>,
    pub surveys: HashMap<HostName, Survey>,
    /// The optional hosts that could not be logged in to, each with the cause.
    pub missed: HashMap<HostName, String>,
    forks: Semaphore,
    is_locked: bool,
}

impl Session<'_> {
    /// Runs `work` on at most `--forks` hosts at a time, and returns the results in order.
    pub async fn each<T>(&self, work: impl Iterator<Item = impl Future<Output = T>>) -> Vec<T> {
        join_all(work.map(async |it| {
            let _place = self.forks.acquire().await;
            it.await
        }))
        .await
    }

    /// A read-only handle on the host, without access to the cluster's API.
    pub fn probe(&self, host: &HostName) -> Option<Probe> {
        Some(Probe::new(self.connection(host)?.clone(), None))
    }

    /// Only a run that holds the locks can change a host.
    pub(crate) fn actor(&self, host: &HostName) -> Option<Actor> {
        Some(Actor::new(self.connection(host).filter(|_| self.is_locked)?.clone(), None))
    }

    fn connection(&self, host: &HostName) -> Option<&Arc<Connection>> {
        self.connections.iter().find(|connection| connection.name() == host)
    }

    /// The hosts that did not answer, or were not asked.
    pub fn absent<'c>(&self, config: &'c Config) -> impl Iterator<Item = &'c HostName> {
        config.hosts.iter().map(HostConfig::name).filter(|host| !self.surveys.contains_key(host))
    }

    /// The masters that are connected.
    pub fn masters<'c>(&self, config: &'c Config) -> impl Iterator<Item = &'c HostName> {
        let masters = config.hosts.iter().filter(|host| host.roles.master).map(HostConfig::name);
        masters.filter(|host| self.connection(host).is_some())
    }

    pub async fn unfinished(&self, config: &Config) -> resources::Result<Unfinished> {
        Unfinished::read(self.masters(config).filter_map(|host| self.probe(host))).await
    }

    /// The hosts that answered, without checking which cluster they belong to. For reports only.
    pub fn unproven_cluster(&self, config: &Config) -> Result<Cluster, Outcome> {
        Cluster::new(config.clone(), self.surveys.clone()).map_err(|findings| {
            let outcome =
                if findings.is_empty() { Outcome::Unreachable } else { Outcome::CheckFailed };
            self.report.findings(findings);
            outcome
        })
    }

    /// The hosts that answered. Refuses if any cannot be shown to belong to this cluster.
    pub fn partial_cluster(&self, config: &Config) -> Result<Cluster, Outcome> {
        self.proven(self.unproven_cluster(config)?, &Files::new())
    }

    /// Like [`Session::partial_cluster`], but the whole control plane must have answered. Otherwise
    /// a secret that only the missing host holds could be generated again, and the others'
    /// configuration would lack its address. If no master has a CA, the `backup`'s identifies the
    /// cluster.
    pub(crate) fn cluster(&self, config: &Config, backup: &Files) -> Result<Cluster, Outcome> {
        let is_missing = |host: &HostConfig| !self.surveys.contains_key(host.name());
        if config.hosts.iter().any(|host| host.roles.is_control_plane() && is_missing(host)) {
            return Err(Outcome::Unreachable);
        }
        self.proven(self.unproven_cluster(config)?, backup)
    }

    fn proven(&self, cluster: Cluster, backup: &Files) -> Result<Cluster, Outcome> {
        self.report.unless(Owner::of(&cluster, backup).objections(&cluster.hosts))?;
        Ok(cluster)
    }

    pub(crate) fn hosts(&self, config: &Config, credentials: Option<Credentials>) -> Hosts {
        let masters = || self.masters(config).filter_map(|host| self.connection(host));
        let api = credentials.map(|it| Arc::new(Api::new(masters().cloned(), config.api.port, it)));
        let named = self.connections.iter().map(|it| (Some(it.name().clone()), it));
        let mut hosts = Hosts::default();
        for (name, connection) in named.chain(masters().next().map(|first| (None, first))) {
            let actor = Actor::new(connection.clone(), api.clone());
            match &name {
                Some(name) => drop(hosts.probes.insert(name.clone(), actor.probe().clone())),
                None => hosts.cluster = Some(actor.probe().clone()),
            }
            hosts.actors.extend(self.is_locked.then_some((name, actor)));
        }
        hosts
    }

    /// The hosts with API access, using a master's admin credentials. `None` before the install.
    pub fn with_api(&self, cluster: &Cluster, live: &Live) -> Option<Hosts> {
        let admin =
            Admin::installed(cluster, &desired::keys(cluster, Timestamp::UNIX_EPOCH), live)?;
        Some(self.hosts(&cluster.config, Some(admin.credentials())))
    }

    pub(crate) async fn read(
        &self,
        cluster: &Cluster,
        with_health: bool,
    ) -> resources::Result<Live> {
        let (keys, distro) = (desired::keys(cluster, Timestamp::UNIX_EPOCH), distros::of(cluster));
        let connections: HashMap<_, _> =
            self.connections.iter().map(|it| (it.name(), it)).collect();
        let sources = cluster.hosts.iter().filter_map(|host| {
            let probe = Probe::new(Arc::clone(connections.get(&host.name)?), None);
            let (paths, etcd) = (desired::paths(cluster, &keys, host), distro.etcd_process(host));
            Some(Source { host, probe, paths, etcd, with_health })
        });
        live::read(cluster, sources).await
    }

    /// What the hosts have, read as a step of its own.
    pub async fn live(&self, cluster: &Cluster) -> Result<Live, Outcome> {
        self.report.step(SECRETS, None, async { Ok(self.read(cluster, false).await?) }).await
    }
}
