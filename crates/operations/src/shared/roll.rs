//! Taking hosts out of service in turns: each is drained, worked on, found healthy and uncordoned.

use std::{collections::HashMap, num::NonZeroU16, str::FromStr, time::Duration};

use cluster::{Finding, Host, ports};
use distros::Context;
use engine::{Gates, Resources, Step, StepName};
use host::HostName;
use jiff::Timestamp;
use live::marks;
use resources::{
    Action, Name,
    api::{Absence, Drained, Uncordoned},
    system::{ShellCondition, Task},
};
use serde::{Deserialize, Serialize};

use crate::{Operation, Refusal};

/// How many nodes take their turn at once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Batch {
    Nodes(NonZeroU16),
    Percent(u8),
}

impl FromStr for Batch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let batch = match text.strip_suffix('%') {
            Some(share) => {
                share.parse().ok().filter(|it| (1..=100).contains(it)).map(Self::Percent)
            }
            None => text.parse().ok().map(Self::Nodes),
        };
        batch.ok_or("must be a number from 1 to 65535, or from 1% to 100%")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// By default a tenth of the nodes, and at most 20.
    pub batch: Option<Batch>,
    pub drain_seconds: u32,
}

impl Pace {
    fn batch_among(self, nodes: usize) -> u16 {
        let count = match self.batch {
            Some(Batch::Nodes(count)) => count.get().into(),
            Some(Batch::Percent(share)) => nodes * usize::from(share) / 100,
            None => Gates::usual_batch(nodes),
        };
        count.max(1).try_into().unwrap_or(u16::MAX)
    }
}

pub(crate) struct Roll<'a> {
    pub context: &'a Context<'a>,
    pub phase: &'static str,
    pub pace: Pace,
    /// Noted on each host whose turn is over, where nothing else shows that it is.
    pub run: Option<Timestamp>,
}

/// The work of one turn, in steps by name. The host must be as healthy after each as before.
pub(crate) type Work = Vec<(&'static str, Resources)>;

/// Each host's steps, in the order of an install.
pub(crate) fn by_host(steps: &[Step]) -> HashMap<&HostName, Vec<&Step>> {
    let mut all: HashMap<_, Vec<_>> = HashMap::new();
    for (host, step) in steps.iter().filter_map(|it| Some((it.id().host.as_ref()?, it))) {
        all.entry(host).or_default().push(step);
    }
    all
}

/// Whether an earlier run left the host in the middle of its turn.
pub(crate) fn is_mid_turn(live: &live::Live, host: &Host) -> bool {
    live.file(host, &marks::TURN.path()).is_some()
}

impl Roll<'_> {
    /// Whether this run, before it was cut short, has finished the host's turn.
    pub(crate) fn has_had_turn(&self, host: &Host) -> bool {
        let noted = self.context.live.file(host, &marks::ROLLED.path());
        self.run.is_some_and(|run| noted == Some(run.to_string().as_bytes()))
    }

    /// Hosts that are more than nodes go one by one, and first. A turn that was cut short comes
    /// before others of its kind, so that no more hosts are out of service than were meant to be.
    pub(crate) fn batches<'h>(&self, hosts: impl Iterator<Item = &'h Host>) -> Vec<Vec<&'h Host>> {
        let mut hosts = Vec::from_iter(hosts);
        hosts.sort_by_key(|it| !is_mid_turn(self.context.live, it));
        let (alone, nodes): (Vec<_>, Vec<_>) =
            hosts.iter().partition(|it| it.roles.is_control_plane() || it.roles.nfs);
        alone.chunks(1).chain(nodes.chunks(self.size().into())).map(<[_]>::to_vec).collect()
    }

    fn size(&self) -> u16 {
        let hosts = self.context.cluster.config.hosts.iter();
        self.pace
            .batch_among(hosts.filter(|it| it.roles.node && !it.roles.is_control_plane()).count())
    }

    /// Adds a stage for each batch.
    pub(crate) fn over(
        &self,
        batches: &[Vec<&Host>],
        mut operation: Operation,
        mut work: impl FnMut(&Host) -> Result<Work, Refusal>,
    ) -> Result<Operation, Refusal> {
        let has_proxy = self.context.distro.services(self.context)?.is_some();
        operation.findings.extend(batches.iter().flatten().flat_map(|it| self.data_at_risk(it)));
        for batch in batches {
            let mut steps = Vec::new();
            for host in batch {
                steps.extend(self.turn(host, work(host)?, has_proxy));
            }
            operation = operation.converge(steps)?;
            if batch.iter().any(|it| it.roles.master) {
                operation = operation.converge(addons::reconnections(self.context))?;
            }
        }
        Ok(Operation { batch: Some(self.size()), ..operation })
    }

    fn data_at_risk(&self, host: &Host) -> Vec<Finding> {
        let Context { cluster, live, .. } = self.context;
        if host.survey.data.is_empty() || host.config.disables(checks::DATA_IN_PODS) {
            return Vec::new();
        }
        addons::data_in_pods(cluster, live, host, checks::DATA_IN_PODS)
    }

    fn turn(&self, host: &Host, work: Work, has_proxy: bool) -> Vec<Step> {
        let Context { cluster, distro, .. } = self.context;
        let node = || host.roles.node.then(|| host.node_name.clone());
        let turn = |action, detail, script| {
            Task::always(Name::new("turn", host.name.as_str()), action, detail, script)
        };
        let limit = Duration::from_secs(self.pace.drain_seconds.into());
        let evictions = distro.traits().evictions;
        // A drain that fails leaves the node in service, and so must leave no mark.
        let drain = Resources::default()
            .with_all(node().map(|node| Drained {
                node,
                evictions,
                limit,
                absence: Absence::ForATurn,
            }))
            .with(turn(Action::Create, "begin", marks::TURN.write("")));
        let mut health = Resources::default();
        if host.roles.node {
            health = health
                .until(phases::nodes::kubelet_serves(cluster, host))
                .until(phases::network::node_ready(cluster, host));
            // For a while after a boot, the API still has the node's old word that it is Ready.
            health = has_proxy.then(proxy_serves).into_iter().fold(health, Step::until);
        }
        let noted = self.run.map(|run| marks::ROLLED.write(run.to_string()));
        let end =
            noted.into_iter().fold(host::sh!(":"), host::Script::then).then(marks::TURN.remove());
        let uncordon = Resources::default().with_all(node().map(Uncordoned)).with(turn(
            Action::Update,
            "end",
            end,
        ));

        let parts = [("drain", drain)]
            .into_iter()
            .chain(work)
            .chain([("health", health), ("uncordon", uncordon)]);
        let mut last = None;
        let step = |(name, resources)| {
            let name = StepName::new(self.phase, name);
            let step = Step::on(&host.name, name).with_inputs_in_place().and(resources);
            last.replace(name).into_iter().fold(step, Step::needs)
        };
        parts.map(step).collect()
    }
}

fn proxy_serves() -> ShellCondition {
    let url = format!("http://127.0.0.1:{}/healthz", ports::PROXY_HEALTH);
    ShellCondition::answers("the service proxy to be healthy", &url, &["--fail"], ".")
}
