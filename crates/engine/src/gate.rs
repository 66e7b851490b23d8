//! Keeping a live cluster alive through changes that interrupt its parts.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use futures::future::join_all;
use host::HostName;
use resources::{Actor, Condition, Probe, Progress, wait_for};
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use crate::{Fault, Hosts, Status, StepId, recovery};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// One host at a time, and no node meanwhile.
    ControlPlane,
    /// A tenth of the nodes at a time.
    Nodes,
}

pub struct HostGate {
    pub lane: Lane,
    /// Whichever of these held before a disruptive change must hold again after it.
    pub health: Vec<Arc<dyn Condition>>,
}

/// Members of which enough must stay healthy.
pub struct Quorum {
    pub name: &'static str,
    pub members: Vec<(HostName, Arc<dyn Condition>)>,
    pub needed: usize,
}

pub struct Gates {
    hosts: HashMap<HostName, HostGate>,
    quorums: Vec<Quorum>,
    batch: u32,
    /// A node takes one permit, a control-plane host all of them.
    turns: Semaphore,
    /// The disruptive step that failed. Its change must not spread to other hosts.
    halted_by: OnceLock<String>,
    /// The hosts that an earlier run disrupted and did not see recover, each with the names of
    /// the conditions that it owes.
    recovering: OnceCell<HashMap<HostName, Vec<String>>>,
}

/// Leave to disrupt a host.
pub(crate) struct Turn<'a> {
    _permit: Option<SemaphorePermit<'a>>,
    held_before: Vec<&'a dyn Condition>,
    marked: bool,
}

impl Gates {
    pub fn new(hosts: HashMap<HostName, HostGate>, quorums: Vec<Quorum>) -> Self {
        let nodes = hosts.values().filter(|gate| gate.lane == Lane::Nodes).count();
        let batch = (nodes / 10).clamp(1, 20);
        Self {
            hosts,
            quorums,
            batch: batch as u32,
            turns: Semaphore::new(batch),
            halted_by: OnceLock::new(),
            recovering: OnceCell::new(),
        }
    }

    pub fn health(&self, host: &HostName) -> &[Arc<dyn Condition>] {
        self.hosts.get(host).map_or(&[], |gate| &gate.health)
    }

    /// Read once, before this run has marked any host.
    pub(crate) async fn recovering(&self, hosts: &Hosts) -> &HashMap<HostName, Vec<String>> {
        let read = async |(host, probe): (&HostName, &Probe)| {
            let awaited =
                recovery::awaited(probe).await.ok().filter(|awaited| !awaited.is_empty())?;
            Some((host.clone(), awaited))
        };
        let gated = hosts.probes.iter().filter(|(host, _)| self.hosts.contains_key(host));
        self.recovering
            .get_or_init(async || join_all(gated.map(read)).await.into_iter().flatten().collect())
            .await
    }

    fn named<'a>(&'a self, host: &HostName, names: &[String]) -> Vec<&'a dyn Condition> {
        self.health(host)
            .iter()
            .filter(|condition| names.contains(&condition.name()))
            .map(|condition| &**condition)
            .collect()
    }

    /// Unmarks the hosts that have recovered since an earlier run disrupted them.
    pub(crate) async fn release_recovered(&self, hosts: &Hosts) {
        for (host, names) in self.recovering(hosts).await {
            let Some(probe) = hosts.probes.get(host) else { continue };
            if !join_all(self.named(host, names).into_iter().map(|owed| holds(owed, Some(probe))))
                .await
                .contains(&false)
            {
                // A mark that stays only makes the next run look again.
                let _ = recovery::clear(&Actor::new(probe.clone(), |_| ())).await;
            }
        }
    }

    /// Waits without a turn, since the step that mends such a host may need one.
    async fn await_recovery(&self, actor: &Actor, hosts: &Hosts) -> Result<(), Status> {
        for (host, names) in self.recovering(hosts).await {
            let Some(probe) = hosts.probes.get(host) else { continue };
            actor.waiting(&format!("{host} to recover from an earlier run's restart"));
            for owed in self.named(host, names) {
                if let Err(error) = wait_for(owed, &Actor::new(probe.clone(), |_| ())).await {
                    return Err(Status::Failed(Fault {
                        help: Some(format!(
                            "correct the inventory, and apply with --limit {host} first"
                        )),
                        ..Fault::new(format!(
                            "{host} has not recovered from an earlier run's restart, so no other host is restarted: {error}"
                        ))
                    }));
                }
            }
        }
        Ok(())
    }

    pub(crate) async fn enter(
        &self,
        step: &StepId,
        actor: &Actor,
        hosts: &Hosts,
    ) -> Result<Turn<'_>, Status> {
        let gate = step.host.as_ref().and_then(|host| self.hosts.get(host));
        let recovering = self.recovering(hosts).await;
        let owed = step.host.as_ref().and_then(|host| recovering.get(host));
        if owed.is_none() {
            self.await_recovery(actor, hosts).await?;
        }
        let permits =
            if gate.is_some_and(|gate| gate.lane == Lane::Nodes) { 1 } else { self.batch };
        if self.turns.available_permits() < permits as usize {
            actor.waiting("its turn, while another host restarts");
        }
        let permit = self.turns.acquire_many(permits).await.ok();
        if let Some(by) = self.halted_by.get() {
            return Err(Status::Blocked { by: by.clone() });
        }
        for quorum in &self.quorums {
            quorum.can_spare(step.host.as_ref(), hosts).await?;
        }
        let health = gate.map_or(&[][..], |gate| &gate.health);
        let held =
            join_all(health.iter().map(|condition| holds(&**condition, Some(actor.probe())))).await;
        let held_before: Vec<&dyn Condition> = health
            .iter()
            .zip(held)
            .filter(|(_, held)| *held)
            .map(|(condition, _)| &**condition)
            .collect();
        // An earlier run's mark stays until all that it names holds.
        let marked = !held_before.is_empty() && owed.is_none();
        if marked {
            recovery::mark(
                actor,
                &held_before.iter().map(|condition| condition.name()).collect::<Vec<_>>(),
            )
            .await?;
        }
        Ok(Turn { marked, _permit: permit, held_before })
    }

    /// Ends a turn once the host is as healthy as it was. `result` is that of the change.
    pub(crate) async fn leave(
        &self,
        turn: Turn<'_>,
        step: &StepId,
        actor: &Actor,
        result: Result<(), Status>,
    ) -> Result<(), Status> {
        let recovered = async {
            result?;
            for condition in &turn.held_before {
                wait_for(*condition, actor).await?;
            }
            if turn.marked {
                recovery::clear(actor).await?;
            }
            Ok(())
        };
        recovered.await.inspect_err(|_| drop(self.halted_by.set(step.to_string())))
    }
}

impl Quorum {
    async fn can_spare(&self, host: Option<&HostName>, hosts: &Hosts) -> Result<(), Status> {
        let is_this = |member: &HostName| Some(member) == host;
        // Where every member is needed, waiting for a better moment is no use.
        if self.members.len() <= self.needed
            || !self.members.iter().any(|(member, _)| is_this(member))
        {
            return Ok(());
        }
        let health = join_all(
            self.members
                .iter()
                .map(|(member, healthy)| holds(&**healthy, hosts.probes.get(member))),
        )
        .await;
        let down: Vec<_> = self
            .members
            .iter()
            .zip(health)
            .filter(|(_, up)| !up)
            .map(|((member, _), _)| member)
            .collect();
        if down.iter().any(|member| is_this(member))
            || self.members.len() - down.len() > self.needed
        {
            return Ok(());
        }
        let down = down.iter().map(|member| member.as_str()).collect::<Vec<_>>().join(",");
        Err(Status::Failed(Fault {
            help: Some(format!(
                "mend {} there first, for instance by an apply with --limit {down}",
                self.name
            )),
            ..Fault::new(format!(
                "a restart here would cost {} its quorum, because it is unhealthy on {down}",
                self.name
            ))
        }))
    }
}

async fn holds(condition: &dyn Condition, probe: Option<&Probe>) -> bool {
    let Some(probe) = probe else { return false };
    matches!(condition.check(probe).await, Ok(Progress::Met))
}
