//! What a healthy cluster shows as a whole, beside each host's own health.

use std::{collections::BTreeSet, sync::Arc};

use cluster::{Cluster, Host};
use jiff::{SignedDuration, Timestamp};
use resources::{
    Artifact, Condition, Error, Health, Result,
    api::{Found, Kind, Object, Rollout, items, text},
    etcd::OneHistory,
};
use serde_json::Value;

use crate::{History, Install, etcd, nodes, plane};

const NODES: &str = "/api/v1/nodes";
/// A signing request that is older has been passed over by whatever approves or signs it.
const STUCK: SignedDuration = SignedDuration::from_mins(5);

/// To be asked on any member's host.
pub fn etcd_agrees(cluster: &Cluster) -> impl Condition + use<> {
    OneHistory(etcd::client(cluster, cluster.etcd_members()))
}

/// Whether etcd's members are the inventory's.
pub fn etcd_members(cluster: &Cluster, history: &History) -> Health {
    let Some(members) = history.members() else {
        return Health::Unknown(Error::verdict("etcd does not say which members it has"));
    };
    let wanted = cluster.config.hosts.iter().filter(|it| it.roles.etcd).count();
    let votes =
        |host: &Host| members.iter().any(|it| it.is_at(&etcd::peer_url(host)) && !it.is_learner);
    match cluster.etcd_members().find(|host| !votes(host)) {
        Some(host) => Health::Down(format!("{} is no voting member", host.name)),
        None if members.len() == wanted => Health::Up,
        None => {
            let names = Vec::from_iter(members.iter().map(|it| &*it.name)).join(", ");
            Health::Down(format!("etcd has {names}, and [etcd] has {wanted} hosts"))
        }
    }
}

/// To be asked of the API.
pub fn of_nodes(cluster: &Cluster, now: Timestamp) -> Vec<Arc<dyn Condition>> {
    let layout = plane::of(cluster).layout();
    let is_wanted =
        |host: &&Host| host.config.node.as_ref().is_some_and(|it| it.schedulable != Some(false));
    let wanted =
        BTreeSet::from_iter(cluster.nodes().filter(is_wanted).map(|it| it.node_name.clone()));
    let schedulable = Found::new("the nodes to be schedulable", NODES, move |nodes| {
        let cordoned = items(nodes).iter().filter(|it| it["spec"]["unschedulable"] == true);
        none_of(cordoned.map(name).filter(|it| wanted.contains(*it)), "cordoned")
    });
    let requests =
        Found::new("no signing request to be stuck", layout.signing_requests, move |list| {
            none_of(
                items(list).iter().filter(|it| is_stuck(it, now)).map(name),
                "without a certificate",
            )
        });
    let mut all: Vec<Arc<dyn Condition>> =
        vec![Arc::new(schedulable), Arc::new(no_other_node(cluster))];
    if layout.static_pods {
        all.push(Arc::new(requests));
    }
    all
}

pub(crate) fn no_other_node(cluster: &Cluster) -> Found {
    let is_listed = nodes::is_in_inventory(cluster);
    Found::new("every Node to be in the inventory", NODES, move |nodes| {
        let others = items(nodes).iter().filter(|it| !is_listed(it));
        none_of(others.map(name), "in the cluster and not in the inventory")
            .map_err(|why| format!("{why}; add each to [nodes], or `install remove` it"))
    })
}

/// Each workload of the cluster's own parts that the inventory asks for has its pods ready.
pub fn of_components(install: &Install) -> Result<Vec<Arc<dyn Condition>>> {
    let mut all: Vec<Arc<dyn Condition>> = Vec::new();
    for step in install.steps()?.iter().filter(|it| it.id().host.is_none()) {
        for resource in step.resources() {
            if let Some(Artifact::Object(object)) = resource.artifact()?
                && Kind::of(&object).is_some()
                && object["spec"]["replicas"] != 0
            {
                all.push(Arc::new(Rollout::serving(&Object::new(object))));
            }
        }
    }
    Ok(all)
}

fn name(object: &Value) -> &str {
    text(object, "/metadata/name")
}

fn is_stuck(request: &Value, now: Timestamp) -> bool {
    let is_denied = items(&request["status"]["conditions"]).iter().any(|it| it["type"] == "Denied");
    let made = text(request, "/metadata/creationTimestamp").parse::<Timestamp>();
    !is_denied
        && request["status"]["certificate"].is_null()
        && made.is_ok_and(|it| now.duration_since(it) > STUCK)
}

/// Names the first few of what should not be there.
fn none_of<'a>(names: impl Iterator<Item = &'a str>, what: &str) -> Result<(), String> {
    const SHOWN: usize = 10;
    let names = Vec::from_iter(names);
    match names.split_at_checked(SHOWN) {
        _ if names.is_empty() => Ok(()),
        Some((first, rest)) if !rest.is_empty() => {
            Err(format!("{what}: {} and {} more", first.join(", "), rest.len()))
        }
        _ => Err(format!("{what}: {}", names.join(", "))),
    }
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
            assert_eq!(is_stuck(&request, now), stuck, "{request}");
        }
    }
}
