//! Runs one etcd member on each `[etcd]` host, with TLS between peers and to clients.

mod membership;
mod settings;
#[cfg(test)]
mod tests;

use cluster::{Cluster, Host};
use engine::{Step, StepName};
pub(crate) use membership::conflicts;
use resources::{
    Result,
    etcd::{Admitted, Client, Voter},
    system::Holds,
};
pub(crate) use settings::{installed as installed_settings, listing};

use crate::{Install, Phase, certificates, nodes, plane, prerequisites, trust::pair_paths};

pub(crate) const PHASE: Phase =
    Phase { name: "etcd", about: "The etcd members, until they have a quorum", steps };

pub(crate) const KUBELET: StepName = StepName::new(PHASE.name, "kubelet");
const MEMBER: StepName = StepName::new(PHASE.name, "member");
pub(crate) const QUORUM: StepName = StepName::new(PHASE.name, "quorum");

pub(crate) const CLIENT_PORT: u16 = 2379;
pub(crate) const PEER_PORT: u16 = 2380;

fn steps(install: &Install) -> Result<Vec<Step>> {
    let cluster = install.cluster;
    let (founders, joiners) = membership::split(cluster, &install.stored);
    let (all, mut steps) = ([&founders[..], &joiners].concat(), Vec::new());
    for (index, &host) in all.iter().enumerate() {
        if runner(install, host) == KUBELET {
            steps.push(nodes::kubelet(install, host)?);
        }
        let joins_after = (index >= founders.len()).then(|| &all[..index]);
        steps.push(member(install, host, &founders, joins_after)?);
        steps.push(Step::on(&host.name, QUORUM).needs_all(MEMBER).until(healthy(cluster, host)));
    }
    Ok(steps)
}

/// The step that brings what the member runs in.
fn runner(Install { plane, .. }: &Install, host: &Host) -> StepName {
    match (plane.etcd_is_packaged(host), plane.layout().static_pods) {
        (true, _) => prerequisites::PACKAGES,
        (false, true) => KUBELET,
        (false, false) => prerequisites::IMAGES,
    }
}

/// Members join a running cluster one at a time, each once those before it serve.
fn member(
    install: &Install,
    host: &Host,
    founders: &[&Host],
    joins_after: Option<&[&Host]>,
) -> Result<Step> {
    let Install { cluster, plane, stored, .. } = install;
    let (client, joins) = (client(cluster, founders.iter().copied()), joins_after.is_some());
    let members = joins_after.map_or(founders.to_vec(), |earlier| [earlier, &[host]].concat());
    // Its peers' health is asked with their certificates, which may be new.
    let peers = founders.iter().filter(|_| host.survey.has_etcd_data).map(|it| &it.name);
    let step = Step::on(&host.name, MEMBER)
        .needs(prerequisites::FIREWALL)
        .needs(runner(install, host))
        .needs_on(peers, certificates::ISSUE)
        .needs_on(joins_after.into_iter().flatten().map(|it| &it.name), MEMBER)
        .with_all(joins.then(|| Admitted {
            client: client.clone(),
            peer_url: peer_url(host),
            peer_urls: members.iter().copied().map(peer_url).collect(),
        }));
    let settings = settings::of(install, host, &members, joins);
    let step = plane.etcd_member(install, host, &settings, step)?;
    let is_learner = joins || membership::listed(stored, host).is_some_and(|it| it.is_learner);
    Ok(match is_learner {
        true => step.with(Voter { client, peer_url: peer_url(host) }).until(healthy(cluster, host)),
        false => step,
    })
}

/// For use on any member's host.
pub fn client<'a>(cluster: &Cluster, servers: impl IntoIterator<Item = &'a Host>) -> Client {
    let layout = plane::of(cluster).layout();
    let [certificate, key] = pair_paths(layout.etcd_peer);
    let servers = servers.into_iter().map(|host| (peer_url(host), client_url(host))).collect();
    Client { authority: layout.etcd_ca.into(), certificate, key, servers }
}

/// Who owns a member's keys and data.
pub(crate) fn user(is_packaged: bool) -> &'static str {
    if is_packaged { "etcd" } else { "root" }
}

/// The key files that a member reads when it starts.
pub(crate) fn key_files(layout: &plane::Layout) -> Vec<String> {
    [layout.etcd_ca.to_owned()]
        .into_iter()
        .chain([layout.etcd_server, layout.etcd_peer].into_iter().flat_map(pair_paths))
        .collect()
}

/// A member answers this only while the cluster has a quorum.
pub fn healthy(cluster: &Cluster, host: &Host) -> Holds {
    let (plane, url) = (plane::of(cluster), format!("{}/health", client_url(host)));
    let (layout, [certificate, key]) = (plane.layout(), pair_paths(plane.layout().etcd_peer));
    let answers = Holds::answers(
        "etcd to be healthy",
        &url,
        &["--cacert", layout.etcd_ca, "--cert", &certificate, "--key", &key],
        r#""health": ?"true""#,
    );
    nodes::behind_kubelet(cluster, host, answers.served_by(plane.etcd_process(host)))
}

/// Sorted, so that reordering the inventory restarts nothing.
pub(crate) fn client_urls(cluster: &Cluster) -> Vec<String> {
    let mut urls: Vec<_> = cluster.etcd_members().map(client_url).collect();
    urls.sort();
    urls
}

fn client_url(host: &Host) -> String {
    format!("https://{}:{CLIENT_PORT}", host.etcd_ip)
}

pub(crate) fn peer_url(host: &Host) -> String {
    format!("https://{}:{PEER_PORT}", host.etcd_ip)
}
