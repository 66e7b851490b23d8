//! Small API objects that several phases need.

use resources::api::Object;
use serde_json::{Value, json};

const RBAC: &str = "rbac.authorization.k8s.io";

pub(crate) fn service_account(namespace: &str, name: &str) -> Object {
    Object::new(
        json!({ "apiVersion": "v1", "kind": "ServiceAccount", "metadata": { "namespace": namespace, "name": name } }),
    )
}

pub(crate) fn config_map(namespace: &str, name: &str, data: Value) -> Object {
    Object::new(
        json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "namespace": namespace, "name": name }, "data": data }),
    )
}

pub(crate) fn cluster_role(name: &str, rules: Value) -> Object {
    Object::new(
        json!({ "apiVersion": format!("{RBAC}/v1"), "kind": "ClusterRole", "metadata": { "name": name }, "rules": rules }),
    )
}

/// Whom a role is given to.
pub(crate) fn account(namespace: &str, name: &str) -> Value {
    json!({ "kind": "ServiceAccount", "namespace": namespace, "name": name })
}

pub(crate) fn group(name: &str) -> Value {
    json!({ "kind": "Group", "apiGroup": RBAC, "name": name })
}

pub(crate) fn cluster_binding(name: &str, role: &str, subject: Value) -> Object {
    Object::new(json!({
        "apiVersion": format!("{RBAC}/v1"),
        "kind": "ClusterRoleBinding",
        "metadata": { "name": name },
        "roleRef": { "apiGroup": RBAC, "kind": "ClusterRole", "name": role },
        "subjects": [subject],
    }))
}

/// `role` is a kind and a name.
pub(crate) fn binding(namespace: &str, name: &str, role: (&str, &str), subject: Value) -> Object {
    Object::new(json!({
        "apiVersion": format!("{RBAC}/v1"),
        "kind": "RoleBinding",
        "metadata": { "namespace": namespace, "name": name },
        "roleRef": { "apiGroup": RBAC, "kind": role.0, "name": role.1 },
        "subjects": [subject],
    }))
}

/// A kubeconfig for a pod that reaches the API before the service proxy runs.
pub(crate) fn pod_kubeconfig(server: &str) -> resources::Result<String> {
    const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
    resources::yaml::write(&json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "pod",
        "contexts": [{ "name": "pod", "context": { "cluster": "pod", "user": "pod" } }],
        "clusters": [{ "name": "pod", "cluster": { "server": server, "certificate-authority": format!("{ACCOUNT}/ca.crt") } }],
        "users": [{ "name": "pod", "user": { "tokenFile": format!("{ACCOUNT}/token") } }],
    }))
}
