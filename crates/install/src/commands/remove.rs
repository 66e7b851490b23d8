//! `remove`.

use std::time::Duration;

use cluster::{Cluster, Config, Finding, HostConfig};
use engine::{Outcome, journal::Selection};
use phases::{
    Intent, Owner,
    removal::{self, Leaver},
    uninstall,
};
use resources::system::Cache;

use crate::{
    execution::{self, Executor},
    health_check,
    session::Access,
    task::{Stage, Task},
};

pub async fn remove(task: &Task<'_>, name: &str, drain_seconds: u32) -> Result<(), Outcome> {
    let Task { input: whole, reporter, .. } = task;
    let listed = whole.config.hosts.iter().find(|host| host.name().as_str() == name);
    if let Some(finding) = listed.and_then(|host| is_the_last(&whole.config, host)) {
        return Err(reporter.refuse([finding]));
    }
    // The inventory must hold without it before any host is asked.
    whole.without(&[name], reporter)?;
    // A host that is removed is often dead, so that is no failure.
    let optional = listed.map(|it| it.name().clone()).into_iter().collect();
    let session = whole.connect(Access { optional, ..task.access() }, reporter).await?;
    for (host, cause) in &session.missed {
        reporter
            .findings([Finding::note("remove", format!("is taken for dead: {cause}")).on(host)]);
    }
    if session.missed.is_empty() && listed.is_some_and(|it| session.connection(it.name()).is_none())
    {
        return Err(reporter.outcome());
    }
    // A host that has yet to join, such as this one's replacement, is left to the next apply.
    let bare = session
        .surveys
        .iter()
        .filter(|(_, survey)| survey.is_bare())
        .map(|(host, _)| host.as_str());
    let is_balancer = |name: &&str| {
        whole.config.hosts.iter().any(|it| it.name().as_str() == *name && it.roles.balancer)
    };
    let rest = whole
        .without(&Vec::from_iter(bare.filter(|name| !is_balancer(name)).chain([name])), reporter)?;
    let cluster = session.cluster(&rest.settled(&session)?)?;

    let mut with_it = cluster.config.clone();
    with_it.hosts.extend(listed.cloned());
    let mut with_it = Cluster::new(with_it, session.surveys.clone()).ok();
    if let Some(with_it) = &mut with_it {
        with_it.hosts.retain(|host| host.name.as_str() == name);
        reporter.unless(Owner::of(&cluster, &Default::default()).objections(&with_it.hosts))?;
        let stored = session.secrets(with_it).await?;
        reporter.unless(uninstall::as_installed(with_it, &stored))?;
    }
    let reached = with_it
        .as_ref()
        .and_then(|it| Some((it, it.hosts.iter().find(|host| host.name.as_str() == name)?)));
    let mut names = vec![name.to_owned()];
    names.extend(listed.and_then(|it| it.node_name.clone()));
    names.extend(
        listed.iter().flat_map(|it| [it.ip, it.etcd_ip]).flatten().map(|ip| ip.to_string()),
    );
    names.extend(reached.iter().flat_map(|(_, it)| [it.node_name.clone(), it.etcd_ip.to_string()]));
    let leaver = Leaver { names, reached, drain_limit: Duration::from_secs(drain_seconds.into()) };

    reporter.unless(leaver.names_the_api(&cluster))?;

    let survey = listed.and_then(|it| session.surveys.get(it.name()));
    let leaver_data = Some(phases::Departure::new(name, listed, survey));
    let intent = Intent { reshapes_etcd: true, leaver: leaver_data, ..Intent::default() };
    let selected = rest.select(&Selection::default(), reporter)?;
    let install =
        health_check::run(&session, &cluster, Cache::Discarded, &selected, &intent).await?;
    let (hosts, history) = (session.hosts(&cluster.config, install.admin()), install.history());
    let executor = Executor::new(task.options, (&cluster, &history.strays), hosts, reporter)?;
    let nodes =
        executor.hosts.cluster.as_ref().ok_or(Outcome::Unreachable)?.get("/api/v1/nodes").await;
    let nodes = nodes.map_err(|error| {
        reporter.fail(Finding::error("remove", format!("cannot list the nodes: {error}")))
    })?;
    let stages = removal::stages(
        &install,
        &leaver,
        &nodes.unwrap_or_default(),
        session
            .etcd_health(&cluster)
            .await
            .iter()
            .filter(|(host, it)| it.is_up() && history.is_held_by(host))
            .count(),
    );
    let stages = stages.map_err(|finding| {
        reporter.findings([*finding]);
        Outcome::CheckFailed
    })?;
    let (whole_graph, mut parts) = (execution::graph(install.steps(), reporter)?, Vec::new());
    for stage in stages {
        parts.push(match stage {
            removal::Stage::Own(steps) => (Some(execution::graph(Ok(steps), reporter)?), None),
            removal::Stage::Phases(phases) => (None, Some(phases)),
        });
    }
    let stages: Vec<_> = parts
        .iter()
        .map(|(own, phases)| Stage(own.as_ref().unwrap_or(&whole_graph), phases.as_deref()))
        .collect();
    if task
        .is_agreed(&format!("{name} will leave the cluster."), &cluster, &executor, &stages)
        .await?
    {
        let all = cluster.hosts.iter().chain(reached.map(|(_, host)| host));
        task.claim(&session, all.filter(|it| it.survey.lost_records)).await?;
        task.perform(&executor, &stages).await?;
        let is_emptied = reached.is_some_and(|(_, host)| host.survey.managed);
        let kept = Finding::warning(
            "remove",
            format!("{name} has not been emptied, and still has the cluster's keys"),
        )
        .help("keep it off, or reinstall its system");
        let note = Finding::note(
            "remove",
            format!("take {name} out of the inventory, or the next apply adds it again"),
        );
        reporter.findings((!is_emptied).then_some(kept).into_iter().chain(listed.map(|_| note)));
    }
    Ok(())
}

fn is_the_last(config: &Config, host: &HostConfig) -> Option<Finding> {
    let others = || config.hosts.iter().filter(|it| it.name() != host.name());
    let role = if host.roles.master && !others().any(|it| it.roles.master) {
        "master"
    } else if host.roles.etcd && !others().any(|it| it.roles.etcd) {
        "etcd member"
    } else {
        return None;
    };
    Some(
        Finding::error("remove", format!("is the only {role}"))
            .help("add another first, or run `install uninstall`")
            .on(host.name()),
    )
}
