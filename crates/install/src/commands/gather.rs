//! `gather`: what a bug report needs, from whichever hosts answer.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
};

use cluster::{Cluster, Finding, Host};
use engine::Outcome;
use flate2::{Compression, write::GzEncoder};
use futures::future::join_all;
use host::HostName;
use jiff::Timestamp;
use phases::{Diagnostics, Install, Intent};
use pki::RENEWAL_DAYS;
use resources::{Artifact, Probe, api::items, redact, system::STATE_DIR};
use secret::scrub_foreign;
use serde_json::{Value, json};

use super::certificates::Listing;
use crate::{
    archive::Archive,
    cli::{Format, Options},
    input::Input,
    private_file::Destination,
    report::{Reporter, plural},
    runs,
    session::{Access, Session},
};

const LOG_LINES: u32 = 2000;
/// Of the bastion's logs and records, the newest.
const RUN_FILES: usize = 10;

/// Names in the archive, with contents that [`write`] has yet to redact.
type Entries = Vec<(String, String)>;

/// What the inventory would have in the hosts' files, by host and path.
type Desired = HashMap<(HostName, String), String>;

pub async fn gather(
    options: &Options,
    file: Option<PathBuf>,
    reporter: &Reporter,
) -> Result<(), Outcome> {
    let folder = format!("install-gather-{}", Timestamp::now().strftime("%Y%m%dT%H%M%SZ"));
    let file = file.unwrap_or_else(|| format!("{folder}.tar.gz").into());
    let destination = Destination::of_archive(&file);
    let unwritable =
        |error| Finding::error("gather", format!("cannot write {destination}: {error}"));
    let input = Input::load(options, true, reporter)?;
    destination.check_binary().map_err(|error| reporter.refuse([unwritable(error)]))?;
    let session = input.connect(Access::default(), reporter).await?;
    let config = input.settled(&session).unwrap_or_else(|_| input.config.clone());
    let absent = Vec::from_iter(session.absent(&config));
    let about = json!({ "install": env!("CARGO_PKG_VERSION"), "release": config.release.to_string(), "unreachable": absent, "inventory": input.outline() });
    let mut entries = vec![("about.json".to_owned(), format!("{about:#}\n"))];
    entries.extend(of_bastion(runs::journal(&config).folder()));
    if let Ok(cluster) = session.unproven_cluster(&config) {
        let desired = desired(&session, &cluster).await.unwrap_or_default();
        entries.extend(
            join_all(cluster.hosts.iter().map(|host| of_host(&session, &cluster, host, &desired)))
                .await
                .concat(),
        );
        let admin = session.admin(&cluster).await.ok().flatten();
        let api = admin.and_then(|admin| session.hosts(&config, &admin).cluster);
        entries.push((
            "certificates.txt".into(),
            Listing::read(&session, &cluster, api.as_ref(), RENEWAL_DAYS).await.table(RENEWAL_DAYS),
        ));
        if let Some(api) = &api {
            entries.extend(of_api(&cluster, api).await);
        }
    }
    destination
        .write(|file| write(file, &folder, &entries))
        .map_err(|error| reporter.fail(unwritable(error)))?;
    destination.tell(match options.output {
        Format::Json => format!(
            "{}\n",
            json!({ "file": file.to_string_lossy(), "files": entries.len(), "unreachable": absent })
        ),
        Format::Text => format!(
            "Wrote {destination}, with {}. Read it before you share it: it names your hosts, projects and users.\n",
            plural(entries.len(), "file")
        ),
    });
    Ok(())
}

fn of_bastion(journal: &Path) -> Entries {
    let mut paths: Vec<_> =
        fs::read_dir(journal).into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    let read = |path: &PathBuf| {
        let text = String::from_utf8_lossy(&fs::read(path).ok()?).into_owned();
        Some((format!("runs/{}", path.file_name()?.to_string_lossy()), text))
    };
    paths.iter().rev().take(RUN_FILES).filter_map(read).collect()
}

/// Without it, all that a file sets counts as a possible secret.
async fn desired(session: &Session<'_>, cluster: &Cluster) -> Option<Desired> {
    let (stored, intent) = (session.stored(cluster).await.ok()?, Intent::preview(None));
    let steps = Install::new(cluster, stored, &intent, Timestamp::now()).ok()?.steps().ok()?;
    let mut files = Desired::new();
    for (host, step) in steps.iter().filter_map(|step| Some((step.id().host.as_ref()?, step))) {
        for resource in step.resources() {
            if let Ok(Some(Artifact::File { path, content })) = resource.artifact() {
                files.insert((host.clone(), path), content);
            }
        }
    }
    Some(files)
}

async fn of_host(
    session: &Session<'_>,
    cluster: &Cluster,
    host: &Host,
    desired: &Desired,
) -> Entries {
    let (Some(probe), Ok(wanted)) = (session.probe(&host.name), Diagnostics::of(cluster, host))
    else {
        return Vec::new();
    };
    let mut entries = vec![(
        "facts.txt".to_owned(),
        format!("roles: {}\n{:#?}\n", host.roles, host.survey.facts),
    )];
    let logs = join_all(wanted.processes.iter().map(|it| it.last_lines(LOG_LINES, &probe))).await;
    entries.extend(
        wanted.processes.iter().zip(logs).map(|(it, log)| (format!("logs/{}.log", it.name()), log)),
    );
    let files = join_all(wanted.files.iter().map(|path| probe.file(path))).await;
    for (path, entry) in wanted.files.iter().zip(files) {
        let shown = match entry {
            Ok(entry) if !entry.exists => continue,
            Ok(entry) if path.starts_with(STATE_DIR) => {
                Ok(String::from_utf8_lossy(&entry.content).into_owned())
            }
            Ok(entry) => {
                let desired = desired.get(&(host.name.clone(), path.clone()));
                redact::found_file(path, &entry.content, desired.map_or("", String::as_str))
            }
            Err(error) => Err(error),
        };
        entries.push((
            format!("files{path}"),
            shown.unwrap_or_else(|error| format!("left out: {error}\n")),
        ));
    }
    let folder = host.name.file_name();
    entries.into_iter().map(|(name, text)| (format!("hosts/{folder}/{name}"), text)).collect()
}

/// A pod's spec and annotations may hold secrets, so only its status is taken.
async fn of_api(cluster: &Cluster, api: &Probe) -> Entries {
    let own = Diagnostics::namespaces(cluster).iter();
    let own = own.flat_map(|namespace| {
        ["pods", "events"].map(|kind| format!("namespaces/{namespace}/{kind}"))
    });
    let list = async |path: String| {
        let shown = |it: &Value| {
            let mut shown =
                json!({ "name": it["metadata"]["name"], "labels": it["metadata"]["labels"] });
            for field in ["status", "reason", "message", "count", "lastTimestamp"] {
                if let Some(value) = it.get(field) {
                    shown[field] = redact::document(value);
                }
            }
            shown
        };
        let value = match api.get(&format!("/api/v1/{path}")).await {
            Ok(list) => items(&list.unwrap_or_default()).iter().map(shown).collect(),
            Err(error) => json!({ "error": error.to_string() }),
        };
        (format!("api/{path}.json"), format!("{value:#}\n"))
    };
    join_all(own.chain(["nodes".into()]).map(list)).await
}

fn write(file: &fs::File, folder: &str, entries: &Entries) -> io::Result<()> {
    let mut archive = Archive::new(GzEncoder::new(file, Compression::default()));
    for (name, text) in entries {
        archive.add(&format!("{folder}/{name}"), scrub_foreign(text).as_bytes())?;
    }
    archive.finish()?.finish().map(drop)
}
