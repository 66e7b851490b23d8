//! The operator's rights. It must hold every one that it grants to the servers that it runs.

use manifests::rbac::{READ, rule, rule_for};
use serde_json::{Value, json};

pub(super) fn rules() -> Value {
    const ALL: &str = "*";
    const MANAGE: &str = "get list watch create update delete";
    const COUNT: &str = "list watch";
    let own = "alertmanagers alertmanagers/finalizers prometheuses prometheuses/finalizers prometheusrules servicemonitors";
    let counted = "limitranges persistentvolumeclaims persistentvolumes replicationcontrollers resourcequotas";
    json!([
        // What it makes, and what prometheus-operator makes.
        rule("monitoring.coreos.com", own, ALL),
        rule("apiextensions.k8s.io", "customresourcedefinitions", ALL),
        rule("apps", "statefulsets", ALL),
        rule("apps", "daemonsets deployments", MANAGE),
        rule("", "configmaps secrets", ALL),
        rule("", "serviceaccounts", MANAGE),
        rule("", "endpoints services", "get list watch create update"),
        rule("", "pods", "get list watch delete"),
        rule("rbac.authorization.k8s.io", "clusterrolebindings clusterroles rolebindings roles", MANAGE),
        rule("route.openshift.io", "routes", MANAGE),
        rule("security.openshift.io", "securitycontextconstraints", MANAGE),
        // What Prometheus reads.
        rule("", "namespaces nodes", READ),
        rule("", "nodes/metrics", "get"),
        { "nonResourceURLs": ["/metrics"], "verbs": ["get"] },
        // What kube-state-metrics counts, and how it resizes itself.
        rule("", counted, COUNT),
        rule("apps", "replicasets", COUNT),
        rule("autoscaling", "horizontalpodautoscalers", COUNT),
        rule("batch", "cronjobs jobs", COUNT),
        rule("extensions", "daemonsets deployments replicasets", COUNT),
        rule_for("extensions", "deployments", "kube-state-metrics", "get update"),
        // How the proxies in front of them judge a visitor.
        rule("authentication.k8s.io", "tokenreviews", "create"),
        rule("authorization.k8s.io", "subjectaccessreviews", "create"),
    ])
}
