//! The service proxy and the cluster's DNS on each node. In 3.11 they live in the SDN's pod, so
//! without the SDN they get a pod of their own.

use cluster::Cluster;
use engine::Step;
use resources::{
    Result,
    api::Object,
    system::{File, Service},
};
use serde_json::json;

use super::{NODE, node_groups};
use crate::{
    objects,
    plane::Services,
    pod::{self, Access, HostPaths},
};

const NAMESPACE: &str = "kube-proxy-and-dns";
const NAME: &str = "proxy-and-dns";

pub(super) fn services(cluster: &Cluster) -> Result<Services> {
    let container = json!({
        "name": NAME,
        "image": cluster.config.software.image("node"),
        "command": ["/bin/bash", "-c", include_str!("assets/proxy.sh")],
        "env": [pod::field("NODE_NAME", "spec.nodeName"), pod::field("NODE_IP", "status.hostIP")],
        "securityContext": { "privileged": true, "runAsUser": 0 },
        "readinessProbe": { "httpGet": { "port": 10256, "path": "/healthz" }, "periodSeconds": 2 },
    });
    let paths = HostPaths(&[
        (NODE, Access::Read),
        (pod::IPTABLES_LOCK, Access::Write),
        ("/lib/modules", Access::Read),
    ]);
    let mut spec = pod::on_host_network(container, &paths);
    pod::mount_config(&mut spec, NAME, "/etc/proxy");

    let kubeconfig = objects::pod_kubeconfig(&cluster.api_url())?;
    // The pods read these from their node's file, once.
    let mut settings = kubeconfig.clone();
    for group in &cluster.config.node_groups {
        let config = node_groups::settings(cluster, group);
        let own = json!(
            ["proxyArguments", "iptablesSyncPeriod", "dnsBindAddress", "dnsNameservers"]
                .map(|field| &config[field])
        )
        .to_string();
        if !settings.contains(&own) {
            settings += &own;
        }
    }
    let account = || objects::account(NAMESPACE, NAME);
    let reads = json!([{ "apiGroups": [""], "resources": ["namespaces", "pods", "nodes"], "verbs": ["get", "list", "watch"] }]);
    Ok(Services {
        objects: vec![
            node_groups::namespace(NAMESPACE),
            objects::service_account(NAMESPACE, NAME),
            objects::binding(NAMESPACE, "privileged", node_groups::PRIVILEGED, account()),
            objects::cluster_binding("install:proxy", "system:node-proxier", account()),
            objects::cluster_role("install:dns", reads),
            objects::cluster_binding("install:dns", "install:dns", account()),
            objects::config_map(NAMESPACE, NAME, json!({ "kubeconfig": kubeconfig })),
        ],
        proxy: Object::new(pod::daemon_set(NAMESPACE, NAME, spec, &settings)),
    })
}

/// Pods ask dnsmasq at their node's address, and it asks the proxy's pod for the cluster's names.
pub(super) fn node_dns(step: Step) -> Step {
    let config =
        File::new("/etc/dnsmasq.d/origin-dns.conf", include_str!("assets/origin-dns.conf"));
    let service = Service::running("dnsmasq").restart_on([config.path()]);
    step.with(config).with(service)
}
