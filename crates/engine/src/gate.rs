//! Makes disruptive changes, such as restarts, take turns so that the cluster stays available.

use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use futures::future::join_all;
use host::HostName;
use resources::{Actor, Condition, Error, Health, wait_for_return};
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use crate::{
    Fault, Hosts, Status, Step, StepId,
    recovery::{self, Recovering},
    way_back,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// One host at a time, and no node meanwhile.
    ControlPlane,
    /// A tenth of the nodes at a time.
    Nodes,
}

pub struct HostGate {
    pub lane: Lane,
    /// Health checks, each depending on those before it. After a disruptive change, only those that
    /// passed up to the first failure must pass again. A later one may not survive a restart: an
    /// API server, for example, keeps running on expired certificates.
    pub health: Vec<Arc<dyn Condition>>,
    /// That clients reach the host, which a balancer lets them do only a moment after it is healthy.
    pub reachable: Option<Arc<dyn Condition>>,
}

/// A group, such as etcd, in which `needed` members must stay healthy.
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
    recovering: OnceCell<Recovering>,
    steps_under_way: AtomicUsize,
    /// How many running steps are blocked by a quorum, or by a health check that gave no answer.
    steps_held_back: AtomicUsize,
}

/// Permission to make a disruptive change on one host.
pub(crate) struct Turn<'a> {
    _permit: Option<SemaphorePermit<'a>>,
    held_before: Vec<&'a dyn Condition>,
    marked: bool,
}

impl Gates {
    pub fn new(hosts: HashMap<HostName, HostGate>, quorums: Vec<Quorum>) -> Self {
        let nodes = hosts.values().filter(|gate| gate.lane == Lane::Nodes).count();
        let batch = Self::usual_batch(nodes);
        Self {
            hosts,
            quorums,
            batch: batch as u32,
            turns: Semaphore::new(batch),
            halted_by: OnceLock::new(),
            recovering: OnceCell::new(),
            steps_under_way: AtomicUsize::new(0),
            steps_held_back: AtomicUsize::new(0),
        }
    }

    /// How many of so many nodes take their turns at once.
    pub fn usual_batch(nodes: usize) -> usize {
        (nodes / 10).clamp(1, 20)
    }

    /// Lets this many nodes take their turns at once, in place of a tenth.
    pub fn in_batches_of(self, nodes: u16) -> Self {
        Self { batch: nodes.max(1).into(), turns: Semaphore::new(nodes.max(1).into()), ..self }
    }

    fn is_control_plane(&self, step: &Step) -> bool {
        let gate = step.id.host.as_ref().and_then(|host| self.hosts.get(host));
        gate.is_some_and(|it| it.lane == Lane::ControlPlane)
    }

    pub(crate) fn count_steps(&self, under_way: usize) {
        self.steps_under_way.store(under_way, Relaxed);
    }

    pub fn health(&self, host: &HostName) -> &[Arc<dyn Condition>] {
        self.hosts.get(host).map_or(&[], |gate| &gate.health)
    }

    /// The hosts that an earlier run left recovering. Read once, before this run marks any.
    pub(crate) async fn recovering(&self, hosts: &Hosts) -> &Recovering {
        self.recovering.get_or_init(|| Recovering::read(self, hosts)).await
    }

    pub(crate) async fn enter(
        &self,
        whole @ Step { id: step, .. }: &Step,
        actor: &Actor,
        hosts: &Hosts,
    ) -> Result<Turn<'_>, Status> {
        let gate = step.host.as_ref().and_then(|host| self.hosts.get(host));
        let recovering = self.recovering(hosts).await;
        let is_marked = step.host.as_ref().is_some_and(|host| recovering.has(host));
        // Wait before taking a turn: the step that repairs a recovering host may need the turn.
        if !is_marked {
            recovering.await_all(self, hosts, actor).await?;
        }
        let mut turn = match self.take_turn(step, gate, actor, hosts).await? {
            Ok(turn) => turn,
            Err(_) => {
                self.steps_held_back.fetch_add(1, Relaxed);
                let turn = self.wait_for_other_steps(step, gate, actor, hosts).await;
                self.steps_held_back.fetch_sub(1, Relaxed);
                turn?
            }
        };
        // Keep an earlier run's mark as it is, until all the conditions that it lists hold.
        turn.marked = !turn.held_before.is_empty() && !is_marked;
        if turn.marked {
            recovery::mark(actor, &turn.held_before).await?;
        }
        let can_go_back = (turn.marked || is_marked) && self.is_control_plane(whole);
        if let Some(way_back) = whole.way_back().filter(|_| can_go_back) {
            actor.run(way_back.keep).await?;
        }
        Ok(turn)
    }

    /// The outer error is final. The inner one may clear once another step has run.
    async fn take_turn<'a>(
        &'a self,
        step: &StepId,
        gate: Option<&'a HostGate>,
        actor: &Actor,
        hosts: &Hosts,
    ) -> Result<Result<Turn<'a>, Fault>, Status> {
        let permits = if gate.is_some_and(|it| it.lane == Lane::Nodes) { 1 } else { self.batch };
        if self.turns.available_permits() < permits as usize {
            actor.waiting("its turn, while another host restarts");
        }
        let permit = self.turns.acquire_many(permits).await.ok();
        if let Some(by) = self.halted_by.get() {
            return Err(Status::Blocked { by: by.clone() });
        }
        let is_last = self.steps_under_way.load(Relaxed) <= self.steps_held_back.load(Relaxed);
        let turn = async {
            for quorum in &self.quorums {
                quorum.can_spare(step.host.as_ref(), hosts).await?;
            }
            let held_before = match gate {
                Some(gate) => gate.holding(actor).await?,
                None => Vec::new(),
            };
            Ok(Turn { _permit: permit, held_before, marked: false })
        };
        match turn.await {
            Err(fault) if is_last => Err(Status::Failed(fault)),
            other => Ok(other),
        }
    }

    /// Retries for a turn. Another step may be about to repair the member that is down, so a
    /// restart is refused only when the run has nothing else to do.
    async fn wait_for_other_steps<'a>(
        &'a self,
        step: &StepId,
        gate: Option<&'a HostGate>,
        actor: &Actor,
        hosts: &Hosts,
    ) -> Result<Turn<'a>, Status> {
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            match self.take_turn(step, gate, actor, hosts).await? {
                Ok(turn) => return Ok(turn),
                Err(fault) => actor.waiting(&format!("the other steps, since {}", fault.cause)),
            }
        }
    }

    /// Ends a turn once the host is as healthy as it was. `result` is that of the change.
    pub(crate) async fn leave(
        &self,
        turn: Turn<'_>,
        step: &Step,
        actor: &Actor,
        hosts: &Hosts,
        result: Result<(), Status>,
    ) -> Result<(), Status> {
        let recovered = async {
            result?;
            for condition in &turn.held_before {
                wait_for_return(*condition, actor).await?;
            }
            if turn.marked {
                recovery::clear(actor).await?;
            }
            Ok(())
        };
        let Err(status) = recovered.await else { return Ok(()) };
        let _ = self.halted_by.set(step.id.to_string());
        Err(self.after_failure(step, &turn.held_before, actor, hosts, status).await)
    }

    /// Puts a control-plane host back as it was, if the step has left it less healthy.
    pub(crate) async fn after_failure(
        &self,
        step: &Step,
        held_before: &[&dyn Condition],
        actor: &Actor,
        hosts: &Hosts,
        mut status: Status,
    ) -> Status {
        let (Some(host), Some(way_back), Status::Failed(fault), true) =
            (&step.id.host, step.way_back(), &mut status, self.is_control_plane(step))
        else {
            return status;
        };
        let owed = self.recovering(hosts).await.owed(self, host);
        let owed = owed.and_then(Result::ok).unwrap_or_else(|| held_before.to_vec());
        if let Some(outcome) = way_back::take(way_back, &owed, actor).await {
            let _ = self.halted_by.set(step.id.to_string());
            fault.help = Some(outcome);
            if let Some(reachable) = self.hosts.get(host).and_then(|it| it.reachable.as_ref()) {
                // The run has failed already, and a balancer that is down is not this step's fault.
                let _ = wait_for_return(&**reachable, actor).await;
            }
        }
        status
    }
}

impl HostGate {
    /// The conditions that hold now, up to the first that does not.
    async fn holding(&self, actor: &Actor) -> Result<Vec<&dyn Condition>, Fault> {
        let probe = Some(actor.probe());
        let first_look = join_all(self.health.iter().map(|it| Health::of(&**it, probe))).await;
        let mut held = Vec::new();
        for (condition, mut health) in self.health.iter().map(|it| &**it).zip(first_look) {
            if !health.is_up() {
                health = Health::confirmed(condition, probe).await;
            }
            match health {
                Health::Up => held.push(condition),
                Health::Down(_) => break,
                // The control plane serves the API, so no answer from it counts as down.
                Health::Unknown(Error::ApiUnavailable(_)) if self.lane == Lane::ControlPlane => {
                    break;
                }
                Health::Unknown(error) => {
                    let name = condition.name();
                    return Err(Fault::new(format!(
                        "a restart here could not be followed by a wait for {name}: {error}"
                    )));
                }
            }
        }
        Ok(held)
    }
}

impl Quorum {
    async fn can_spare(&self, host: Option<&HostName>, hosts: &Hosts) -> Result<(), Fault> {
        let is_this = |member: &HostName| Some(member) == host;
        // If the quorum needs every member, none can ever be spared, so waiting is pointless.
        if self.members.len() <= self.needed
            || !self.members.iter().any(|(member, _)| is_this(member))
        {
            return Ok(());
        }
        let ask = async |(member, healthy): &(HostName, Arc<dyn Condition>)| {
            Health::confirmed(&**healthy, hosts.probes.get(member)).await
        };
        let health = join_all(self.members.iter().map(ask)).await;
        let all = || self.members.iter().map(|(member, _)| member).zip(&health);
        let others_up = all().filter(|(member, it)| !is_this(member) && it.is_up()).count();
        let is_down = all().any(|(member, it)| is_this(member) && matches!(it, Health::Down(_)));
        if is_down || others_up >= self.needed {
            return Ok(());
        }
        let down = all().filter(|(member, it)| !is_this(member) && !it.is_up());
        let down = Vec::from_iter(down.map(|(member, _)| member.as_str())).join(",");
        Err(Fault {
            help: Some(format!(
                "mend {} there first, for instance by an apply with --limit {down}",
                self.name
            )),
            ..Fault::new(format!(
                "a restart here would cost {} its quorum, because it is unhealthy on {down}",
                self.name
            ))
        })
    }
}
