//! The objects that earlier releases made in Kubernetes' `default`, where whoever may edit that
//! namespace could use the router's account and read the registry's keys.

use resources::api::{Object, Retired, Superseded};
use serde_json::json;

pub const NAMESPACE: &str = "default";

fn object(version: &str, kind: &str, namespace: Option<&str>, name: &str) -> Object {
    let metadata = json!({ "namespace": namespace, "name": name });
    Object::new(json!({ "apiVersion": version, "kind": kind, "metadata": metadata }))
}

/// Of the core API.
pub fn core(kind: &str, name: &str) -> Retired {
    Retired(object("v1", kind, Some(NAMESPACE), name))
}

pub fn ingress(name: &str) -> Retired {
    Retired(object("networking.k8s.io/v1", "Ingress", Some(NAMESPACE), name))
}

pub fn cluster_binding(name: &str) -> Retired {
    Retired(object("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", None, name))
}

/// Its successor has the same name in `namespace`.
pub fn deployment(name: &str, namespace: &str) -> Superseded {
    let [old, by] =
        [NAMESPACE, namespace].map(|it| object("apps/v1", "Deployment", Some(it), name));
    Superseded { old: Retired(old), by }
}
