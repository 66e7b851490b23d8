//! `gather`: what a bug report needs, from whichever hosts answer.

mod wanted;

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use cluster::{Cluster, Host};
use engine::Outcome;
use futures::future::join_all;
use host::HostName;
use live::Live;
use pki::RENEWAL_DAYS;
use resources::{Artifact, Probe, api::items, redact, system::STATE_DIR};
use runner::{Access, Input, Report, Session, journal::Journal};
use secret::scrub_foreign;
use serde_json::{Value, json};
use wanted::Diagnostics;

use crate::certificates::Listing;

const LOG_LINES: u32 = 2000;
/// How many of the bastion's newest logs and records are included.
const RUN_FILES: usize = 10;

/// Names in the archive, with their contents.
pub type Entries = Vec<(String, String)>;

/// What the inventory would have in the hosts' files, by host and path.
type Desired = HashMap<(HostName, String), String>;

/// Returns the archive's entries, and the hosts that did not answer.
pub async fn gather(
    input: &Input,
    report: &dyn Report,
) -> Result<(Entries, Vec<HostName>), Outcome> {
    let session = input.connect(Access::default(), report).await?;
    let config = input.settled(&session).unwrap_or_else(|_| input.config.clone());
    let absent = Vec::from_iter(session.absent(&config).cloned());
    let about = json!({ "install": env!("CARGO_PKG_VERSION"), "release": config.release.to_string(), "unreachable": absent, "inventory": input.outline() });
    let mut entries = vec![("about.json".to_owned(), format!("{about:#}\n"))];
    entries.extend(of_bastion(Journal::of(&config).folder()));
    if let Ok(cluster) = session.unproven_cluster(&config) {
        let live = session.live(&cluster).await.unwrap_or_default();
        let desired = desired(&cluster, &live).unwrap_or_default();
        let of_hosts = cluster.hosts.iter().map(|it| of_host(&session, &cluster, it, &desired));
        entries.extend(join_all(of_hosts).await.concat());
        let api = session.with_api(&cluster, &live).and_then(|it| it.cluster);
        let listing = Listing::read(&session, &cluster, api.as_ref(), RENEWAL_DAYS).await;
        entries.push(("certificates.txt".into(), listing.table(RENEWAL_DAYS)));
        if let Some(api) = &api {
            entries.extend(of_api(&cluster, api).await);
        }
    }
    Ok((entries.into_iter().map(|(name, text)| (name, scrub_foreign(&text))).collect(), absent))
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

/// The files that an apply would write. Without them, every value is redacted as a possible secret.
fn desired(cluster: &Cluster, live: &Live) -> Option<Desired> {
    let mut files = Desired::new();
    for step in crate::desired_steps(cluster, live).ok()? {
        for artifact in step.artifacts().ok()? {
            if let (Some(host), Artifact::File { path, content }) = (&step.id().host, artifact) {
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
    let own = distros::of(cluster).traits().namespaces.iter();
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
