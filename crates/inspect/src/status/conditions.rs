//! What a healthy cluster shows as a whole, beside each host's own health.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use cluster::{Cluster, Host, PemFile, Purpose};
use jiff::{SignedDuration, Timestamp};
use live::{History, Live};
use pki::Certificate;
use resources::{
    Condition, Error, Health,
    api::{ApiCondition, items, none_of, pressures, text},
    etcd::OneHistory,
};
use serde_json::Value;

const NODES: &str = "/api/v1/nodes";
/// A CSR that is still unanswered after this long counts as stuck.
const STUCK: SignedDuration = SignedDuration::from_mins(5);
/// A certificate's `notBefore` is up to this long before it was signed.
const BACKDATING: SignedDuration = SignedDuration::from_mins(6);

/// This condition can be checked from any etcd member's host.
pub fn etcd_agrees(cluster: &Cluster) -> impl Condition + use<> {
    OneHistory(live::etcd::client(cluster, cluster.etcd_members()))
}

/// Whether etcd's members are the inventory's.
pub fn etcd_members(cluster: &Cluster, history: &History) -> Health {
    let Some(members) = history.members() else {
        return Health::Unknown(Error::verdict("etcd does not say which members it has"));
    };
    let wanted = cluster.config.hosts.iter().filter(|it| it.roles.etcd).count();
    let votes = |host: &Host| members.iter().any(|it| it.is_at(&host.peer_url()) && !it.is_learner);
    match cluster.etcd_members().find(|host| !votes(host)) {
        Some(host) => Health::Down(format!("{} is no voting member", host.name)),
        None if members.len() == wanted => Health::Up,
        None => {
            let names = Vec::from_iter(members.iter().map(|it| &*it.name)).join(", ");
            Health::Down(format!("etcd has {names}, and [etcd] has {wanted} hosts"))
        }
    }
}

/// Whether exactly one host holds the API's virtual address, if it has one.
pub fn virtual_address(cluster: &Cluster) -> Option<Health> {
    let address = cluster.config.api.virtual_address?;
    let holders =
        cluster.hosts.iter().filter(|it| it.survey.facts.virtual_address == Some(address));
    Some(match Vec::from_iter(holders.map(|it| it.name.as_str()))[..] {
        [_] => Health::Up,
        [] => Health::Down(format!("no host that answers has {address}")),
        ref all => Health::Down(format!(
            "{} all have {address}; a firewall between them probably drops VRRP, IP protocol 112",
            all.join(", ")
        )),
    })
}

/// Conditions on the Nodes and their CSRs, which are checked through the API.
pub fn of_nodes(cluster: &Cluster, live: &Live, now: Timestamp) -> Vec<Arc<dyn Condition>> {
    let layout = cluster.layout();
    let is_wanted =
        |host: &&Host| host.config.node.as_ref().is_some_and(|it| it.schedulable != Some(false));
    let wanted =
        BTreeSet::from_iter(cluster.nodes().filter(is_wanted).map(|it| it.node_name.clone()));
    let schedulable = ApiCondition::new("the nodes to be schedulable", NODES, move |nodes| {
        let cordoned = items(nodes).iter().filter(|it| it["spec"]["unschedulable"] == true);
        none_of(cordoned.map(name).filter(|it| wanted.contains(*it)), "cordoned")
    });
    let relieved = ApiCondition::new("no node to be under pressure", NODES, |nodes| {
        let of = |node| pressures(node).map(move |it| format!("{} has {it}", name(node)));
        let all = Vec::from_iter(items(nodes).iter().flat_map(of));
        none_of(all.iter().map(String::as_str), "refusing pods")
    });
    let issued = issued(cluster, live);
    let path = distros::of(cluster).traits().signing_requests;
    let requests = ApiCondition::new("no signing request to be stuck", path, move |list| {
        let stuck = items(list).iter().filter(|it| is_stuck(it, &issued, now));
        none_of(stuck.map(name), "without a certificate")
    });
    let mut all: Vec<Arc<dyn Condition>> = vec![
        Arc::new(schedulable),
        Arc::new(relieved),
        Arc::new(phases::nodes::no_other_node(cluster)),
    ];
    if layout.static_pods {
        all.push(Arc::new(requests));
    }
    all
}

fn name(object: &Value) -> &str {
    text(object, "/metadata/name")
}

/// The `notBefore` of each kubelet certificate, by the kubelet's user name and the key usage.
type Issued = HashMap<(String, &'static str), Timestamp>;

fn issued(cluster: &Cluster, live: &Live) -> Issued {
    let layout = cluster.layout();
    let of = |host: &Host, (purpose, usage)| {
        let pem = live.file(host, &layout.kubelet_pem(purpose, PemFile::Current))?;
        let begins = Certificate::parse(pem).ok()?.not_before();
        Some(((format!("system:node:{}", host.node_name), usage), begins))
    };
    let usages = [(Purpose::Client, "client auth"), (Purpose::Server, "server auth")];
    cluster.nodes().flat_map(|host| usages.map(|usage| of(host, usage))).flatten().collect()
}

/// A restarted kubelet makes a new CSR and leaves the old one pending, which is not stuck.
fn is_stuck(request: &Value, issued: &Issued, now: Timestamp) -> bool {
    let Ok(made) = text(request, "/metadata/creationTimestamp").parse::<Timestamp>() else {
        return false;
    };
    let is_superseded = |usage: &'static str| {
        let begins = issued.get(&(text(request, "/spec/username").to_owned(), usage));
        items(&request["spec"]["usages"]).contains(&usage.into())
            && begins.is_some_and(|it| made.duration_since(*it) < BACKDATING)
    };
    let is_denied = items(&request["status"]["conditions"]).iter().any(|it| it["type"] == "Denied");
    let is_answered = is_denied || request["status"]["certificate"].is_string();
    !is_answered
        && now.duration_since(made) > STUCK
        && !["client auth", "server auth"].into_iter().any(is_superseded)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_request_is_stuck_when_it_has_no_answer_after_five_minutes() {
        let now = "2026-01-01T12:00:00Z".parse().unwrap();
        for (time, status, stuck) in [
            ("11:56", json!({}), false),
            ("11:54", json!({}), true),
            ("11:54", json!({ "conditions": [{ "type": "Approved" }] }), true),
            ("11:54", json!({ "conditions": [{ "type": "Approved" }], "certificate": "a" }), false),
            ("11:54", json!({ "conditions": [{ "type": "Denied" }] }), false),
        ] {
            let metadata = json!({ "creationTimestamp": format!("2026-01-01T{time}:00Z") });
            let request = json!({ "metadata": metadata, "status": status });
            assert_eq!(is_stuck(&request, &Issued::new(), now), stuck, "{request}");
        }
    }

    #[test]
    fn a_request_is_not_stuck_once_its_kubelet_has_a_newer_certificate() {
        let at = |time: &str| format!("2026-01-01T{time}:00Z");
        let request = json!({
            "metadata": { "creationTimestamp": at("11:00") },
            "spec": { "username": "system:node:n", "usages": ["server auth"] },
        });
        for (usage, begins, stuck) in [
            ("server auth", "10:58", false),
            ("server auth", "10:00", true),
            ("client auth", "11:30", true),
        ] {
            let issued = [(("system:node:n".into(), usage), at(begins).parse().unwrap())].into();
            assert_eq!(is_stuck(&request, &issued, at("12:00").parse().unwrap()), stuck);
        }
    }
}
