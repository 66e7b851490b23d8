//! What a backup holds beside etcd's snapshot, and who takes that.

use std::collections::BTreeMap;

use cluster::{Cluster, Finding, Host};
use resources::{etcd::Tool, system::Image};

use crate::{Stored, adoption, plane, stored::user_files, trust, versions};

/// By their paths on a master.
pub type Files = BTreeMap<String, Vec<u8>>;

fn paths(cluster: &Cluster) -> impl Iterator<Item = String> {
    trust::shared_paths(cluster)
        .into_iter()
        .chain(user_files(cluster))
        .chain([adoption::RECORD.path()])
}

/// The CAs and secrets, without which the snapshot is of no use.
pub fn files(cluster: &Cluster, stored: &Stored) -> Result<Files, Box<Finding>> {
    let read = |path: String| {
        let content = cluster.hosts.iter().find_map(|host| stored.get(host, &path))?;
        Some((path, content.to_vec()))
    };
    let files: Files = paths(cluster).filter_map(read).collect();
    // The catalog may have been turned on since the last apply.
    let is_missing =
        |path: &String| !files.contains_key(path) && !path.starts_with(trust::CATALOG_KEYS);
    match trust::shared_paths(cluster).into_iter().find(is_missing) {
        Some(path) => Err(Finding::error(
            "backup",
            format!("no host that answers has {path}, without which a backup is of no use"),
        )
        .into()),
        None => Ok(files),
    }
}

/// Takes the backup's files for the masters' own where they have none. The CAs and secrets that
/// they have must be the backup's.
pub(crate) fn lend(
    cluster: &Cluster,
    files: &Files,
    stored: &mut Stored,
) -> Result<(), Box<Finding>> {
    let (Some(first), shared) = (cluster.masters().next(), trust::shared_paths(cluster)) else {
        return Ok(());
    };
    for (path, content) in paths(cluster).filter_map(|path| files.get_key_value(&path)) {
        match stored.on_a_master(cluster, path) {
            None => drop(
                stored
                    .files
                    .entry(first.name.clone())
                    .or_default()
                    .insert(path.clone(), content.clone()),
            ),
            Some(held) if shared.contains(path) && !trust::is_edition(held, content) => {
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
    Ok(())
}

/// With the image that the member runs, where its files tell.
pub fn installed_tool(cluster: &Cluster, member: &Host, stored: &Stored) -> Tool {
    let mut tool = tool(cluster, member);
    if let Some((image, running)) =
        tool.image.as_mut().zip(versions::etcd_image(cluster, member, stored))
    {
        image.reference = running;
    }
    tool
}

pub(crate) fn tool(cluster: &Cluster, member: &Host) -> Tool {
    let plane = plane::of(cluster);
    let runtime = plane.runtime(member).filter(|_| !plane.etcd_is_packaged(member));
    let reference = cluster.config.software.etcd_image.clone();
    Tool {
        image: runtime.map(|runtime| Image { runtime, reference, logins: None }),
        keys: plane.layout().etcd_ca.trim_end_matches("/ca.crt").to_owned(),
    }
}
