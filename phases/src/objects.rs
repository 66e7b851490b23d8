//! Small API objects that several phases need.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use resources::api::Object;
use serde_json::{Value, json};

const RBAC: &str = "rbac.authorization.k8s.io";

/// An empty `selector` lets its pods run on any node.
pub(crate) fn project(name: &str, selector: &str) -> Object {
    let metadata =
        json!({ "name": name, "annotations": { "openshift.io/node-selector": selector } });
    Object::new(json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": metadata }))
}

pub(crate) fn secret(namespace: &str, name: &str, files: &[(&str, &str)]) -> Object {
    let data: serde_json::Map<_, _> = files
        .iter()
        .map(|&(name, content)| (name.to_owned(), BASE64_STANDARD.encode(content).into()))
        .collect();
    Object::new(
        json!({ "apiVersion": "v1", "kind": "Secret", "metadata": { "namespace": namespace, "name": name }, "data": data }),
    )
}

/// The controllers fill it in. Under a name of ours it is the same one on every run.
pub(crate) fn token(namespace: &str, name: &str, account: &str) -> Object {
    Object::new(json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/service-account-token",
        "metadata": { "namespace": namespace, "name": name, "annotations": { "kubernetes.io/service-account.name": account } },
    }))
}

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

/// A ConfigMap with one YAML file, in which operators may keep settings of their own.
pub(crate) fn config_document(
    namespace: &str,
    name: &str,
    file: &'static str,
    settings: Value,
) -> Object {
    config_map(namespace, name, json!({ file: settings })).with_document(file)
}

pub(crate) fn cluster_role(name: &str, rules: Value) -> Object {
    Object::new(
        json!({ "apiVersion": format!("{RBAC}/v1"), "kind": "ClusterRole", "metadata": { "name": name }, "rules": rules }),
    )
}

/// Its rules become part of each of the cluster's `roles`, such as `admin`.
pub(crate) fn aggregated_role(name: &str, roles: &[&str], rules: Value) -> Object {
    let labels: serde_json::Map<_, _> =
        roles.iter().map(|role| (format!("{RBAC}/aggregate-to-{role}"), "true".into())).collect();
    Object::new(
        json!({ "apiVersion": format!("{RBAC}/v1"), "kind": "ClusterRole", "metadata": { "name": name, "labels": labels }, "rules": rules }),
    )
}

pub(crate) fn role(namespace: &str, name: &str, rules: Value) -> Object {
    Object::new(
        json!({ "apiVersion": format!("{RBAC}/v1"), "kind": "Role", "metadata": { "namespace": namespace, "name": name }, "rules": rules }),
    )
}

pub(crate) const READ: &str = "get list watch";
pub(crate) const WRITE: &str = "get list watch create update patch delete";

/// `resources` and `verbs` are separated by spaces.
pub(crate) fn rule(group: &str, resources: &str, verbs: &str) -> Value {
    let [resources, verbs] =
        [resources, verbs].map(|words| words.split_whitespace().collect::<Vec<_>>());
    json!({ "apiGroups": [group], "resources": resources, "verbs": verbs })
}

/// Like [`rule`], for one object.
pub(crate) fn rule_for(group: &str, resource: &str, name: &str, verbs: &str) -> Value {
    let mut rule = rule(group, resource, verbs);
    rule["resourceNames"] = json!([name]);
    rule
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
