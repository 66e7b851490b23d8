//! The service proxy and the cluster's DNS on each node. They live in the SDN's pod, so
//! without the SDN they get a pod of their own.

use cluster::Cluster;
use resources::api::Object;
use serde_json::json;

use super::{NODE, node_groups, node_groups::NAMESPACE};
use crate::{
    network::PROXY_HEALTH_PORT,
    objects,
    plane::Services,
    pod::{self, Access, HostPaths},
    rights::{self, Rights},
};

const NAME: &str = "proxy-and-dns";
/// The pods read these from their node's file, once.
pub(super) const FIELDS: &[&str] =
    &["proxyArguments", "enableUnidling", "iptablesSyncPeriod", "dnsBindAddress", "dnsNameservers"];

pub(super) fn services(cluster: &Cluster) -> Services {
    let container = json!({
        "name": NAME,
        "image": cluster.config.software.image("node"),
        // The file that the kubelet's launcher made for this node.
        "command": ["openshift", "start", "network", "--disable=plugins", "--loglevel=2", format!("--config={NODE}/.kubelet-config.yaml")],
        "securityContext": { "privileged": true, "runAsUser": 0 },
        "readinessProbe": { "httpGet": { "port": PROXY_HEALTH_PORT, "path": "/healthz" }, "periodSeconds": 2 },
    });
    let paths = HostPaths(&[
        (NODE, Access::Read),
        (pod::IPTABLES_LOCK, Access::Write),
        ("/lib/modules", Access::Read),
    ]);
    let settings = node_groups::distinct(cluster, FIELDS);
    let spec = pod::on_host_network(container, &paths);
    // The account only admits the pod: to the API, the proxy is its node.
    let account = rights::account(NAMESPACE, NAME);
    Services {
        objects: vec![
            objects::service_account(NAMESPACE, NAME),
            Rights::V1.binding(NAMESPACE, "proxy-privileged", node_groups::PRIVILEGED, account),
        ],
        switch: None,
        proxy: Object::new(pod::daemon_set(cluster, NAMESPACE, NAME, spec, &settings)),
        dns: None,
    }
}
