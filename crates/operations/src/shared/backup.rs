//! The files that a backup holds beside etcd's snapshot, and the tool that takes the snapshot.

use std::sync::Arc;

use cluster::{Cluster, Finding, Host, Layout, PodNetwork};
use jiff::Timestamp;
use live::{Files, Live, Rotations, marks};
use resources::etcd::Tool;
use trust::rotation;

use crate::desired;

pub struct Backup {
    pub made: Timestamp,
    pub release: String,
    /// The URL of its cluster's API.
    pub api: String,
    /// etcd's snapshot, gzipped.
    pub snapshot: Arc<[u8]>,
    /// The snapshot's uncompressed size.
    pub snapshot_bytes: u64,
    /// The CAs, secrets and htpasswd files, by their paths on a master.
    pub files: Files,
}

impl Backup {
    /// One that a member made on a host that is no master cannot tell.
    pub fn began_without_defaults(&self) -> bool {
        let has = |path: &str| self.files.contains_key(path);
        Layout::ALL.iter().any(|it| has(&format!("{}/ca.key", it.keys)) && !has(it.founding_mark))
    }

    /// Which of our bridged networks its cluster had, if it had one.
    pub fn pod_network(&self) -> PodNetwork {
        if self.files.contains_key(marks::VXLAN) { PodNetwork::Vxlan } else { PodNetwork::Routed }
    }
}

fn shared_paths(cluster: &Cluster) -> Vec<String> {
    desired::keys(cluster, Timestamp::UNIX_EPOCH).shared_paths()
}

/// A component may have been turned on since the last apply, and its CA can be made anew.
fn is_vital(path: &str) -> bool {
    ![distros::CATALOG_KEYS, distros::COMPONENT_KEYS].iter().any(|it| path.starts_with(it))
}

fn paths(cluster: &Cluster) -> impl Iterator<Item = String> {
    shared_paths(cluster).into_iter().chain(phases::etcd::backups::other_files(cluster))
}

/// The CAs and secrets, without which the snapshot is of no use.
pub fn files(cluster: &Cluster, live: &Live) -> Result<Files, Box<Finding>> {
    let read = |path: String| {
        let content = cluster.hosts.iter().find_map(|host| live.file(host, &path))?;
        Some((path, content.to_vec()))
    };
    let mut files: Files = paths(cluster).filter_map(read).collect();
    // Even before its adoption, so that a restore on bare hosts does not give it our network.
    if let Some(record) =
        live::Adopted::read(cluster, live)?.filter(|_| cluster.config.is_from_kubeadm)
    {
        let record = phases::certificates::adoption_record(&record);
        files.entry(record.path().into()).or_insert_with(|| record.content().into());
    }
    let is_missing = |path: &String| !files.contains_key(path) && is_vital(path);
    match shared_paths(cluster).into_iter().find(is_missing) {
        Some(path) => Err(Finding::error(
            "backup",
            format!("no host that answers has {path}, without which a backup is of no use"),
        )
        .into()),
        None => Ok(files),
    }
}

/// Returns `live` with the backup's files filled in where no master has them. Refuses if a CA or
/// secret in the backup is not one that the masters have, or had before a rotation.
pub(crate) fn with_keys_of(
    backup: &Backup,
    cluster: &Cluster,
    live: &Live,
) -> Result<Live, Box<Finding>> {
    let (mut lent, shared) = (live.clone(), shared_paths(cluster));
    let rotations = Rotations::read(cluster, live)?;
    let is_ours = |held, content| {
        trust::same_identity(held, content) || rotation::is_retired(&rotations, content)
    };
    let Some(first) = cluster.masters().next() else { return Ok(lent) };
    let of_first = &mut lent.hosts.entry(first.name.clone()).or_default().files;
    for (path, content) in paths(cluster).filter_map(|path| backup.files.get_key_value(&path)) {
        match live.on_a_master(cluster, path) {
            None => drop(of_first.insert(path.clone(), content.clone())),
            Some(held) if shared.contains(path) && !is_ours(held, content) => {
                let finding = Finding::error(
                    "backup",
                    format!("the backup is of another cluster: its {path} is not the masters'"),
                );
                return Err(finding
                    .help("give this cluster's backup, or the inventory of the backup's cluster")
                    .into());
            }
            Some(_) => {}
        }
    }
    // One that a member made by itself has only the keys that its host had.
    let is_lost = |path: &&String| !lent.hosts.values().any(|it| it.files.contains_key(*path));
    if let Some(path) = shared.iter().filter(|it| is_vital(it)).find(is_lost) {
        let finding =
            Finding::error("backup", format!("neither the backup nor a master has {path}"));
        return Err(finding
            .help("give a backup that a master, or `install etcd backup`, made")
            .into());
    }
    if !shared.iter().any(|it| backup.files.contains_key(it))
        && backup.api != cluster.public_api_url()
    {
        return Err(Finding::error(
            "backup",
            format!("the backup is of another cluster, {}", backup.api),
        )
        .into());
    }
    let keys = desired::keys(cluster, Timestamp::UNIX_EPOCH);
    let reopened = rotation::reopen(cluster, &keys, live, (&backup.files, backup.made))?;
    Ok(reopened.map(|it| it.stored_in(cluster, &lent)).unwrap_or(lent))
}

/// etcd's programs, from the image in the member's static pod manifest, if it has one.
pub fn installed_tool(cluster: &Cluster, member: &Host, live: &Live) -> Tool {
    let mut tool = distros::etcd_tool(cluster, member);
    if let Some((image, running)) = tool.image.as_mut().zip(live.on(member).etcd.image.clone()) {
        image.reference = running.0;
    }
    tool
}
