//! Node groups: their ConfigMaps, the pods that copy an operator's edits to the nodes, and the
//! account as which nodes join.
//!
//! The installer writes `node-config.yaml` itself, so that its changes roll behind health gates.
//! The sync pods tell its ConfigMaps from edited ones by their checksum.

use std::collections::BTreeSet;

use cluster::{Cluster, NodeGroup};
use engine::Step;
use resources::{
    Result,
    api::{AccountToken, NotForeign, Object},
    yaml,
};
use serde_json::{Value, json};

use super::{MANIFESTS, NODE, PODS, node};
use crate::{
    Install, objects,
    plane::openshift::node_config,
    pod::{self, Access, HostPaths},
    rights::{self, Rights},
};

/// Only a few namespaces, and this among them, may hold pods that are critical to a node.
pub(super) const NAMESPACE: &str = "openshift-node";
const PRIVILEGED_NAME: &str = "install:privileged";
pub(super) const PRIVILEGED: rights::Role = rights::Role::Cluster(PRIVILEGED_NAME);

fn settings(install: &Install, group: &NodeGroup) -> Value {
    let flags = json!({
        "bootstrap-kubeconfig": [node::BOOTSTRAP_KUBECONFIG],
        "cert-dir": [PODS.kubelet_certificates],
        "feature-gates": ["RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true"],
        // It is also how long a starting kubelet takes to see the manifests that are there.
        "file-check-frequency": ["2s"],
        "node-labels": node_config::labels(group),
        "pod-manifest-path": [MANIFESTS],
        "rotate-certificates": ["true"],
    });
    let mut config = node_config::base(install.cluster, &PODS, PODS.kubelet_kubeconfig, flags);
    node_config::inherit(install, &group.name, &mut config);
    node_config::edit(&mut config, group);
    config
}

/// The values that the groups give these fields, for a pod to be replaced when they change.
pub(super) fn distinct(install: &Install, fields: &[&str]) -> String {
    let of_group = |group| {
        let config = settings(install, group);
        Value::from_iter(fields.iter().map(|field| config[field].clone())).to_string()
    };
    String::from_iter(
        install.cluster.config.node_groups.iter().map(of_group).collect::<BTreeSet<_>>(),
    )
}

pub(super) fn node_config(install: &Install, group: &NodeGroup) -> Result<String> {
    let mut written = install.node_configs.borrow_mut();
    if let Some((_, text)) = written.iter().find(|(other, _)| other == group) {
        return Ok(text.clone());
    }
    let text = yaml::write(&settings(install, group))?;
    written.push((group.clone(), text.clone()));
    Ok(text)
}

pub(crate) fn access(install: &Install, mut step: Step) -> Result<Step> {
    let cluster = install.cluster;
    let token = AccountToken {
        namespace: "openshift-infra",
        account: "node-bootstrapper",
        prefix: "node-bootstrapper-install",
    };
    step = step
        .with(objects::service_account(token.namespace, token.account))
        .with(token)
        .until(token.issued(&install.bootstrap_token))
        .with(objects::project(NAMESPACE, ""));
    let sync = sync(cluster)?;
    // openshift-ansible's pods would carry a changed ConfigMap to all nodes at once.
    step = step.with_all(sync.last().filter(|_| install.adopted.is_some()).map(NotForeign::from));
    for group in &cluster.config.node_groups {
        let config = node_config(install, group)?;
        step = step.with(Object::new(json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": { "namespace": NAMESPACE, "name": group.name, "annotations": { pod::CHECKSUM: pod::checksum(&config) } },
            "data": { "node-config.yaml": config },
        })));
    }
    let use_privileged = json!([rights::rule_for(
        "security.openshift.io",
        "securitycontextconstraints",
        "privileged",
        "use"
    )]);
    Ok(step.with(Rights::V1.cluster_role(PRIVILEGED_NAME, use_privileged)).with_all(sync))
}

fn sync(cluster: &Cluster) -> Result<Vec<Object>> {
    let container = json!({
        "name": "sync",
        "image": cluster.config.software.image("node"),
        "command": ["/bin/bash", "-c", super::for_edition(cluster, include_str!("../assets/sync.sh"))],
        "env": [pod::field("NODE_NAME", "spec.nodeName")],
        "securityContext": { "privileged": true, "runAsUser": 0 },
    });
    let mut spec = pod::on_host_network(
        container,
        &HostPaths(&[(NODE, Access::Write), ("/etc/sysconfig", Access::Read)]),
    );
    pod::mount_config(&mut spec, "sync", "/etc/sync");
    // It restarts the kubelet by a signal.
    spec["hostPID"] = true.into();
    let (account, kubeconfig) =
        (rights::account(NAMESPACE, "sync"), objects::pod_kubeconfig(&cluster.api_url())?);
    Ok(vec![
        objects::service_account(NAMESPACE, "sync"),
        Rights::V1.binding(NAMESPACE, "sync-privileged", PRIVILEGED, account.clone()),
        Rights::V1.binding(
            NAMESPACE,
            "sync-node-config-reader",
            rights::Role::Local("system:node-config-reader"),
            account,
        ),
        objects::config_map(NAMESPACE, "sync", json!({ "kubeconfig": kubeconfig })),
        Object::new(pod::daemon_set(cluster, NAMESPACE, "sync", spec, &kubeconfig)),
    ])
}
