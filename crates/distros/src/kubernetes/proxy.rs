//! kube-proxy on every node.

use cluster::{Cluster, ports};
use manifests::{
    formats, objects, pod,
    pod::{Access, HostPaths},
    rbac,
    rbac::Rbac,
};
use resources::{Result, api::Object, yaml};
use serde_json::json;

use super::NAMESPACE;

pub(super) const NAME: &str = "kube-proxy";
const FOLDER: &str = "/var/lib/kube-proxy";

/// Returns kube-proxy's supporting objects, and its DaemonSet.
pub(super) fn objects(cluster: &Cluster) -> Result<(Vec<Object>, Object)> {
    let network = &cluster.config.network;
    let config = yaml::write(&network.proxy_settings.over(json!({
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        "clientConnection": { "kubeconfig": format!("{FOLDER}/kubeconfig.conf") },
        "clusterCIDR": formats::with_commas(network.pod_ranges()),
        "mode": "iptables",
    })))?;
    let kubeconfig = objects::pod_kubeconfig(&cluster.api_url())?;
    let container = json!({
        "name": NAME,
        "image": cluster.config.software.image(NAME),
        "command": [NAME, format!("--config={FOLDER}/config.conf"), "--hostname-override=$(NODE_NAME)"],
        "env": [pod::field("NODE_NAME", "spec.nodeName")],
        "securityContext": { "privileged": true },
        "readinessProbe": { "httpGet": { "port": ports::PROXY_HEALTH, "path": "/livez" }, "periodSeconds": 2 },
    });
    let paths = HostPaths(&[(pod::IPTABLES_LOCK, Access::Write), ("/lib/modules", Access::Read)]);
    let mut spec = pod::on_host_network(container, &paths);
    pod::mount_config(&mut spec, NAME, FOLDER);
    let files = json!({ "config.conf": config, "kubeconfig.conf": kubeconfig });
    let account = rbac::account(NAMESPACE, NAME);
    let needs = vec![
        objects::service_account(NAMESPACE, NAME),
        Rbac::V1.cluster_binding("install:kube-proxy", "system:node-proxier", account),
        objects::config_map(NAMESPACE, NAME, files),
    ];
    let pods = pod::daemon_set(cluster, NAMESPACE, NAME, spec, &(config + &kubeconfig));
    Ok((needs, Object::new(pods)))
}
