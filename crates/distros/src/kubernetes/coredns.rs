//! CoreDNS, behind the Service that every kubelet gives to its pods.

use std::net::Ipv4Addr;

use cluster::{Cluster, Upstream};
use manifests::{objects, rbac, rbac::Rbac};
use resources::api::Object;
use serde_json::{Value, json};

use super::{CONTROL_PLANE, NAMESPACE};

const NAME: &str = "coredns";
const ROLE: &str = "install:coredns";

pub(super) fn address(cluster: &Cluster) -> Ipv4Addr {
    cluster.config.network.service_address(10)
}

/// Returns CoreDNS's supporting objects, and its Deployment.
pub(super) fn objects(cluster: &Cluster, upstream: &Upstream) -> (Vec<Object>, Object) {
    // The name and label by which network policies and other add-ons know the cluster's DNS.
    let labels = json!({ "k8s-app": "kube-dns" });
    let rules = json!([
        rbac::rule("", "endpoints services pods namespaces", "list watch"),
        rbac::rule("discovery.k8s.io", "endpointslices", "list watch")
    ]);
    let service = json!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": { "namespace": NAMESPACE, "name": "kube-dns", "labels": labels },
        "spec": {
            "selector": labels,
            "clusterIP": address(cluster),
            "ports": [{ "name": "dns", "port": 53, "protocol": "UDP" }, { "name": "dns-tcp", "port": 53, "protocol": "TCP" }],
        },
    });
    let needs = vec![
        objects::service_account(NAMESPACE, NAME),
        Rbac::V1.cluster_role(ROLE, rules),
        Rbac::V1.cluster_binding(ROLE, ROLE, rbac::account(NAMESPACE, NAME)),
        objects::config_map(NAMESPACE, NAME, json!({ "Corefile": corefile(cluster) })),
        Object::new(service),
    ];
    let deployment = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": { "namespace": NAMESPACE, "name": NAME, "labels": labels },
        "spec": {
            "replicas": 2,
            "selector": { "matchLabels": labels },
            "template": { "metadata": { "labels": labels }, "spec": pod(&cluster.config.software.coredns_image(upstream), &labels) },
        },
    });
    (needs, Object::new(deployment))
}

/// The usual domain is served beside another, since many charts spell it out.
fn corefile(cluster: &Cluster) -> String {
    let (usual, text) = (cluster::Network::DOMAIN, include_str!("Corefile"));
    match &cluster.config.network.domain {
        own if own == usual => text.into(),
        own => text.replace(usual, &format!("{own} {usual}")),
    }
}

fn pod(image: &str, labels: &Value) -> Value {
    let apart = json!({ "labelSelector": { "matchLabels": labels }, "topologyKey": "kubernetes.io/hostname" });
    json!({
        "serviceAccountName": NAME,
        "priorityClassName": "system-cluster-critical",
        // CoreDNS must forward to its node's resolvers, not to itself.
        "dnsPolicy": "Default",
        "tolerations": [{ "key": CONTROL_PLANE, "effect": "NoSchedule" }],
        "affinity": { "podAntiAffinity": { "preferredDuringSchedulingIgnoredDuringExecution": [{ "weight": 100, "podAffinityTerm": apart }] } },
        "volumes": [{ "name": "config", "configMap": { "name": NAME } }],
        "containers": [{
            "name": NAME,
            "image": image,
            "args": ["-conf", "/etc/coredns/Corefile"],
            "volumeMounts": [{ "name": "config", "mountPath": "/etc/coredns", "readOnly": true }],
            "resources": { "requests": { "cpu": "50m", "memory": "70Mi" } },
            "livenessProbe": { "httpGet": { "port": 8080, "path": "/health" }, "initialDelaySeconds": 60, "timeoutSeconds": 5 },
            "readinessProbe": { "httpGet": { "port": 8181, "path": "/ready" }, "periodSeconds": 2 },
            "securityContext": {
                "allowPrivilegeEscalation": false,
                "readOnlyRootFilesystem": true,
                "capabilities": { "drop": ["ALL"], "add": ["NET_BIND_SERVICE"] },
            },
        }],
    })
}
