//! Asking the hosts and the API what an operation needs to know before it begins.

use std::collections::HashSet;

use cluster::{Cluster, Finding, Host};
use engine::{Hosts, Outcome, StepName};
use futures::future::join_all;
use operations::{Requirement, Runbook, Selected};
use resources::{Health, Result};

use crate::{Report, Session};

const CONCERNED: StepName = StepName::new(phases::INITIALIZE, "find the hosts");

/// Leaves the hosts that the command does not concern out of `selected`.
pub(crate) async fn narrow(
    session: &Session<'_>,
    spec: &Cluster,
    runbook: &dyn Runbook,
    selected: &Selected,
) -> Result<Selected, Outcome> {
    let test = |host: &Host| Some((host.name.clone(), runbook.concerns(spec, host)?));
    let tests = spec.hosts.iter().filter(|it| selected.hosts.contains(&it.name)).filter_map(test);
    let ask = async |(host, test)| {
        let asking = async {
            match Health::of(&test, session.probe(&host).as_ref()).await {
                Health::Unknown(error) => Err(error.into()),
                known => Ok(known.is_up()),
            }
        };
        Ok((!session.report.step(CONCERNED, Some(&host), asking).await?).then_some(host))
    };
    let others = session.each(tests.map(ask)).await.into_iter().filter_map(Result::transpose);
    let (others, mut selected) =
        (others.collect::<Result<HashSet<_>, Outcome>>()?, selected.clone());
    selected.hosts.retain(|it| !others.contains(it));
    Ok(selected)
}

/// Reports each requirement that is not known to hold, and fails if one of those is an error.
pub(crate) async fn check(
    all: &[Requirement],
    spec: &Cluster,
    hosts: &Hosts,
    report: &dyn Report,
) -> Result<(), Outcome> {
    let is_wanted = |it: &&Requirement| !checks::is_disabled(it.check, spec, it.host.as_ref());
    let ask = async |required: &Requirement| {
        let Requirement { host, check, severity, condition, help, location } = required;
        let probe = host.as_ref().map_or(hosts.cluster.as_ref(), |it| hosts.probes.get(it));
        let why = Health::confirmed(&**condition, probe).await.problem()?;
        let subject = if host.is_some() { "" } else { "the cluster " };
        let finding =
            Finding::new(*severity, check, format!("{subject}needs {}: {why}", condition.name()));
        Some(Finding { host: host.clone(), ..finding.help(help).at(location) })
    };
    let findings = join_all(all.iter().filter(is_wanted).map(ask)).await.into_iter().flatten();
    let (errors, others): (Vec<_>, Vec<_>) = findings.partition(Finding::is_error);
    report.findings(others);
    report.unless(errors)
}
