//! What each host does in its turn of a hop.

use std::collections::HashMap;

use cluster::{Host, Version};
use distros::Context;
use engine::{Resources, Step, StepId, StepName};
use live::marks;
use phases::{certificates, etcd, masters, network, nodes, prerequisites};
use resources::{
    Action, Name,
    api::{ApiCondition, text},
    system::{Cache, Task},
};

use super::{PHASE, leg::Leg};
use crate::{Operation, Refusal, shared::roll::Work};

const SERVERS: StepName = StepName::new(PHASE, "servers");
const KUBELET: StepName = StepName::new(PHASE, "kubelet");
/// What the mark of a turn says once the host is drained, and its programs may be half replaced.
const AT_WORK: &str = "at work";

/// The steps of an install, from which a turn takes those of its host.
struct Parts(HashMap<StepId, Step>);

impl Parts {
    fn take(&mut self, host: &Host, names: &[StepName]) -> Resources {
        let of = |&name| self.0.remove(&StepId { name, host: Some(host.name.clone()) });
        names.iter().filter_map(of).map(Step::into_resources).fold(Resources::default(), Step::and)
    }
}

impl<'a> Leg<'a> {
    /// The steps of an install that are done as one in the host's turn, after its packages.
    pub fn in_turn(&self, host: &Host) -> Vec<StepName> {
        let kubelet = nodes::kubelet_step(&self.context, host);
        let servers = [masters::API, masters::CONTROLLERS];
        let mut names = vec![prerequisites::RUNTIME];
        if !self.hop.spec.layout().static_pods {
            names.extend(servers.into_iter().chain([kubelet]));
        } else if !self.awaits_pods(host) {
            names.push(kubelet);
        } else if kubelet == nodes::KUBELET {
            names.extend([kubelet, nodes::REGISTER]);
        } else {
            // etcd's keys get another owner, so they wait until its unit has stopped.
            names.extend([certificates::ISSUE, kubelet, etcd::MEMBER].into_iter().chain(servers));
        }
        names
    }

    fn parts(&self) -> Result<Parts, Refusal> {
        Ok(Parts(
            phases::steps(&self.context)?.into_iter().map(|it| (it.id().clone(), it)).collect(),
        ))
    }

    /// The host of the control plane that a killed run left without its servers, and so the
    /// cluster perhaps without an API.
    pub fn interrupted(&self) -> Option<&'a Host> {
        let is_at_work = |it: &&Host| {
            self.context.live.file(it, &marks::TURN.path()) == Some(AT_WORK.as_bytes())
        };
        self.hosts.iter().copied().filter(|it| self.loses_servers(it)).find(is_at_work)
    }

    /// Whether half a turn may leave the host without its servers. OpenShift's are either replaced
    /// in it, or are pods whose runtime may change its cgroup driver before the kubelet does.
    fn loses_servers(&self, host: &Host) -> bool {
        (host.roles.master || host.roles.etcd) && self.is_openshift()
    }

    /// Gives that host its servers again, before anything is asked of the API.
    pub fn mend(&self, operation: Operation) -> Result<Operation, Refusal> {
        let Some(host) = self.interrupted() else { return Ok(operation) };
        let step = Step::on(&host.name, SERVERS).with_inputs_in_place();
        operation.converge([step.and(self.programs(host, &mut self.parts()?))])
    }

    pub fn take_turns(&self, mut operation: Operation) -> Result<Operation, Refusal> {
        let (roll, mut parts) = (self.roll(), self.parts()?);
        for master in self.passing() {
            let step = Step::on(&master.name, SERVERS)
                .with_inputs_in_place()
                .and(self.packages(master))
                .and(parts.take(master, &[masters::API, masters::CONTROLLERS]));
            operation = operation.converge([step])?;
        }
        let batches = roll.batches(self.hosts.iter().copied());
        roll.over(&batches, operation, |host| Ok(self.work(host, &mut parts)))
    }

    fn packages(&self, host: &Host) -> Resources {
        let cache = if self.is_last { Cache::Discarded } else { Cache::Kept };
        prerequisites::upgraded(&self.hop.spec, host, cache)
    }

    fn work(&self, host: &Host, parts: &mut Parts) -> Work {
        let (Context { cluster, distro, live, .. }, programs) =
            (&self.context, self.programs(host, parts));
        let reports = host.roles.node.then(|| self.kubelet_reports(host));
        let mut work = vec![(KUBELET.name, reports.into_iter().fold(programs, Step::until))];
        if self.awaits_pods(host) {
            let passwords = distros::to_pods::passwords(&self.context, host);
            work.splice(..0, passwords.map(|it| ("passwords", Resources::default().with(it))));
            let [_, files] = distro.superseded(cluster, live, host).retirement();
            work.push(("tidy", Resources::default().with_all(files)));
        }
        if self.is_openshift() && host.roles.node {
            work.push(("network", parts.take(host, &[network::READY])));
        }
        work
    }

    /// One step, so that its way back takes the packages back with the files.
    fn programs(&self, host: &Host, parts: &mut Parts) -> Resources {
        let Context { cluster, distro, live, .. } = &self.context;
        let name = Name::new("turn", host.name.as_str());
        let mark = || Task::always(name, Action::Update, AT_WORK, marks::TURN.write(AT_WORK));
        let mut all = Resources::default().with_all(self.loses_servers(host).then(mark));
        if self.awaits_pods(host) {
            let [running, _] = distro.superseded(cluster, live, host).retirement();
            all = all.with_all(running).irreversible();
        }
        all.and(self.packages(host)).and(parts.take(host, &self.in_turn(host)))
    }

    fn kubelet_reports(&self, host: &Host) -> ApiCondition {
        let version = match self.is_openshift() {
            true => Version { minor: (1, self.hop.version.minor.1), patch: None },
            false => self.hop.version,
        };
        let reports = move |node: &serde_json::Value| {
            let reported = text(node, "/status/nodeInfo/kubeletVersion");
            let is_it = |it: Version| !it.is_before(version) && !version.is_before(it);
            reported.parse().is_ok_and(is_it).then_some(()).ok_or(format!("it reports {reported}"))
        };
        ApiCondition::new(format!("the kubelet to report {version}"), nodes::path(host), reports)
            .served_by(nodes::kubelet_process(&self.hop.spec))
    }
}
