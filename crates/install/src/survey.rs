//! Logging in to a host, and what is first asked of it.

use std::sync::Arc;

use cluster::{Config, HostConfig, Survey, variables::BECOME};
use engine::{Fault, Status};
use futures::future::{try_join_all, try_join3};
use host::{Connection, Logins};
use resources::{
    Probe,
    etcd::MEMBER_DIR,
    system::{InstalledVersions, Package, STATE_DIR},
};

use crate::examples;

pub async fn connect(
    config: &Config,
    host: &HostConfig,
    logins: &Logins,
) -> Result<(Arc<Connection>, Survey), Status> {
    let connection = Arc::new(logins.open(&host.target).await.map_err(resources::Error::from)?);
    let survey = survey(config, host, &connection).await?;
    Ok((connection, survey))
}

pub async fn survey(
    config: &Config,
    host: &HostConfig,
    connection: &Arc<Connection>,
) -> Result<Survey, Status> {
    let (marks, adopted) = (phases::cluster_marks(), phases::ADOPTED.path());
    let probe = Probe::new(connection.clone(), None);
    let (paths, package) =
        (checks::disk_paths(host), [Package::any(config.release.deployment.node_package())]);
    let records = phases::release_records(config.release.deployment);
    let (data, records, marks, facts, versions, state, examples) = tokio::join!(
        phases::local_data(config, &probe),
        try_join_all(records.iter().map(|path| probe.file(path))),
        try_join_all(marks.iter().map(|path| probe.file(path))),
        connection.facts(&paths),
        probe.ask(InstalledVersions(&package)),
        try_join3(probe.file(STATE_DIR), probe.file(&adopted), probe.file(MEMBER_DIR)),
        examples::on_host(config, host, &probe)
    );
    let facts = facts.map_err(resources::Error::from)?;
    if !facts.is_root {
        let help = Some(format!("set {BECOME}=true, or log in as root"));
        return Err(Status::Unreachable(Fault {
            help,
            ..Fault::new("the login is not root, and sudo is turned off")
        }));
    }
    // A system without rpm is for the checks to name.
    let installed_version = versions.unwrap_or_default().into_values().next();
    let recorded_release = records?.iter().find_map(|it| phases::recorded_release(&it.content));
    let (state, adopted, etcd_data) = state?;
    Ok(Survey {
        facts,
        installed_version,
        recorded_release,
        managed: state.exists,
        adopted: adopted.exists,
        has_cluster: marks?.iter().any(|it| it.exists),
        has_etcd_data: etcd_data.exists,
        data: data?,
        examples: examples?,
    })
}
