//! What is first asked of a host.

use std::sync::Arc;

use cluster::{Config, HostConfig, Survey, variables::BECOME};
use engine::{Fault, Status};
use futures::future::try_join_all;
use host::{Connection, Facts};
use resources::{
    Error, Probe,
    etcd::{MEMBER_DIR, WAL_DIR},
    system::{InstalledVersions, Package, STATE_DIR},
};

use crate::examples;

/// openshift-ansible leaves this on every host.
const ANSIBLE_FACTS: &str = "/etc/ansible/facts.d/openshift.fact";
/// A shell's status for a command that it cannot find.
const NOT_FOUND: i32 = 127;

/// A host on which we are not root is as good as unreachable.
pub async fn facts(connection: &Connection, paths: &[String]) -> Result<Facts, Status> {
    let facts = connection.facts(paths).await.map_err(Error::from)?;
    if facts.is_root {
        return Ok(facts);
    }
    let help = Some(format!("set {BECOME}=true, or log in as root"));
    let fault = Fault::new("the login is not root, and sudo is turned off");
    Err(Status::Unreachable(Fault { help, ..fault }))
}

pub async fn survey(
    config: &Config,
    host: &HostConfig,
    connection: &Arc<Connection>,
) -> Result<Survey, Status> {
    let (deployment, probe) = (config.release.deployment, Probe::new(connection.clone(), None));
    let (disks, package) = (checks::disk_paths(host), [Package::any(deployment.node_package())]);
    let (records, allegiance) = (phases::release_records(deployment), phases::allegiance_paths());
    let kubeconfigs = if host.roles.master { phases::api_url_paths() } else { Vec::new() };
    let adopted = phases::ADOPTED.path();
    let marks = [STATE_DIR, &adopted, phases::REPOSITORIES, ANSIBLE_FACTS, MEMBER_DIR, WAL_DIR];
    let (data, facts, versions, examples, records, held, kubeconfigs, found) = tokio::join!(
        phases::local_data(config, &probe),
        facts(connection, &disks),
        probe.ask(InstalledVersions(&package)),
        examples::on_host(config, host, &probe),
        try_join_all(records.iter().map(|path| probe.file(path))),
        try_join_all(allegiance.iter().map(|path| probe.file(path))),
        try_join_all(kubeconfigs.iter().map(|path| probe.file(path))),
        try_join_all(marks.iter().map(|path| probe.file(path))),
    );
    let (facts, found) = (facts?, found?);
    let has = |path: &str| marks.iter().zip(&found).any(|(mark, it)| *mark == path && it.exists);
    let installed_version = match versions {
        // A system without rpm is for the checks to name.
        Err(Error::Host(host::Error::Failed(failure))) if failure.status == NOT_FOUND => None,
        versions => versions?.into_values().next(),
    };
    let held = allegiance.into_iter().zip(held?).filter(|(_, entry)| entry.exists);
    let lost_records = !has(STATE_DIR) && has(phases::REPOSITORIES) && !has(ANSIBLE_FACTS);
    let mut survey = Survey {
        facts,
        installed_version,
        recorded_release: records?.iter().find_map(|it| phases::recorded_release(&it.content)),
        managed: has(STATE_DIR) || lost_records,
        lost_records,
        adopted: has(&adopted),
        allegiance: held.map(|(path, entry)| (path, entry.content)).collect(),
        data: data?,
        examples: examples?,
        ..Survey::default()
    };
    survey.has_cluster =
        phases::cluster_marks().iter().any(|it| survey.allegiance.contains_key(it));
    // A member's failed start leaves a folder, which on a bare host is someone else's.
    survey.has_etcd_data = has(WAL_DIR) || (survey.is_bare() && has(MEMBER_DIR));
    // Until an adoption has rewritten openshift-ansible's file, that names localhost.
    survey.api_url = kubeconfigs?
        .iter()
        .find_map(|it| Some(pki::Kubeconfig::parse(&it.content).ok()?.server))
        .filter(|url| survey.managed && !url.starts_with("https://localhost:"));
    Ok(survey)
}
