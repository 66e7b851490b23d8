//! RBAC for the catalog's servers and its users.

use manifests::rbac::{Grant, READ, Rbac, WRITE, account, group, rule};
use resources::api::Object;
use serde_json::json;

use super::{
    GROUP,
    catalog::{CONTROLLER, NAMESPACE, SERVER},
};

/// The roles and bindings outside the catalog's namespace.
pub(super) fn outside(rbac: Rbac) -> Vec<Object> {
    const STATUSES: &str = "clusterservicebrokers/status clusterserviceclasses/status clusterserviceplans/status \
        servicebrokers/status serviceclasses/status serviceplans/status serviceinstances/status \
        serviceinstances/reference servicebindings/status servicebindings/finalizers";
    let (server, controller) = (account(NAMESPACE, SERVER), account(NAMESPACE, CONTROLLER));
    let namespaces = rule("", "namespaces", READ);
    let webhooks = rule(
        "admissionregistration.k8s.io",
        "mutatingwebhookconfigurations validatingwebhookconfigurations",
        READ,
    );
    let of_controller = json!([
        namespaces,
        rule("", "secrets", WRITE),
        rule("", "events", "create patch"),
        rule(GROUP, "clusterservicebrokers servicebrokers serviceinstances servicebindings", READ),
        rule(GROUP, "clusterserviceclasses clusterserviceplans serviceclasses serviceplans", WRITE),
        rule(GROUP, STATUSES, "update"),
    ]);
    let granted = [
        (SERVER, json!([namespaces, webhooks]), server.clone()),
        (CONTROLLER, of_controller, controller),
        (
            "servicecatalog-serviceclass-viewer",
            json!([rule(GROUP, "clusterserviceclasses clusterserviceplans", READ)]),
            group("system:authenticated"),
        ),
        // The kubelet's probe has no credentials.
        (
            "service-catalog-readiness",
            json!([{ "nonResourceURLs": ["/healthz/ready"], "verbs": ["get"] }]),
            group("system:unauthenticated"),
        ),
    ];
    let granted = granted.into_iter().flat_map(|(name, rules, subject)| {
        [rbac.cluster_role(name, rules), rbac.cluster_binding(name, name, subject)]
    });
    let users = for_users().into_iter().filter_map(|grant| rbac.aggregated(&grant));
    granted.chain(users).chain(super::broker::delegation(rbac, SERVER, server)).collect()
}

pub(super) fn for_users() -> [Grant; 3] {
    const OF_PROJECTS: &str =
        "servicebrokers serviceclasses serviceplans serviceinstances servicebindings";
    [(&["admin"], WRITE), (&["edit"], WRITE), (&["view"], READ)].map(|(roles @ [role], verbs)| {
        Grant {
            name: format!("system:service-catalog:aggregate-to-{role}"),
            roles,
            rules: json!([rule(GROUP, OF_PROJECTS, verbs)]),
        }
    })
}
