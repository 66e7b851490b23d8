//! Reading the keys and settings that the hosts hold, and what etcd's members say.

use std::{collections::HashMap, sync::Arc};

use cluster::{Cluster, Host};
use engine::{Outcome, Status, StepName};
use futures::future::{join_all, try_join_all};
use host::Connection;
use phases::{Admin, Heard, INITIALIZE, Stored};
use resources::{Health, Probe, Result};

use super::{Session, step};

pub const SECRETS: StepName = StepName::new(INITIALIZE, "secrets");
/// Enough for a panic's message and its stack.
const LOG_LINES: u32 = 100;

impl Session<'_> {
    pub async fn stored(&self, cluster: &Cluster) -> Result<Stored, Status> {
        let connections: HashMap<_, _> =
            self.connections.iter().map(|it| (it.name(), it)).collect();
        let read = async |(host, connection): (&Host, &Arc<Connection>)| {
            let (probe, paths) =
                (Probe::new(connection.clone(), None), phases::stored_paths(cluster, host));
            let entries = try_join_all(paths.iter().map(|path| probe.file(path))).await?;
            let files = paths
                .into_iter()
                .zip(entries)
                .filter(|(_, entry)| entry.exists)
                .map(|(path, entry)| (path, entry.content));
            Ok((host.name.clone(), files.collect()))
        };
        let hosts =
            cluster.hosts.iter().filter_map(|host| Some((host, *connections.get(&host.name)?)));
        let members = cluster.etcd_members().filter(|host| host.survey.has_etcd_data);
        let members = members.filter_map(|host| Some((host, self.probe(&host.name)?)));
        let hear = async |(host, probe): (&Host, Probe)| {
            Ok((host.name.clone(), hear(cluster, host, &probe).await?))
        };
        let (files, etcd) =
            tokio::try_join!(try_join_all(hosts.map(read)), try_join_all(members.map(hear)))
                .map_err(|error: resources::Error| Status::from(error))?;
        Ok(Stored { files: files.into_iter().collect(), etcd: etcd.into_iter().collect() })
    }

    /// Like [`Session::stored`], as a step of its own.
    pub async fn secrets(&self, cluster: &Cluster) -> Result<Stored, Outcome> {
        step(self.reporter, SECRETS, None, self.stored(cluster)).await
    }

    /// Of each member that is connected.
    pub async fn etcd_health<'c>(&self, cluster: &'c Cluster) -> Vec<(&'c Host, Health)> {
        let ask = async |host: &'c Host| {
            let healthy = phases::etcd_is_healthy(cluster, host);
            (host, Health::of(&healthy, self.probe(&host.name).as_ref()).await)
        };
        join_all(cluster.etcd_members().map(ask)).await
    }

    /// `None` before the install.
    pub async fn admin(&self, cluster: &Cluster) -> Result<Option<Admin>, Outcome> {
        Ok(Admin::stored(cluster, &self.secrets(cluster).await?))
    }
}

async fn hear(cluster: &Cluster, member: &Host, probe: &Probe) -> Result<Heard> {
    let client = phases::etcd_client(cluster, [member]);
    if let Some(view) = client.view(&phases::etcd_peer_url(member), probe).await? {
        return Ok(Heard::View(view));
    }
    Ok(Heard::from_log(&phases::etcd_process(cluster, member).last_lines(LOG_LINES, probe).await))
}
