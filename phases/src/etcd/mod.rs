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
    let Install { cluster, plane, stored, .. } = install;
    let joiners = membership::joiners(cluster, stored);
    let is_joiner = |host: &Host| joiners.iter().any(|it| it.name == host.name);
    let founders: Vec<_> = cluster.etcd_members().filter(|host| !is_joiner(host)).collect();
    let (mut steps, mut members) = (Vec::new(), founders.clone());
    for &host in founders.iter().chain(&joiners) {
        let mut member = Step::on(&host.name, MEMBER).needs(prerequisites::FIREWALL);
        if plane.layout().static_pods && !plane.etcd_is_packaged(host) {
            steps.push(nodes::kubelet(install, host)?);
            member = member.needs(KUBELET);
        } else if !plane.etcd_is_packaged(host) {
            member = member.needs(prerequisites::IMAGES);
        }
        if host.survey.has_etcd_data {
            // Its peers' health is asked with their certificates, which may be new.
            member = founders
                .iter()
                .fold(member, |it, peer| it.needs_on(&peer.name, certificates::ISSUE));
        }
        let (client, joins) = (client(cluster, founders.iter().copied()), is_joiner(host));
        if joins {
            // One at a time, each once those before it serve.
            member = members.iter().fold(member, |it, peer| it.needs_on(&peer.name, MEMBER));
            members.push(host);
            let peer_urls = members.iter().copied().map(peer_url).collect();
            member = member.with(Admitted {
                client: client.clone(),
                peer_url: peer_url(host),
                peer_urls,
            });
        }
        member = plane.etcd_member(
            install,
            host,
            &settings::of(install, host, &members, joins),
            member,
        )?;
        if joins || membership::listed(stored, host).is_some_and(|it| it.is_learner) {
            member = member
                .with(Voter { client, peer_url: peer_url(host) })
                .until(healthy(cluster, host));
        }
        steps.push(member);
        steps.push(Step::on(&host.name, QUORUM).needs_all(MEMBER).until(healthy(cluster, host)));
    }
    Ok(steps)
}

/// For use on any member's host.
pub fn client<'a>(cluster: &Cluster, servers: impl IntoIterator<Item = &'a Host>) -> Client {
    let layout = plane::of(cluster).layout();
    let [certificate, key] = pair_paths(layout.etcd_peer);
    let servers = servers.into_iter().map(|host| (peer_url(host), client_url(host))).collect();
    Client { authority: layout.etcd_ca.into(), certificate, key, servers }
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
    nodes::behind_kubelet(cluster, host, answers.served_by(plane.etcd_process(cluster, host)))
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
