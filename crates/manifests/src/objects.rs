//! Small API objects that several phases need.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use resources::api::Object;
use serde_json::{Value, json};

use crate::pod::ACCOUNT;

/// An empty `selector` lets its pods run on any node.
pub fn project(name: &str, selector: &str) -> Object {
    let metadata =
        json!({ "name": name, "annotations": { "openshift.io/node-selector": selector } });
    Object::new(json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": metadata }))
}

pub fn secret(namespace: &str, name: &str, files: &[(&str, &str)]) -> Object {
    binary_secret(namespace, name, files)
}

pub fn binary_secret(namespace: &str, name: &str, files: &[(&str, impl AsRef<[u8]>)]) -> Object {
    let data = files.iter().map(|(name, content)| (*name, BASE64_STANDARD.encode(content)));
    Object::named("v1", "Secret", Some(namespace), name).with("data", data.collect())
}

/// A token Secret, which the controllers fill in. The fixed name lets every run find the same one.
pub fn token(namespace: &str, name: &str, account: &str) -> Object {
    Object::new(json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/service-account-token",
        "metadata": { "namespace": namespace, "name": name, "annotations": { "kubernetes.io/service-account.name": account } },
    }))
}

/// An object of `kube-system`, by its name alone.
pub fn in_system(version: &str, kind: &str, name: &str) -> Object {
    Object::named(version, kind, Some(cluster::Hosted::SYSTEM), name)
}

pub fn service_account(namespace: &str, name: &str) -> Object {
    Object::named("v1", "ServiceAccount", Some(namespace), name)
}

pub fn config_map(namespace: &str, name: &str, data: Value) -> Object {
    Object::named("v1", "ConfigMap", Some(namespace), name).with("data", data)
}

/// A ConfigMap with one YAML file, in which operators may keep settings of their own.
pub fn config_document(namespace: &str, name: &str, file: &'static str, settings: Value) -> Object {
    config_map(namespace, name, json!({ file: settings })).with_document(file)
}

/// A kubeconfig for a pod that reaches the API before the service proxy runs.
pub fn pod_kubeconfig(server: &str) -> resources::Result<String> {
    resources::yaml::write(&json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "pod",
        "contexts": [{ "name": "pod", "context": { "cluster": "pod", "user": "pod" } }],
        "clusters": [{ "name": "pod", "cluster": { "server": server, "certificate-authority": format!("{ACCOUNT}/ca.crt") } }],
        "users": [{ "name": "pod", "user": { "tokenFile": format!("{ACCOUNT}/token") } }],
    }))
}

pub fn oauth_client(name: &str, secret: &str, redirect: &str) -> Object {
    Object::new(json!({
        "apiVersion": "oauth.openshift.io/v1",
        "kind": "OAuthClient",
        "metadata": { "name": name },
        "grantMethod": "auto",
        "secret": secret,
        "redirectURIs": [redirect],
    }))
}
