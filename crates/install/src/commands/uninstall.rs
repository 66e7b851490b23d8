//! `uninstall`.

use cluster::Finding;
use engine::{Hosts, Outcome};

use crate::{
    execution::{self, Executor},
    task::{Stage, Task},
};

pub async fn uninstall(task: &Task<'_>) -> Result<(), Outcome> {
    let Task { input, reporter, .. } = task;
    let session = input.connect(reporter).await?;
    // One that was left out would still belong to a cluster that is gone.
    if session.connections.len() < input.config.hosts.len() {
        return Err(Outcome::Unreachable);
    }
    let cluster = session.cluster(&input.settled(&session)?)?;
    task.lock(&session).await?;
    let foreign = cluster.hosts.iter().filter(|host| phases::awaits_adoption(host));
    reporter.findings(foreign.map(|host| {
        Finding::warning(
            "foreign_cluster",
            "carries a cluster that install did not build, and is left as it is",
        )
        .help("`install apply --adopt` takes it over, after which it can be uninstalled")
        .on(&host.name)
    }));
    let steps = phases::uninstall::steps(&cluster);
    if steps.is_empty() {
        return Ok(());
    }
    let probes = cluster
        .hosts
        .iter()
        .filter_map(|host| Some((host.name.clone(), session.probe(&host.name)?)));
    let executor = Executor::new(
        task.options,
        &cluster,
        Hosts { probes: probes.collect(), cluster: None },
        reporter,
    )?;
    let stages = [Stage(&execution::graph(Ok(steps), reporter)?, None)];
    let question =
        format!("The cluster at {} and all that it stores will be lost.", cluster.public_api_url());
    if task.is_agreed(&question, &cluster, &executor, &stages).await? {
        task.perform(&executor, &stages).await?;
    }
    Ok(())
}
