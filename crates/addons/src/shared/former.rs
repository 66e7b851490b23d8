//! Deletes objects that older versions of the installer made in Kubernetes' `default` namespace,
//! where anyone with edit access could use the router's account and read the registry's keys.

use resources::api::{Absent, Object, Superseded};

pub const NAMESPACE: &str = "default";

/// An object of the core (`v1`) API group.
pub fn core(kind: &str, name: &str) -> Absent {
    Absent::if_ours(Object::named("v1", kind, Some(NAMESPACE), name))
}

pub fn ingress(name: &str) -> Absent {
    Absent::if_ours(Object::named("networking.k8s.io/v1", "Ingress", Some(NAMESPACE), name))
}

pub fn cluster_binding(name: &str) -> Absent {
    Absent::if_ours(Object::named("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", None, name))
}

/// Replaces the old Deployment, a pod at a time, with the one of the same name in `namespace`.
pub fn deployment(name: &str, namespace: &str) -> Superseded {
    let [old, by] =
        [NAMESPACE, namespace].map(|it| Object::named("apps/v1", "Deployment", Some(it), name));
    Superseded { old: Absent::if_ours(old), by }
}
