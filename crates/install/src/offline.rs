//! A cluster of bare hosts that nobody asked, for the commands that connect to none.

use std::{
    collections::HashSet,
    sync::{Arc, mpsc},
};

use cluster::{Cluster, Config, Finding, HostConfig, variables::DnsName};
use engine::{Event, Hosts, Mode, Outcome, Run, Status};
use jiff::Timestamp;
use phases::{Install, Intent, Stored};

use crate::{
    cli::Options,
    execution::{self, Executor},
    report::Reporter,
};

/// How many hosts a rehearsal takes before it looks only for those of a new kind.
const REHEARSED: usize = 50;

pub fn install<'c>(
    cluster: &'c Cluster,
    intent: &Intent,
    reporter: &Reporter,
) -> Result<Install<'c>, Outcome> {
    Install::new(cluster, Stored::default(), intent, Timestamp::now())
        .map_err(|findings| reporter.refuse(findings.into_iter().map(|it| placed(cluster, it))))
}

/// With no host asked, what is wrong with one is wrong with its line of the inventory.
fn placed(cluster: &Cluster, finding: Finding) -> Finding {
    let host = cluster.hosts.iter().find(|host| Some(&host.name) == finding.host.as_ref());
    let location = finding.location.clone().or(host.map(|host| host.config.location.clone()));
    finding.at(location.as_ref())
}

/// Makes the plan that `plan --offline` would, and reports only its refusals. Of a large cluster
/// it takes one host of each kind, since each host's own variables have been checked as they were read.
pub async fn rehearse(
    config: Config,
    options: &Options,
    reporter: &Reporter,
) -> Result<(), Outcome> {
    let mut kinds = HashSet::new();
    let is_taken = |(index, host): &(usize, &HostConfig)| {
        kinds.insert(kind(host)) || *index < REHEARSED || host.roles.is_control_plane()
    };
    let taken = config.hosts.iter().enumerate().filter(is_taken);
    let taken: HashSet<_> = taken.map(|(_, host)| host.name().clone()).collect();
    let cluster = Cluster::assumed_of(config, |host| taken.contains(host.name()))
        .map_err(|findings| reporter.refuse(findings))?;
    let install = install(&cluster, &Intent::preview(None), reporter)?;
    let graph = execution::graph(install.steps(), reporter)?;
    let executor = Executor::new(options, (&cluster, &[]), Hosts::default(), reporter)?;

    let (sender, failures) = mpsc::channel();
    let events = Arc::new(move |event| {
        if let Event::StepFinished { step, status: Status::Failed(fault), .. } = event {
            let message = format!("cannot be planned: {}: {}", step.name.name, fault.cause);
            let finding = Finding::error("plan", message);
            let _ = sender.send(Finding { host: step.host, help: fault.help, ..finding });
        }
    });
    let run = executor.prepare(Mode::Offline, &graph, &|_| true, reporter);
    Run { events, ..run }.execute(None).await;
    let failures = Vec::from_iter(failures.try_iter().map(|finding| placed(&cluster, finding)));
    if failures.is_empty() { Ok(()) } else { Err(reporter.refuse(failures)) }
}

/// What decides the steps that a host gets, and whether its name can go into a certificate.
fn kind(host: &HostConfig) -> impl Eq + std::hash::Hash + use<> {
    let name = host.node_name.as_deref().unwrap_or(host.name().as_str());
    let group = host.node.as_ref().map(|node| node.group.name.clone());
    let runtime = (host.runtime.crio, host.containers.is_some());
    (host.roles, group, runtime, name.is_ascii(), DnsName::parse(name).is_some())
}
