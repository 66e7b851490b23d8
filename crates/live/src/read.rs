//! Reading [`Live`] from the hosts, all at once.

use cluster::{Cluster, Host};
use futures::future::{OptionFuture, try_join_all};
use resources::{Health, Probe, Result, system::Process};

use crate::{
    Files, Installed, Live, etcd,
    kubeadm::{ENCRYPTION, Encryption, Found},
};

/// One host, and what to ask of it.
pub struct Source<'a> {
    pub host: &'a Host,
    pub probe: Probe,
    /// Files to read in addition to [`Installed::paths`].
    pub paths: Vec<String>,
    /// The unit or pod that runs its etcd member.
    pub etcd: Process,
    /// Whether to ask for etcd's health, which is slow when there is no quorum.
    pub with_health: bool,
}

pub async fn read(cluster: &Cluster, sources: impl Iterator<Item = Source<'_>>) -> Result<Live> {
    let one = async |Source { host, probe, mut paths, etcd: process, with_health }| {
        paths.extend(Installed::paths(cluster, host));
        paths.sort();
        paths.dedup();
        let has_data = host.roles.etcd && host.survey.has_etcd_data;
        let health =
            async || Health::of(&etcd::healthy(cluster, host, process.clone()), Some(&probe)).await;
        let (files, report, health) = tokio::join!(
            files(paths, &probe),
            OptionFuture::from(has_data.then(|| etcd::report(cluster, host, &process, &probe))),
            OptionFuture::from((host.roles.etcd && with_health).then(health)),
        );
        let mut installed = Installed::new(cluster, host, files?);
        inherit_encryption(&mut installed, &probe).await?;
        (installed.etcd.report, installed.etcd.health) = (report.transpose()?, health);
        Ok::<_, resources::Error>((host.name.clone(), installed))
    };
    Ok(Live {
        hosts: try_join_all(sources.map(one)).await?.into_iter().collect(),
        ..Live::default()
    })
}

/// Until a master of kubeadm's reads our file of encryption keys, it counts as having its own
/// there. Keys may have been rotated since that, so the record is no stand-in for a lost file.
async fn inherit_encryption(installed: &mut Installed, probe: &Probe) -> Result<()> {
    let found = installed.found.as_ref().filter(|_| installed.has_kubeadms_api());
    let content = match found.and_then(Found::encryption) {
        Some(Encryption::None(text)) => Some(text.into_bytes()),
        Some(Encryption::In(path)) => files(vec![path], probe).await?.into_values().next(),
        None => None,
    };
    installed.files.extend(content.map(|it| (ENCRYPTION.to_owned(), it)));
    Ok(())
}

/// Reads the files at `paths`, leaving out those that do not exist.
pub(crate) async fn files(paths: Vec<String>, probe: &Probe) -> Result<Files> {
    let entries = try_join_all(paths.iter().map(|path| probe.file(path))).await?;
    let found = paths.into_iter().zip(entries).filter(|(_, entry)| entry.exists);
    Ok(found.map(|(path, entry)| (path, entry.content)).collect())
}
