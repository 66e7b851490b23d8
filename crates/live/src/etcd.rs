//! One host's etcd member, and how to ask it.

use std::collections::BTreeMap;

use cluster::{Cluster, Host, pair_paths};
use resources::{
    Health, Probe, Result,
    etcd::{Client, View},
    system::{Process, ShellCondition, environment},
    yaml,
};
use serde_json::Value;

use crate::{Image, kubeadm::Pod};

/// Enough for a panic's message and its stack.
const LOG_LINES: u32 = 100;

#[derive(Clone, Default)]
pub struct Member {
    /// Its flags, without their dashes. Empty until it has been made a member.
    pub settings: BTreeMap<String, String>,
    /// Its image, if it runs in a static pod.
    pub image: Option<Image>,
    /// `None` if it has no data.
    pub report: Option<Report>,
    /// `None` unless the command asked for the members' health.
    pub health: Option<Health>,
}

/// What a member with data says of itself.
#[derive(Clone, Debug)]
pub enum Report {
    View(View),
    /// It does not answer, and its log says that it lacks entries which it once acknowledged.
    LostItsLog,
    Nothing,
}

impl Report {
    /// Diagnoses a member that does not answer from the last lines of its log.
    pub fn from_log(lines: &str) -> Self {
        // etcd's raft library panics with this message.
        let is_lost = lines.contains("Was the raft log corrupted, truncated, or lost?");
        if is_lost { Self::LostItsLog } else { Self::Nothing }
    }
}

/// Reads a member's flags from an environment file or a pod manifest. The result is empty without
/// `initial-cluster`, as in the default file of the etcd package.
pub(crate) fn settings(content: &[u8]) -> BTreeMap<String, String> {
    let flag = |name: String| Some(name.strip_prefix("ETCD_")?.to_lowercase().replace('_', "-"));
    let all = match environment(content) {
        Some(variables) => {
            variables.into_iter().filter_map(|(name, value)| Some((flag(name)?, value))).collect()
        }
        None => flags(&yaml::read(content).unwrap_or_default()),
    };
    if all.contains_key("initial-cluster") { all } else { BTreeMap::new() }
}

/// The last value of each flag of a static pod's.
pub(crate) fn flags(manifest: &Value) -> BTreeMap<String, String> {
    let all = Pod(&manifest["spec"]).flags().into_iter();
    all.filter_map(|(flag, mut values)| Some((flag, values.pop()?))).collect()
}

/// The value of `initial-cluster`. Sorted, so that reordering the inventory changes nothing.
pub fn listing<'a>(members: impl Iterator<Item = &'a Host>) -> String {
    let mut members: Vec<_> =
        members.map(|host| format!("{}={}", host.node_name, host.peer_url())).collect();
    members.sort();
    members.join(",")
}

/// The client uses the peer certificate, so it works on any member's host.
pub fn client<'a>(cluster: &Cluster, servers: impl IntoIterator<Item = &'a Host>) -> Client {
    let layout = cluster.layout();
    let [certificate, key] = pair_paths(layout.etcd_peer);
    let servers = servers.into_iter().map(|host| (host.peer_url(), host.client_url())).collect();
    Client { authority: layout.etcd_ca.into(), certificate, key, servers }
}

/// A member answers this only while the cluster has a quorum.
pub fn healthy(cluster: &Cluster, host: &Host, process: Process) -> ShellCondition {
    let Client { authority, certificate, key, .. } = client(cluster, []);
    let (url, tls) = (
        host.client_url() + "/health",
        ["--cacert", &authority, "--cert", &certificate, "--key", &key],
    );
    ShellCondition::answers("etcd to be healthy", &url, &tls, r#""health": ?"true""#)
        .served_by(process)
}

pub(crate) async fn report(
    cluster: &Cluster,
    host: &Host,
    process: &Process,
    probe: &Probe,
) -> Result<Report> {
    Ok(match client(cluster, [host]).view(&host.peer_url(), probe).await? {
        Some(view) => Report::View(view),
        None => Report::from_log(&process.last_lines(LOG_LINES, probe).await),
    })
}
