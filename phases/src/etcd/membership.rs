//! The inventory's members beside those that etcd has.

use cluster::{Cluster, Finding, Host};
use resources::etcd::{DATA_DIR, Member};

use super::{History, peer_url, settings};
use crate::{Stored, plane, restore};

pub(super) const CHECK: &str = "etcd_members";

pub(super) fn listed<'a>(history: &History<'a>, host: &Host) -> Option<&'a Member> {
    history.members()?.iter().find(|member| member.is_at(&peer_url(host)))
}

/// The founders, and the joiners.
pub(super) fn split<'a>(cluster: &'a Cluster, stored: &Stored) -> (Vec<&'a Host>, Vec<&'a Host>) {
    let joiners = joiners(cluster, stored);
    let is_founder = |host: &&Host| joiners.iter().all(|it| it.name != host.name);
    (cluster.etcd_members().filter(is_founder).collect(), joiners)
}

/// The hosts that must be admitted by a cluster that runs, in their order. One that the cluster
/// expects already comes first, since it takes no other meanwhile.
pub(super) fn joiners<'a>(cluster: &'a Cluster, stored: &Stored) -> Vec<&'a Host> {
    let history = &History::of(cluster, stored);
    let (full, mut empty): (Vec<_>, Vec<_>) =
        cluster.etcd_members().partition(|host| history.is_held_by(host));
    // Otherwise it is a founder, whose first run was cut short.
    let is_late =
        |host| stored.is_live(cluster) || listed(history, host).is_some_and(Member::has_started);
    empty.retain(|host| !full.is_empty() && is_late(host));
    empty.sort_by_key(|host| listed(history, host).is_none());
    empty
}

pub(crate) fn conflicts(cluster: &Cluster, stored: &Stored) -> Vec<Finding> {
    let history = &History::of(cluster, stored);
    let of_hosts =
        cluster.etcd_members().filter_map(|host| of_host(cluster, stored, history, host));
    let mut findings = Vec::from_iter(of_hosts.chain(history.split()));
    if stored.is_live(cluster) && !cluster.etcd_members().any(|host| host.survey.has_etcd_data) {
        let finding =
            Finding::error(CHECK, "the masters are installed, and no host of [etcd] has data");
        findings.push(
            finding.help("put the members back in [etcd], or run `install etcd restore FILE`"),
        );
    }
    let is_wanted =
        |member: &&Member| cluster.etcd_members().any(|host| member.is_at(&peer_url(host)));
    if findings.is_empty() {
        findings.extend(
            history.members().into_iter().flatten().filter(|it| !is_wanted(it)).map(stranger),
        );
    }
    findings
}

fn stranger(member: &Member) -> Finding {
    let urls = member.peer_urls.join(",");
    let address = member.address().unwrap_or_default();
    let name = if member.name.is_empty() { address } else { &member.name };
    Finding::error(CHECK, format!("etcd has the member {name} at {urls}, which is not in [etcd]"))
        .help(format!("put it back, or run `install remove {name}`"))
}

fn of_host(cluster: &Cluster, stored: &Stored, history: &History, host: &Host) -> Option<Finding> {
    let held = stored.get(host, plane::of(cluster).layout().etcd_settings).map(settings::installed);
    let held = held.filter(|it| it.contains_key("initial-cluster")).unwrap_or_default();
    let other =
        |flag: &str, wanted: &str| held.get(flag).filter(|it| it.trim_end_matches('/') != wanted);
    let has_data = host.survey.has_etcd_data;
    let (message, help) = if stored.get(host, &restore::UNDER_WAY.path()).is_some() {
        ("is in the middle of a restore".to_owned(), "run `install etcd restore FILE` again")
    } else if let Some(folder) = other("data-dir", DATA_DIR) {
        (
            format!("has etcd's data in {folder}"),
            "install keeps it in /var/lib/etcd; move or mount it there",
        )
    } else if let Some(url) =
        other("initial-advertise-peer-urls", &peer_url(host)).filter(|_| has_data)
    {
        (
            format!("is an etcd member at {url}, and the inventory makes that {}", peer_url(host)),
            "restore its address; to change it, `install remove` the host and add it again",
        )
    } else if has_data && history.view.is_some() && listed(history, host).is_none() {
        (
            "has the data of a member that etcd does not list".to_owned(),
            "empty the host with `install remove`; it then joins as a new member",
        )
    } else {
        let founders = other("initial-cluster", &settings::listing(cluster.etcd_members()));
        let founders =
            founders.filter(|_| has_data && history.view.is_none() && !stored.is_live(cluster))?;
        (
            format!("is founding an etcd cluster of {founders}, which is not the inventory's"),
            "restore [etcd] as it was until the install has finished",
        )
    };
    Some(Finding::error(CHECK, message).help(help).on(&host.name))
}
