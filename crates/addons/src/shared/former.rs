//! The objects that earlier releases made in Kubernetes' `default`, where whoever may edit that
//! namespace could use the router's account and read the registry's keys.

use resources::api::{Absent, Object, Superseded};

pub const NAMESPACE: &str = "default";

/// Of the core API.
pub fn core(kind: &str, name: &str) -> Absent {
    Absent::if_ours(Object::named("v1", kind, Some(NAMESPACE), name))
}

pub fn ingress(name: &str) -> Absent {
    Absent::if_ours(Object::named("networking.k8s.io/v1", "Ingress", Some(NAMESPACE), name))
}

pub fn cluster_binding(name: &str) -> Absent {
    Absent::if_ours(Object::named("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", None, name))
}

/// Its successor has the same name in `namespace`.
pub fn deployment(name: &str, namespace: &str) -> Superseded {
    let [old, by] =
        [NAMESPACE, namespace].map(|it| Object::named("apps/v1", "Deployment", Some(it), name));
    Superseded { old: Absent::if_ours(old), by }
}
