//! Runs one etcd member on each `[etcd]` host, with TLS between peers and to clients.

mod history;
mod membership;
mod rejoin;
mod settings;
#[cfg(test)]
mod tests;

use cluster::{Cluster, Host};
use engine::{Step, StepName};
pub use history::{Heard, History};
pub(crate) use membership::conflicts;
use resources::{
    Result,
    etcd::{Admitted, Client, OneCluster, Voter},
    system::{Holds, Process},
};
pub(crate) use settings::{installed as installed_settings, listing};

use self::settings::Start;
use crate::{Install, Phase, certificates, nodes, plane, prerequisites, trust::pair_paths};

pub(crate) const PHASE: Phase =
    Phase { name: "etcd", about: "The etcd members, until they have a quorum", steps };

pub(crate) const KUBELET: StepName = StepName::new(PHASE.name, "kubelet");
const MEMBER: StepName = StepName::new(PHASE.name, "member");
const FIRST_QUORUM: StepName = StepName::new(PHASE.name, "first quorum");
const FOUNDED: StepName = StepName::new(PHASE.name, "founded");
pub(crate) const QUORUM: StepName = StepName::new(PHASE.name, "quorum");

pub(crate) const CLIENT_PORT: u16 = 2379;
pub(crate) const PEER_PORT: u16 = 2380;

fn steps(install: &Install) -> Result<Vec<Step>> {
    let (cluster, history) = (install.cluster, install.history());
    let (founders, joiners) = membership::split(cluster, &install.stored);
    let (all, mut steps) = ([&founders[..], &joiners].concat(), Vec::new());
    if !history.strays.is_empty() {
        steps.extend(rejoin::forget_starts(cluster));
    }
    // A member that did not answer when the run began has not been compared with the others.
    let is_silent = |heard: &Heard| matches!(heard, Heard::Nothing);
    let compares = all.len() > 1 && install.stored.etcd.values().any(is_silent);
    let is_founding = founders.iter().any(|it| !it.survey.has_etcd_data);
    for (index, &host) in all.iter().enumerate() {
        if runner(install, host) == KUBELET {
            steps.push(nodes::kubelet(install, host)?);
        }
        let joins_after = (index >= founders.len()).then(|| &all[..index]);
        let mut member = member(install, host, &founders, joins_after)?;
        let has_lost_data = history
            .members()
            .into_iter()
            .flatten()
            .any(|it| joins_after.is_some() && it.is_at(&peer_url(host)) && it.has_started());
        if history.is_stray(host) || (has_lost_data && host.survey.has_cluster) {
            steps.push(rejoin::set_aside(install, host).needs(runner(install, host)));
            member = member.needs(rejoin::SET_ASIDE);
        }
        steps.push(member);
        if joins_after.is_none() && !host.survey.has_etcd_data {
            steps.extend(founded(install, host, &founders)?);
        }
        let mut quorum =
            Step::on(&host.name, QUORUM).needs_all(MEMBER).until(healthy(cluster, host));
        if is_founding {
            quorum = quorum.needs_all(FOUNDED);
        }
        if compares {
            quorum = quorum.until(OneCluster(client(cluster, cluster.etcd_members())));
        }
        steps.push(quorum);
    }
    Ok(steps)
}

/// Once the cluster is there, its founders lose the leave to make one.
fn founded(install: &Install, host: &Host, founders: &[&Host]) -> Result<[Step; 2]> {
    let settings = settings::of(install, host, founders, Start::Joins);
    let founded = install.plane.etcd_founded(install, host, &settings)?;
    Ok([
        Step::on(&host.name, FIRST_QUORUM).needs_all(MEMBER).until(healthy(install.cluster, host)),
        Step::on(&host.name, FOUNDED).needs_all(FIRST_QUORUM).with(founded),
    ])
}

/// Where this host's kubelet reaches the API, if that has no quorum while the member restarts.
pub(crate) fn dependent_api(install: &Install, host: &Host) -> Option<(String, u16)> {
    let Install { cluster, stored, .. } = install;
    let voters = cluster.etcd_members().filter(|it| it.survey.has_etcd_data).count();
    let is_needed = voters < 3 && host.survey.has_etcd_data && stored.is_live(cluster);
    (is_needed && host.roles.node)
        .then(|| (plane::kubelet_address(cluster, host), cluster.config.api.port))
}

pub fn process(cluster: &Cluster, host: &Host) -> Process {
    plane::of(cluster).etcd_process(host)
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
    let (Install { cluster, plane, .. }, history) = (install, install.history());
    let (client, joins) = (client(cluster, founders.iter().copied()), joins_after.is_some());
    let members = joins_after.map_or(founders.to_vec(), |earlier| [earlier, &[host]].concat());
    // Its peers' health is asked with their certificates, which may be new.
    let peers = founders.iter().filter(|_| history.is_held_by(host)).map(|it| &it.name);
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
    let start = if joins || host.survey.has_etcd_data { Start::Joins } else { Start::Founds };
    let settings = settings::of(install, host, &members, start);
    let step = plane.etcd_member(install, host, &settings, step)?;
    let is_learner = joins || membership::listed(&history, host).is_some_and(|it| it.is_learner);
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

pub fn peer_url(host: &Host) -> String {
    format!("https://{}:{PEER_PORT}", host.etcd_ip)
}
