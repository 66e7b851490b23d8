//! Which members bootstrap a new etcd cluster (founders), and which join a running one (joiners).

use cluster::{Cluster, Host};
use live::{History, Live};
use resources::etcd::Member;

/// Returns the founders and the joiners.
pub(super) fn split<'a>(cluster: &'a Cluster, live: &Live) -> (Vec<&'a Host>, Vec<&'a Host>) {
    let joiners = joiners(cluster, live);
    let is_founder = |host: &&Host| joiners.iter().all(|it| it.name != host.name);
    (cluster.etcd_members().filter(is_founder).collect(), joiners)
}

/// The hosts to add to a running etcd cluster, in order. One that is already in the member list
/// comes first, since etcd accepts no other until that one has started.
pub fn joiners<'a>(cluster: &'a Cluster, live: &Live) -> Vec<&'a Host> {
    let history = &History::of(cluster, live);
    let (full, mut empty): (Vec<_>, Vec<_>) =
        cluster.etcd_members().partition(|host| history.is_held_by(host));
    // An empty host is a joiner only if the cluster has run. Otherwise its bootstrap was cut short.
    let is_late =
        |host| live.has_api(cluster) || history.listed(host).is_some_and(Member::has_started);
    empty.retain(|host| !full.is_empty() && is_late(host));
    empty.sort_by_key(|host| history.listed(host).is_none());
    empty
}
