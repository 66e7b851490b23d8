//! The service proxy and the cluster's DNS on each node. They live in the SDN's pod, so
//! without the SDN they get a pod of their own.

use cluster::ports;
use manifests::{
    objects, pod,
    pod::{Access, HostPaths},
    rbac,
    rbac::Rbac,
};
use resources::{Result, api::Object};
use serde_json::json;

use super::{NODE, node_groups, node_groups::NAMESPACE};
use crate::{Context, Services};

const NAME: &str = "proxy-and-dns";
/// The fields of `node-config.yaml` that the proxy pods read, only at startup.
pub(super) const FIELDS: &[&str] =
    &["proxyArguments", "enableUnidling", "iptablesSyncPeriod", "dnsBindAddress", "dnsNameservers"];

pub(super) fn services(context: &Context) -> Result<Services> {
    let cluster = context.cluster;
    let container = json!({
        "name": NAME,
        "image": cluster.config.software.image("node"),
        // The kubelet's launcher script writes this node's `.kubelet-config.yaml`.
        "command": ["openshift", "start", "network", "--disable=plugins", "--loglevel=2", format!("--config={NODE}/.kubelet-config.yaml"), "--kubeconfig=/etc/proxy/kubeconfig"],
        "securityContext": { "privileged": true, "runAsUser": 0 },
        "readinessProbe": { "httpGet": { "port": ports::PROXY_HEALTH, "path": "/healthz" }, "periodSeconds": 2 },
    });
    let paths = HostPaths(&[
        (NODE, Access::Read),
        (pod::IPTABLES_LOCK, Access::Write),
        ("/lib/modules", Access::Read),
    ]);
    // With `--disable` 3.11 passes over this for the node's, whose certificate it reloads only at its end.
    let kubeconfig = objects::pod_kubeconfig(&cluster.api_url())?;
    let settings = format!("{kubeconfig}{}", node_groups::distinct(context, FIELDS));
    let mut spec = pod::on_host_network(container, &paths);
    pod::mount_config(&mut spec, NAME, "/etc/proxy");
    let account = || rbac::account(NAMESPACE, NAME);
    Ok(Services {
        objects: vec![
            objects::service_account(NAMESPACE, NAME),
            Rbac::V1.binding(NAMESPACE, "proxy-privileged", node_groups::PRIVILEGED, account()),
            Rbac::V1.cluster_binding("proxy-node-proxier", "system:node-proxier", account()),
            Rbac::V1.cluster_binding("proxy-cluster-reader", "cluster-reader", account()),
            objects::config_map(NAMESPACE, NAME, json!({ "kubeconfig": kubeconfig })),
        ],
        switch: None,
        proxy: Object::new(pod::daemon_set(cluster, NAMESPACE, NAME, spec, &settings)),
        dns: None,
    })
}
