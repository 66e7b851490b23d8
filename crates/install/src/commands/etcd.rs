//! `etcd backup` and `etcd restore`.

use std::{fmt::Display, path::Path};

use cluster::{Cluster, Finding};
use engine::{
    Outcome, StepName,
    journal::{Record, Selection},
};
use phases::{Adoption, History, Intent, Stored, restore, uninstall};
use resources::{Actor, Error, Health, etcd::OneHistory, system::Cache};
use serde_json::json;

use super::converge::converge;
use crate::{
    backup::Backup,
    cli::{Format, Options},
    execution::{self, Executor},
    health_check,
    input::Input,
    private_file::Destination,
    report::Reporter,
    runs,
    session::{Access, Session, step},
    task::{Stage, Task},
};

const SNAPSHOT: StepName = StepName::new("backup", "snapshot");

pub async fn backup(options: &Options, file: &Path, reporter: &Reporter) -> Result<(), Outcome> {
    let destination = Destination::of_archive(file);
    let unwritable = |error: &dyn Display| {
        Finding::error("backup", format!("cannot write {destination}: {error}"))
    };
    let input = Input::load(options, true, reporter)?;
    destination.check_binary().map_err(|error| reporter.refuse([unwritable(&error)]))?;
    // A backup is most wanted when a host is down, so any master and any member will do.
    let access = Access::locked(runs::holder(&Record::new(runs::operator(), Selection::default())));
    let session = input.connect_to_control_plane(access, reporter).await?;
    let mut cluster = session.partial_cluster(&input.settled(&session)?)?;
    let stored = session.secrets(&cluster).await?;
    reporter.unless(uninstall::as_installed(&mut cluster, &stored))?;
    let release =
        phases::installed_release(&cluster, &stored).unwrap_or(cluster.config.release.version());
    let release = format!("{} {release}", cluster.config.release.deployment);
    let files =
        phases::backup::files(&cluster, &stored).map_err(|finding| reporter.fail(*finding))?;
    let snapshot =
        step(reporter, SNAPSHOT, None, async { Ok(snapshot(&session, &cluster, &stored).await?) })
            .await?;
    let backup = Backup::new(release, cluster.public_api_url(), snapshot, files);
    let backup = backup
        .and_then(|it| it.write(&destination).map(|()| it))
        .map_err(|error| reporter.fail(unwritable(&error)))?;
    let (name, bytes, count) =
        (file.to_string_lossy(), backup.manifest.snapshot_bytes, backup.files.len());
    destination.tell(match options.output {
        Format::Json => format!(
            "{}\n",
            json!({ "file": name, "snapshot_bytes": bytes, "files": Vec::from_iter(backup.files.keys()) })
        ),
        Format::Text => format!(
            "Wrote and verified {destination}: a snapshot of {} KiB, and {count} files of CAs and secrets.\n",
            bytes >> 10
        ),
    });
    Ok(())
}

/// From a healthy member that has what the other healthy members have.
async fn snapshot(
    session: &Session<'_>,
    cluster: &Cluster,
    stored: &Stored,
) -> resources::Result<Vec<u8>> {
    let (history, health) = (History::of(cluster, stored), session.etcd_health(cluster).await);
    let sources = history.sources(cluster, &health).map_err(Error::verdict)?;
    for host in &history.strays {
        let message = "has other data than etcd's majority, which the backup is taken from";
        session.reporter.warn(
            Finding::warning("backup", message).help("`install apply` mends it").on(&host.name),
        );
    }
    let Some((host, probe)) = sources.iter().find_map(|it| Some((*it, session.probe(&it.name)?)))
    else {
        return Err(Error::verdict("no etcd member answers"));
    };
    if sources.len() > 1 {
        let agree = OneHistory(phases::etcd_client(cluster, sources.iter().copied()));
        if let Some(why) = Health::confirmed(&agree, Some(&probe)).await.problem() {
            return Err(Error::verdict(format!("etcd's members are not known to agree: {why}")));
        }
    }
    let (tool, client) = (
        phases::backup::installed_tool(cluster, host, stored),
        phases::etcd_client(cluster, [host]),
    );
    tool.save(&client, &Actor::new(probe, |_| ())).await
}

pub async fn restore(task: &Task<'_>, file: &Path, adoption: Adoption) -> Result<(), Outcome> {
    let Task { options, input, reporter, record, .. } = task;
    let unusable = |why: &dyn Display| {
        reporter
            .refuse([Finding::error("backup", format!("cannot restore {}: {why}", file.display()))])
    };
    let Backup { manifest, snapshot, files } =
        Backup::read(file).map_err(|error| unusable(&error))?;
    let mut session = input.connect(task.access(), reporter).await?;
    let config = input.settled(&session)?;
    if manifest.release != config.release.to_string() {
        return Err(unusable(&format!(
            "it is of {}, and the inventory asks for {}",
            manifest.release, config.release
        )));
    }
    let (cluster, selected) =
        (session.cluster_of_backup(&config, &files)?, input.select(&record.selection, reporter)?);
    let intent =
        Intent { adoption, reshapes_etcd: true, restores: true, keys: files, ..Intent::default() };
    let install =
        health_check::run(&session, &cluster, Cache::Discarded, &selected, &intent).await?;
    let hosts = session.hosts(&config, install.admin());
    let executor = Executor::new(options, (&cluster, &[]), hosts, reporter)?;
    let whole = execution::graph(install.steps(), reporter)?;
    let own = execution::graph(
        Ok(restore::steps(&cluster, &snapshot, manifest.snapshot_bytes, record.started)),
        reporter,
    )?;
    let stages = [Stage(&whole, Some(&restore::BEFORE)), Stage(&own, None)];
    let question = format!(
        "The cluster will be put back to the backup of {} from {:.0}, and later changes lost.",
        manifest.api, manifest.made
    );
    if !task.is_agreed(&question, &cluster, &executor, &stages).await? {
        return Ok(());
    }
    task.claim(&session, &cluster.hosts).await?;
    task.perform(&executor, &stages).await?;
    session.survey(&config).await;
    converge(options, &session, &session.cluster(&config)?, &selected, (record, &intent)).await
}
