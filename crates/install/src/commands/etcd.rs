//! `etcd backup` and `etcd restore`.

use std::{fmt::Display, path::Path};

use cluster::{Cluster, Finding};
use engine::{
    Outcome, StepName,
    journal::{Record, Selection},
};
use phases::{Adoption, Intent, restore};
use resources::{Actor, Condition as _, Error, Progress, system::Cache};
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
    session::{SECRETS, Session, step},
    task::{Stage, Task},
};

const SNAPSHOT: StepName = StepName::new("backup", "snapshot");
const CLAIM: StepName = StepName::new(phases::INITIALIZE, "claim the hosts");

pub async fn backup(options: &Options, file: &Path, reporter: &Reporter) -> Result<(), Outcome> {
    let destination = Destination::of_archive(file);
    let unwritable = |error: &dyn Display| {
        Finding::error("backup", format!("cannot write {destination}: {error}"))
    };
    let input = Input::load(options, true, reporter)?;
    destination.check_binary().map_err(|error| reporter.refuse([unwritable(&error)]))?;
    // A backup is most wanted when a host is down, so any master and any member will do.
    let session = input.connect_to_control_plane(reporter).await?;
    let cluster = session.partial_cluster(&input.settled(&session)?)?;
    session.lock(&runs::holder(&Record::new(runs::operator(), Selection::default()))).await?;
    let stored = step(reporter, SECRETS, None, session.stored(&cluster)).await?;
    let files =
        phases::backup::files(&cluster, &stored).map_err(|finding| reporter.fail(*finding))?;
    let snapshot =
        step(reporter, SNAPSHOT, None, async { Ok(snapshot(&session, &cluster).await?) }).await?;
    let backup =
        Backup::new(cluster.config.release.to_string(), cluster.public_api_url(), snapshot, files);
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

/// From a member in a quorum. Another may lack writes that were acknowledged.
async fn snapshot(session: &Session<'_>, cluster: &Cluster) -> resources::Result<Vec<u8>> {
    let mut why = "none answers".to_owned();
    for (host, probe) in
        cluster.etcd_members().filter_map(|host| Some((host, session.probe(&host.name)?)))
    {
        let health = phases::etcd_is_healthy(cluster, host).check(&probe).await;
        match health.map_or_else(|error| Some(error.to_string()), Progress::why) {
            Some(said) => why = format!("{}: {said}", host.name),
            None => {
                let client = phases::etcd_client(cluster, [host]);
                return phases::backup::tool(cluster, host)
                    .save(&client, &Actor::new(probe, |_| ()))
                    .await;
            }
        }
    }
    Err(Error::verdict(format!("no etcd member is healthy; {why}")))
}

pub async fn restore(task: &Task<'_>, file: &Path, adoption: Adoption) -> Result<(), Outcome> {
    let Task { options, input, reporter, record, .. } = task;
    let unusable = |why: &dyn Display| {
        reporter
            .refuse([Finding::error("backup", format!("cannot restore {}: {why}", file.display()))])
    };
    let Backup { manifest, snapshot, files } =
        Backup::read(file).map_err(|error| unusable(&error))?;
    let mut session = input.connect(reporter).await?;
    let config = input.settled(&session)?;
    if manifest.release != config.release.to_string() {
        return Err(unusable(&format!(
            "it is of {}, and the inventory asks for {}",
            manifest.release, config.release
        )));
    }
    let (cluster, selected) =
        (session.cluster(&config)?, input.select(&record.selection, reporter)?);
    task.lock(&session).await?;
    let intent = Intent { adoption, reshapes_etcd: true, keys: files, ..Intent::default() };
    let install =
        health_check::run(&session, &cluster, Cache::Discarded, &selected, &intent).await?;
    let executor =
        Executor::new(options, &cluster, session.hosts(&config, install.admin()), reporter)?;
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
    step(reporter, CLAIM, None, async { Ok(runs::claim(&session, &cluster).await?) }).await?;
    task.perform(&executor, &stages).await?;
    session.refresh(&config).await?;
    converge(options, &session, &session.cluster(&config)?, &selected, (record, &intent)).await
}
