//! Keeps kubelets' certificates renewed between applies. The controllers approve a node's request
//! for its next client certificate. Nothing in a cluster approves serving certificates, since it
//! cannot know which names are a node's own; a service on each master does, from the inventory.

use std::{collections::HashSet, net::Ipv6Addr};

use cluster::{Cluster, Host};
use distros::Context;
use engine::{Step, StepName};
use host::{Words, sh};
use manifests::{objects, rbac, rbac::Rbac, unit};
use resources::{
    api::{Object, Pruned, text},
    system::{File, Service, ShellCondition},
};
use serde_json::{Value, json};

use crate::{masters_additional, nodes};

const RENEWAL: StepName = StepName::new(nodes::PHASE.name, "renewal");
const APPROVER: StepName = StepName::new(nodes::PHASE.name, "approver");
const NAMES: StepName = StepName::new(nodes::PHASE.name, "names");

pub const SERVICE: &str = "install-approver";
const SCRIPT: &str = "/usr/local/bin/install-approver";
const UNIT: &str = "/etc/systemd/system/install-approver.service";
const NAMESPACE: &str = "kube-system";
/// The label of the ConfigMaps that list each node's names. `install-approver.sh` uses it too.
const LABEL: &str = "install.openshift.io/kubelet-names";

pub fn steps(context: &Context) -> Vec<Step> {
    let cluster = context.cluster;
    if !context.cluster.layout().static_pods {
        return Vec::new();
    }
    // Each node has its own step, so that a run with `--limit` writes its ConfigMap too.
    let of_node = |host: &Host| Step::on(&host.name, NAMES).with(record(host));
    [Step::on_cluster(RENEWAL).with(client_renewal()).with(departed(cluster))]
        .into_iter()
        .chain(cluster.masters().map(|master| service(context, master)))
        .chain(cluster.nodes().map(of_node))
        .map(|step| step.needs_all(masters_additional::NODE_ACCESS))
        .collect()
}

/// The names that a kubelet's serving certificate may have. The host's other addresses and its
/// Node's `status.addresses` are left out, since whoever controls the host can set those.
pub fn names(host: &Host) -> Vec<String> {
    let public = host.config.public_ip.map(|ip| ip.to_string());
    // As `install-approver.sh` spells it.
    let in_full = |it: Ipv6Addr| it.segments().map(|part| format!("{part:04x}")).join(":");
    let own =
        [host.node_name.clone(), host.ip.to_string()].into_iter().chain(host.ipv6.map(in_full));
    let more = host.config.kubelet_names.iter().map(|it| it.parse().map_or(it.clone(), in_full));
    own.chain(host.config.public_hostname.clone()).chain(public).chain(more).collect()
}

/// The controllers check that the request is for the name of the node that makes it.
fn client_renewal() -> Object {
    Rbac::V1.cluster_binding(
        "install:kubelet-renewal",
        "system:certificates.k8s.io:certificatesigningrequests:selfnodeclient",
        rbac::group("system:nodes"),
    )
}

fn config_map(node: &str, data: Value) -> Object {
    let name = format!("kubelet-names.{node}");
    let metadata = json!({ "namespace": NAMESPACE, "name": name, "labels": { LABEL: "true" } });
    objects::config_map(NAMESPACE, &name, data).with("metadata", metadata)
}

fn record(host: &Host) -> Object {
    let data = json!({ "host": host.name, "node": host.node_name, "names": names(host).join(" ") });
    config_map(&host.node_name, data)
}

/// The ConfigMap of a node's names, for `install remove` to delete.
pub fn record_of(node: &str) -> Object {
    config_map(node, Value::Null)
}

/// Prunes the ConfigMaps of nodes that have left the inventory. The node name of a host outside
/// this run is unknown, so its ConfigMap is matched by inventory name.
fn departed(cluster: &Cluster) -> Pruned {
    let asked: HashSet<_> = cluster.hosts.iter().map(|host| &host.name).collect();
    let others =
        cluster.config.hosts.iter().filter(|it| it.roles.node && !asked.contains(it.name()));
    let hosts: HashSet<_> = others.map(|host| host.name().to_string()).collect();
    let nodes: HashSet<_> = cluster.nodes().map(|host| host.node_name.clone()).collect();
    Pruned {
        name: "of nodes that left the inventory".into(),
        collection: format!("/api/v1/namespaces/{NAMESPACE}/configmaps"),
        selector: LABEL.into(),
        is_wanted: Box::new(move |record| {
            nodes.contains(text(record, "/data/node")) || hosts.contains(text(record, "/data/host"))
        }),
    }
}

/// Each master's approver uses its own API server, so that one working master is enough.
fn service(context: &Context, master: &Host) -> Step {
    let client = context.distro.traits().master_client.map(str::to_owned).into_iter();
    let client =
        Vec::from_iter(client.chain([format!("--server={}", context.cluster.url_at(master.ip))]));
    let unit = unit::of_client(
        SERVICE,
        "Approves the serving certificates of the inventory's kubelets",
        [SCRIPT.to_owned()].into_iter().chain(client.clone()),
    );
    let reaches_api = sh!(
        "env -i PATH=\"$PATH\" {} --request-timeout=10s get --raw {} >/dev/null",
        Words(&client),
        format!("{}?limit=1", context.distro.traits().signing_requests)
    );
    Step::on(&master.name, APPROVER)
        .with(File::new(SCRIPT, include_str!("install-approver.sh")).mode(0o755))
        .with(File::new(UNIT, unit))
        .with(Service::running(SERVICE).restart_on([SCRIPT, UNIT]))
        .until(ShellCondition::new("the approver's client to reach the API", reaches_api))
        .until(runs())
}

/// Checks that the approver is running, as part of a master's health gate.
pub fn runs() -> ShellCondition {
    ShellCondition::unit_runs("the approver of kubelets' certificates to run", SERVICE)
}

#[cfg(test)]
mod tests;
