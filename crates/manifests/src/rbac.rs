//! Roles and bindings, in the API that a release has for them.

use cluster::{Cluster, Product, RbacApi};
use resources::api::{Listed, Object};
use serde_json::{Value, json};

const RBAC: &str = "rbac.authorization.k8s.io";

pub const READ: &str = "get list watch";
pub const WRITE: &str = "get list watch create update patch delete";

/// `resources` and `verbs` are separated by spaces.
pub fn rule(group: &str, resources: &str, verbs: &str) -> Value {
    let [resources, verbs] =
        [resources, verbs].map(|words| words.split_whitespace().collect::<Vec<_>>());
    json!({ "apiGroups": [group], "resources": resources, "verbs": verbs })
}

/// Like [`rule`], for one object.
pub fn rule_for(group: &str, resource: &str, name: &str, verbs: &str) -> Value {
    let mut rule = rule(group, resource, verbs);
    rule["resourceNames"] = json!([name]);
    rule
}

/// A service account, as the subject of a binding.
pub fn account(namespace: &str, name: &str) -> Value {
    json!({ "kind": "ServiceAccount", "namespace": namespace, "name": name })
}

pub fn group(name: &str) -> Value {
    json!({ "kind": "Group", "apiGroup": RBAC, "name": name })
}

/// Rules to add to the cluster's built-in `roles`, such as `admin`.
pub struct Grant {
    pub name: String,
    pub roles: &'static [&'static str],
    pub rules: Value,
}

/// A project's default role bindings. From 3.10 a controller makes them too, but a deployer pod that
/// starts before it has, fails for good.
pub fn of_project(cluster: &Cluster, namespace: &str) -> Vec<Object> {
    if cluster.config.release.product != Product::OpenShift {
        return Vec::new();
    }
    let (rbac, accounts) = (Rbac::of(cluster), format!("system:serviceaccounts:{namespace}"));
    let everyone = match rbac.0 {
        RbacApi::OpenShift => json!({ "kind": "SystemGroup", "name": accounts }),
        RbacApi::V1beta1 | RbacApi::V1 => group(&accounts),
    };
    let given = [
        ("system:deployer", account(namespace, "deployer")),
        ("system:image-builder", account(namespace, "builder")),
        ("system:image-puller", everyone),
    ];
    let bind = |(role, subject): (&str, Value)| {
        rbac.binding(namespace, &format!("{role}s"), Role::Cluster(role), subject).if_absent()
    };
    given.map(bind).into()
}

#[derive(Clone, Copy)]
pub struct Rbac(RbacApi);

impl Rbac {
    /// For objects that exist only on Kubernetes, or on OpenShift 3.10 and later.
    pub const V1: Self = Self(RbacApi::V1);

    pub fn of(cluster: &Cluster) -> Self {
        Self(cluster.config.release.components.rbac)
    }

    fn version(self) -> &'static str {
        match self.0 {
            RbacApi::OpenShift => "authorization.openshift.io/v1",
            RbacApi::V1beta1 => "rbac.authorization.k8s.io/v1beta1",
            RbacApi::V1 => "rbac.authorization.k8s.io/v1",
        }
    }

    fn with_rules(self, kind: &str, metadata: Value, rules: &Value) -> Value {
        json!({ "apiVersion": self.version(), "kind": kind, "metadata": metadata, "rules": rules })
    }

    pub fn cluster_role(self, name: &str, rules: Value) -> Object {
        Object::new(self.with_rules("ClusterRole", json!({ "name": name }), &rules))
    }

    pub fn role(self, namespace: &str, name: &str, rules: Value) -> Object {
        Object::named(self.version(), "Role", Some(namespace), name).with("rules", rules)
    }

    /// The grant as an aggregated ClusterRole, if the release supports aggregation.
    pub fn aggregated(self, grant: &Grant) -> Option<Object> {
        let label = |role| (format!("{RBAC}/aggregate-to-{role}"), "true".into());
        let labels: serde_json::Map<_, _> = grant.roles.iter().map(label).collect();
        let metadata = json!({ "name": grant.name, "labels": labels });
        (self.0 == RbacApi::V1)
            .then(|| Object::new(self.with_rules("ClusterRole", metadata, &grant.rules)))
    }

    /// The grant as rules added to the built-in roles, if the release lacks aggregation.
    pub fn written_in(self, grant: &Grant) -> Vec<Listed> {
        let role = |name| self.with_rules("ClusterRole", json!({ "name": name }), &grant.rules);
        let roles = grant.roles.iter().filter(|_| self.0 != RbacApi::V1);
        roles.map(|name| Listed::new(role(name), "rules")).collect()
    }

    pub fn cluster_binding(self, name: &str, role: &str, subject: Value) -> Object {
        self.bind("ClusterRoleBinding", json!({ "name": name }), Role::Cluster(role), subject)
    }

    pub fn binding(self, namespace: &str, name: &str, role: Role, subject: Value) -> Object {
        self.bind("RoleBinding", json!({ "namespace": namespace, "name": name }), role, subject)
    }

    fn bind(self, kind: &str, metadata: Value, role: Role, subject: Value) -> Object {
        let (role_kind, name) = match role {
            Role::Cluster(name) => ("ClusterRole", name),
            Role::Local(name) => ("Role", name),
        };
        let role = match self.0 {
            RbacApi::OpenShift => json!({ "name": name }),
            RbacApi::V1beta1 | RbacApi::V1 => {
                json!({ "apiGroup": RBAC, "kind": role_kind, "name": name })
            }
        };
        Object::new(json!({
            "apiVersion": self.version(),
            "kind": kind,
            "metadata": metadata,
            "roleRef": role,
            "subjects": [subject],
        }))
    }
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    Cluster(&'a str),
    /// A Role in the binding's namespace.
    Local(&'a str),
}
