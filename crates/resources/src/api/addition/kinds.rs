//! What is known of a kind without asking the API.

use serde_json::Value;

use crate::api::text;

/// The API server's own groups that have a dot. A definition's group always has one.
const BUILT_IN: &str = "admissionregistration apiextensions apiregistration certificates coordination \
    discovery flowcontrol.apiserver networking node rbac.authorization resource scheduling storage";

/// Whether the kind may come to be served later, by a definition or by an aggregated API.
pub fn is_custom(object: &Value) -> bool {
    let group = text(object, "/apiVersion").split_once('/').map_or("", |(group, _)| group);
    let is_built_in = |name| BUILT_IN.split(' ').any(|it| it == name);
    group.contains('.') && !group.strip_suffix(".k8s.io").is_some_and(is_built_in)
}

/// Objects are made in this order, and deleted in the reverse.
pub fn rank(object: &Value) -> u8 {
    match text(object, "/kind") {
        _ if is_custom(object) => 6,
        "Namespace" | "CustomResourceDefinition" => 0,
        "ServiceAccount" | "ClusterRole" | "Role" => 1,
        "DaemonSet"
        | "Deployment"
        | "StatefulSet"
        | "ReplicaSet"
        | "ReplicationController"
        | "Pod"
        | "Job"
        | "CronJob" => 3,
        "Ingress" | "HorizontalPodAutoscaler" => 4,
        // Until their pods are up, these have the API refuse other objects.
        "APIService" | "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => 5,
        _ => 2,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_group_of_k8s_io_may_be_a_definitions() {
        let is_custom = |version| super::is_custom(&json!({ "apiVersion": version }));
        assert_eq!(["v1", "apps/v1", "networking.k8s.io/v1beta1"].map(is_custom), [false; 3]);
        assert_eq!(["gateway.networking.k8s.io/v1", "farm.test/v1"].map(is_custom), [true; 2]);
    }
}
