//! `uninstall`.

use cluster::Finding;
use engine::{Hosts, Outcome};
use phases::{Membership, Owner, uninstall};

use crate::{
    execution::{self, Executor},
    task::{Stage, Task},
};

pub async fn uninstall(task: &Task<'_>) -> Result<(), Outcome> {
    let Task { input, reporter, .. } = task;
    let session = input.connect(task.access(), reporter).await?;
    // One that was left out would still belong to a cluster that is gone.
    if session.connections.len() < input.config.hosts.len() {
        return Err(Outcome::Unreachable);
    }
    let mut cluster = session.cluster(&input.settled(&session)?)?;
    let owner = Owner::of(&cluster, &Default::default());
    let unadopted = cluster.hosts.iter().filter(|it| owner.membership(it) == Membership::Adoptable);
    reporter.unless(unadopted.map(|host| {
        Finding::error("foreign_cluster", "carries a cluster that install did not build")
            .help("only a cluster that `install apply --adopt` has taken over can be uninstalled")
            .on(&host.name)
    }))?;
    let stored = session.secrets(&cluster).await?;
    reporter.unless(uninstall::as_installed(&mut cluster, &stored))?;
    let steps = uninstall::steps(&cluster);
    if steps.is_empty() {
        return Ok(());
    }
    let probes = cluster
        .hosts
        .iter()
        .filter_map(|host| Some((host.name.clone(), session.probe(&host.name)?)));
    let hosts = Hosts { probes: probes.collect(), cluster: None };
    let executor = Executor::new(task.options, (&cluster, &[]), hosts, reporter)?;
    let stages = [Stage(&execution::graph(Ok(steps), reporter)?, None)];
    let question =
        format!("The cluster at {} and all that it stores will be lost.", cluster.public_api_url());
    if task.is_agreed(&question, &cluster, &executor, &stages).await? {
        task.claim(&session, cluster.hosts.iter().filter(|it| it.survey.lost_records)).await?;
        task.perform(&executor, &stages).await?;
    }
    Ok(())
}
