//! Runs one etcd member on each `[etcd]` host, with TLS between peers and to clients.

use cluster::{Cluster, Host};
use engine::{Step, StepName};
use resources::{Result, system::Holds};

use crate::{Install, Phase, nodes, plane, prerequisites, trust::pair_paths};

pub(crate) const PHASE: Phase =
    Phase { name: "etcd", about: "The etcd members, until they have a quorum", steps };

pub(crate) const KUBELET: StepName = StepName::new(PHASE.name, "kubelet");
const MEMBER: StepName = StepName::new(PHASE.name, "member");
pub(crate) const QUORUM: StepName = StepName::new(PHASE.name, "quorum");

pub(crate) const CLIENT_PORT: u16 = 2379;
pub(crate) const PEER_PORT: u16 = 2380;
pub(crate) const DATA_DIR: &str = "/var/lib/etcd";

fn steps(install: &Install) -> Result<Vec<Step>> {
    let Install { cluster, plane, .. } = install;
    let mut steps = Vec::new();
    for host in cluster.etcd_members() {
        let mut member = Step::on(&host.name, MEMBER).needs(prerequisites::FIREWALL);
        if plane.layout().static_pods && !plane.etcd_is_packaged(host) {
            steps.push(nodes::kubelet(install, host)?);
            member = member.needs(KUBELET);
        } else if !plane.etcd_is_packaged(host) {
            member = member.needs(prerequisites::IMAGES);
        }
        steps.push(plane.etcd_member(install, host, &settings(install, host), member)?);
        steps.push(Step::on(&host.name, QUORUM).needs_all(MEMBER).until(healthy(cluster, host)));
    }
    Ok(steps)
}

fn settings(install: &Install, host: &Host) -> Vec<(&'static str, String)> {
    let layout = install.plane.layout();
    let ([server_certificate, server_key], [peer_certificate, peer_key]) =
        (pair_paths(layout.etcd_server), pair_paths(layout.etcd_peer));
    vec![
        ("name", host.node_name.clone()),
        ("data-dir", DATA_DIR.into()),
        ("listen-client-urls", client_url(host)),
        ("advertise-client-urls", client_url(host)),
        ("listen-peer-urls", peer_url(host)),
        ("initial-advertise-peer-urls", peer_url(host)),
        ("initial-cluster", members(install.cluster)),
        ("initial-cluster-state", "new".into()),
        ("heartbeat-interval", "500".into()),
        ("election-timeout", "2500".into()),
        ("quota-backend-bytes", (4_u64 << 30).to_string()),
        ("trusted-ca-file", layout.etcd_ca.into()),
        ("client-cert-auth", "true".into()),
        ("cert-file", server_certificate),
        ("key-file", server_key),
        ("peer-trusted-ca-file", layout.etcd_ca.into()),
        ("peer-client-cert-auth", "true".into()),
        ("peer-cert-file", peer_certificate),
        ("peer-key-file", peer_key),
    ]
}

/// The key files that a member reads when it starts.
pub(crate) fn key_files(layout: &plane::Layout) -> Vec<String> {
    [layout.etcd_ca.to_owned()]
        .into_iter()
        .chain([layout.etcd_server, layout.etcd_peer].into_iter().flat_map(pair_paths))
        .collect()
}

/// A member answers this only while the cluster has a quorum.
pub(crate) fn healthy(cluster: &Cluster, host: &Host) -> Holds {
    let (plane, url) = (plane::of(cluster), format!("{}/health", client_url(host)));
    let (layout, [certificate, key]) = (plane.layout(), pair_paths(plane.layout().etcd_peer));
    let answers = Holds::answers(
        "etcd to be healthy",
        &url,
        &["--cacert", layout.etcd_ca, "--cert", &certificate, "--key", &key],
        r#""health": ?"true""#,
    );
    nodes::behind_kubelet(cluster, host, answers.served_by(plane.etcd_process(cluster, host)))
}

/// Sorted, so that reordering the inventory restarts nothing.
pub(crate) fn client_urls(cluster: &Cluster) -> Vec<String> {
    let mut urls: Vec<_> = cluster.etcd_members().map(client_url).collect();
    urls.sort();
    urls
}

pub(crate) fn members(cluster: &Cluster) -> String {
    let mut members: Vec<_> = cluster
        .etcd_members()
        .map(|host| format!("{}={}", host.node_name, peer_url(host)))
        .collect();
    members.sort();
    members.join(",")
}

/// What [`members`] was when `settings` were written, as an environment file or as flags.
/// The file that comes with the etcd package names none.
pub(crate) fn installed_members(settings: &str) -> Option<&str> {
    let set = |line| {
        ["ETCD_INITIAL_CLUSTER=", "- --initial-cluster="]
            .iter()
            .find_map(|name| str::trim_start(line).strip_prefix(name))
    };
    settings.lines().find_map(set).map(|members| members.trim_matches('"'))
}

fn client_url(host: &Host) -> String {
    format!("https://{}:{CLIENT_PORT}", host.etcd_ip)
}

fn peer_url(host: &Host) -> String {
    format!("https://{}:{PEER_PORT}", host.etcd_ip)
}
