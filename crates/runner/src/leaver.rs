//! For `remove`: reads the hosts that stay and the leaving host separately.

use cluster::{Cluster, Config, Finding};
use engine::Outcome;
use live::{Files, Leaver, Live, Owner};
use resources::Error;

use crate::{Input, Session};

/// The configuration of the hosts that stay.
pub(crate) fn others(session: &Session, input: &Input, name: &str) -> Result<Config, Outcome> {
    let report = session.report;
    for (host, cause) in &session.missed {
        report.finding(Finding::note("remove", format!("is taken for dead: {cause}")).on(host));
    }
    // The host accepted the login and failed afterwards, so it must not be treated as dead.
    if session.missed.is_empty() && session.absent(&input.config).any(|it| it.as_str() == name) {
        return Err(report.outcome());
    }
    // A host that has yet to join, such as this one's replacement, is left to the next apply.
    let is_new = |host: &&cluster::HostConfig| {
        !host.roles.balancer && session.surveys.get(host.name()).is_some_and(|it| it.is_bare())
    };
    let new = input.config.hosts.iter().filter(is_new).map(|it| it.name().as_str());
    input.without(&Vec::from_iter(new.chain([name])), report)?.settled(session)
}

/// Describes the leaving host. Refuses it if it belongs to another cluster than `spec`.
pub(crate) fn describe(
    session: &Session,
    input: &Input,
    spec: &Cluster,
    name: &str,
) -> Result<Leaver, Outcome> {
    let listed = input.config.hosts.iter().find(|host| host.name().as_str() == name);
    let mut config = spec.config.clone();
    config.hosts.extend(listed.cloned());
    let mut alone = Cluster::new(config, session.surveys.clone()).ok();
    if let Some(alone) = &mut alone {
        alone.hosts.retain(|host| host.name.as_str() == name);
        session.report.unless(Owner::of(spec, &Files::new()).objections(&alone.hosts))?;
    }
    let survey = listed.and_then(|it| session.surveys.get(it.name()));
    Ok(Leaver {
        alone: alone.filter(|it| !it.hosts.is_empty()),
        ..Leaver::new(name, listed, survey)
    })
}

/// Reads `Live`, including the etcd members' health and the leaving host's files and Node.
pub(crate) async fn read(
    session: &Session<'_>,
    spec: &Cluster,
    mut leaver: Leaver,
) -> resources::Result<Live> {
    let mut live = session.read(spec, true).await?;
    if let Some(alone) = &leaver.alone {
        live.hosts.extend(session.read(alone, false).await?.hosts);
    }
    let api = session.with_api(spec, &live).and_then(|it| it.cluster);
    let nodes = live::read_nodes(&api.ok_or(Error::verdict("the masters hold no cluster"))?).await;
    match nodes {
        Ok(nodes) => leaver.node = nodes.into_iter().find(|node| leaver.is(node)),
        Err(error) => leaver.api_fault = Some(error.to_string()),
    }
    Ok(Live { leaver: Some(leaver), ..live })
}
