//! The `health-check` phase: the hosts are asked side by side, and all findings are told together.

use cluster::{Cluster, Finding, Host};
use engine::{Event, Fault, Outcome, Status, StepId, StepName};
use jiff::Timestamp;
use phases::{HEALTH_CHECK, Install, Intent, PACKAGES};
use resources::{Probe, system::Cache};

use crate::{
    input::Selected,
    report::plural,
    session::{SECRETS, Session, step},
};

const CHECKS: StepName = StepName::new(HEALTH_CHECK, "checks");

/// Checks the selected hosts, and that what is installed is the inventory's cluster.
pub async fn run<'c>(
    session: &Session<'_>,
    cluster: &'c Cluster,
    cache: Cache,
    selected: &Selected,
    intent: &Intent,
) -> Result<Install<'c>, Outcome> {
    let reporter = session.reporter;
    let hosts = || cluster.hosts.iter().filter(|host| selected.hosts.contains(&host.name));
    let install = async {
        Ok(Install::new(cluster, session.stored(cluster).await?, intent, Timestamp::now()))
    };
    let (inspected, install) = tokio::join!(
        session.each(hosts().map(|host| inspect(session, cluster, host))),
        step(reporter, SECRETS, None, install),
    );
    let mut findings = inspected.concat();
    let install = install?.map_err(|refusals| findings.extend(refusals)).ok();

    reporter.event(Event::PhaseQueued { phase: HEALTH_CHECK, steps: 1 });
    let verdict = async {
        if let Some(install) = &install {
            findings.extend_from_slice(install.adoption_findings());
            let is_selected =
                |it: &&Finding| it.host.as_ref().is_some_and(|host| selected.hosts.contains(host));
            findings.extend(install.certificate_findings().iter().filter(is_selected).cloned());
            // A run that is refused already installs nothing, and leaves no trace.
            let cache =
                if findings.iter().any(Finding::is_error) { Cache::Discarded } else { cache };
            // What is asked of a system that cannot be used would only add noise.
            let is_usable = |host: &&Host| {
                !findings
                    .iter()
                    .any(|it| it.id == checks::SYSTEM && it.host.as_ref() == Some(&host.name))
            };
            let ask = |host| supplies(session, (cluster, install), host, cache, selected);
            let lacks = session.each(hosts().filter(is_usable).map(ask)).await;
            findings.extend(lacks.concat());
        }
        let errors = findings.iter().filter(|finding| finding.is_error()).count();
        reporter.findings(findings);
        let fault =
            || Status::Failed(Fault::new(format!("the checks found {}", plural(errors, "error"))));
        install.filter(|_| errors == 0).ok_or_else(fault)
    };
    step(reporter, CHECKS, None, verdict).await.map_err(|_| Outcome::CheckFailed)
}

async fn inspect(session: &Session<'_>, cluster: &Cluster, host: &Host) -> Vec<Finding> {
    let Some(connection) = session.connection(&host.name) else { return Vec::new() };
    match connection.inspect(&checks::questions(cluster, host)).await {
        Ok(seen) => checks::run(cluster, host, &seen),
        Err(error) => vec![
            Finding::error("connection", format!("could not be asked about itself: {error}"))
                .on(&host.name),
        ],
    }
}

/// The packages and images that the selected steps need on `host`, and it cannot have.
async fn supplies(
    session: &Session<'_>,
    (cluster, install): (&Cluster, &Install<'_>),
    host: &Host,
    cache: Cache,
    selected: &Selected,
) -> Vec<Finding> {
    let Some(connection) = session.connection(&host.name) else { return Vec::new() };
    let probe = Probe::new(connection.clone(), None);
    let gets_packages =
        selected.includes(&StepId { name: PACKAGES, host: Some(host.name.clone()) });
    let packages = async {
        match install.availability(host).filter(|_| gets_packages) {
            Some(availability) => availability.findings(cache, &probe).await,
            None => Vec::new(),
        }
    };
    let images = phases::unpullable(cluster, host, |phase| selected.has_phase(phase), &probe);
    let (packages, images) = tokio::join!(packages, images);
    [packages, images].concat()
}
