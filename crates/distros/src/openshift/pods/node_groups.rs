//! Node groups: their ConfigMaps, the pods that copy an operator's edits to the nodes, and the
//! account as which nodes join.
//!
//! The installer writes `node-config.yaml` itself, so that its changes roll behind health gates.
//! The sync pods copy only hand-edited ConfigMaps, whose checksum annotation no longer matches.

use std::collections::BTreeSet;

use cluster::{Cluster, NodeGroup};
use engine::Resources;
use manifests::{
    objects, pod,
    pod::{Access, HostPaths},
    rbac,
    rbac::Rbac,
};
use resources::{
    Result,
    api::{Absent, AccountToken, Object},
    yaml,
};
use serde_json::{Value, json};

use super::{MANIFESTS, NODE, PODS, node};
use crate::{Context, openshift::node_config};

/// This is one of the few namespaces that may hold `system-node-critical` pods.
pub(super) const NAMESPACE: &str = "openshift-node";
const PRIVILEGED_NAME: &str = "install:privileged";
pub(super) const PRIVILEGED: rbac::Role = rbac::Role::Cluster(PRIVILEGED_NAME);

pub fn settings(context: &Context, group: &NodeGroup) -> Value {
    let flags = json!({
        "bootstrap-kubeconfig": [node::BOOTSTRAP_KUBECONFIG],
        "cert-dir": [PODS.kubelet_certificates],
        "feature-gates": ["RotateKubeletClientCertificate=true,RotateKubeletServerCertificate=true"],
        // This interval is also how long a starting kubelet takes to see existing manifests.
        "file-check-frequency": ["2s"],
        "node-labels": node_config::labels(group),
        "pod-manifest-path": [MANIFESTS],
        "rotate-certificates": ["true"],
    });
    let mut config = node_config::base(context.cluster, &PODS, PODS.kubelet_kubeconfig, flags);
    node_config::inherit(context, &group.name, &mut config);
    node_config::edit(&mut config, group);
    config
}

/// The groups' distinct values of `fields`, as text whose checksum replaces pods on a change.
pub(super) fn distinct(context: &Context, fields: &[&str]) -> String {
    let of_group = |group| {
        let config = settings(context, group);
        Value::from_iter(fields.iter().map(|field| config[field].clone())).to_string()
    };
    String::from_iter(
        context.cluster.config.node_groups.iter().map(of_group).collect::<BTreeSet<_>>(),
    )
}

pub(super) fn node_config(context: &Context, group: &NodeGroup) -> Result<String> {
    let mut written = context.node_configs.borrow_mut();
    if let Some((_, text)) = written.iter().find(|(other, _)| other == group) {
        return Ok(text.clone());
    }
    let text = yaml::write(&settings(context, group))?;
    written.push((group.clone(), text.clone()));
    Ok(text)
}

pub fn access(context: &Context) -> Result<Resources> {
    let mut all = Resources::default();
    let cluster = context.cluster;
    let token = AccountToken {
        namespace: "openshift-infra",
        account: "node-bootstrapper",
        prefix: "node-bootstrapper-install",
    };
    all = all
        .with(objects::service_account(token.namespace, token.account))
        .with(token)
        .until(token.issued(&context.bootstrap_token))
        .with(objects::project(NAMESPACE, ""));
    let sync = sync(cluster)?;
    // openshift-ansible's sync pods go first: they would apply a change to all nodes at once.
    all = all.with_all(
        sync.last().filter(|_| context.adopted.is_some()).cloned().map(Absent::if_foreign),
    );
    for group in &cluster.config.node_groups {
        let config = node_config(context, group)?;
        all = all.with(Object::new(json!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": { "namespace": NAMESPACE, "name": group.name, "annotations": { pod::CHECKSUM: pod::checksum(&config) } },
            "data": { "node-config.yaml": config },
        })));
    }
    let (group, kind) = ("security.openshift.io", "securitycontextconstraints");
    let use_privileged = json!([rbac::rule_for(group, kind, "privileged", "use")]);
    Ok(all.with(Rbac::V1.cluster_role(PRIVILEGED_NAME, use_privileged)).with_all(sync))
}

fn sync(cluster: &Cluster) -> Result<Vec<Object>> {
    let container = json!({
        "name": "sync",
        "image": cluster.config.software.image("node"),
        "command": ["/bin/bash", "-c", super::for_edition(cluster, include_str!("../assets/sync.sh"))],
        "env": [pod::field("NODE_NAME", "spec.nodeName")],
        "securityContext": { "privileged": true, "runAsUser": 0 },
    });
    let paths = HostPaths(&[(NODE, Access::Write), ("/etc/sysconfig", Access::Read)]);
    let mut spec = pod::on_host_network(container, &paths);
    pod::mount_config(&mut spec, "sync", "/etc/sync");
    // The sync pod restarts the kubelet by sending it a signal.
    spec["hostPID"] = true.into();
    let (account, kubeconfig) =
        (rbac::account(NAMESPACE, "sync"), objects::pod_kubeconfig(&cluster.api_url())?);
    let reader = rbac::Role::Local("system:node-config-reader");
    Ok(vec![
        objects::service_account(NAMESPACE, "sync"),
        Rbac::V1.binding(NAMESPACE, "sync-privileged", PRIVILEGED, account.clone()),
        Rbac::V1.binding(NAMESPACE, "sync-node-config-reader", reader, account),
        objects::config_map(NAMESPACE, "sync", json!({ "kubeconfig": kubeconfig })),
        Object::new(pod::daemon_set(cluster, NAMESPACE, "sync", spec, &kubeconfig)),
    ])
}
