//! OpenShift's router.

use std::collections::BTreeSet;

use cluster::{Cluster, Release, Router};
use distros::Context;
use manifests::{
    objects,
    pod::variable,
    rbac::{READ, rule, rule_for},
};
use resources::api::{Listed, Object};
use serde_json::{Value, json};

use super::DefaultCertificate;
use crate::app::{App, Draft, secret_variable};

const SECURITY: &str = "security.openshift.io";
const CONSTRAINT: &str = "hostnetwork";
const CERTIFICATE: &str = "/etc/pki/tls/private";
const METRICS: &str = "/etc/pki/tls/metrics";

/// RBAC rules beyond `system:router`. A router that serves only some projects reads their labels.
pub(super) fn rules(release: &Release) -> Value {
    let projects = rule("", "namespaces", READ);
    if release.components.grants_constraints {
        return json!([
            rule_for(SECURITY, "securitycontextconstraints", CONSTRAINT, "use"),
            projects
        ]);
    }
    // The router checks who may read its metrics, which this release's `system:router` forbids.
    let reviews = [
        ("authentication.k8s.io", "tokenreviews"),
        ("authorization.k8s.io", "subjectaccessreviews"),
    ];
    reviews.map(|(group, kind)| rule(group, kind, "create")).into_iter().chain([projects]).collect()
}

/// Lists the routers' accounts in the `hostnetwork` SCC, in releases where RBAC cannot grant it.
pub(super) fn host_network(cluster: &Cluster) -> Option<Listed> {
    let user = |it: &Router| format!("system:serviceaccount:{}:{}", it.namespace, it.account);
    let constraint = json!({
        "apiVersion": format!("{SECURITY}/v1"),
        "kind": "SecurityContextConstraints",
        "metadata": { "name": CONSTRAINT },
        "users": cluster.config.hosted.routers.iter().map(user).collect::<BTreeSet<_>>(),
    });
    (!cluster.config.release.components.grants_constraints)
        .then(|| Listed::new(constraint, "users"))
}

pub(super) fn describe(
    context: &Context,
    app: &App,
    router: &Router,
    certificate: &DefaultCertificate,
) -> (Vec<Object>, Draft) {
    let [certs, metrics, stats] =
        ["certs", "metrics-tls", "stats"].map(|end| format!("{}-{end}", router.name));
    let password = context.trust.derive(&format!("statistics of router {}", router.name));
    // haproxy uses two internal ports. They follow from the stats port, which differs between
    // routers on one node.
    let inner = 10443 + 2 * (i32::from(router.stats_port) - 1936).rem_euclid(5000);
    let mut environment = vec![
        variable("ROUTER_SERVICE_NAME", &router.name),
        variable("ROUTER_SERVICE_NAMESPACE", &router.namespace),
        variable("ROUTER_SERVICE_NO_SNI_PORT", inner),
        variable("ROUTER_SERVICE_SNI_PORT", inner + 1),
        variable("EXTENDED_VALIDATION", router.validates_routes),
        variable("DEFAULT_CERTIFICATE_PATH", format!("{CERTIFICATE}/tls.crt")),
        variable("ROUTER_LISTEN_ADDR", format!("0.0.0.0:{}", router.stats_port)),
        variable("ROUTER_METRICS_TYPE", "haproxy"),
        variable("ROUTER_METRICS_TLS_CERT_FILE", format!("{METRICS}/tls.crt")),
        variable("ROUTER_METRICS_TLS_KEY_FILE", format!("{METRICS}/tls.key")),
        // Or it would answer 503 until it has read the routes.
        variable("ROUTER_BIND_PORTS_AFTER_SYNC", true),
        // It reads them only once it has given up waiting for those ports, by default after 30 s.
        variable("MAX_RELOAD_WAIT_TIME", 3),
        variable("STATS_PORT", router.stats_port),
        variable("STATS_USERNAME", "admin"),
        secret_variable("STATS_PASSWORD", &stats, "password"),
    ];
    let ports = ["ROUTER_SERVICE_HTTP_PORT", "ROUTER_SERVICE_HTTPS_PORT"].iter().zip(&router.ports);
    environment.extend(ports.map(|(name, port)| variable(name, port)));
    let mut container = super::container(router, "/healthz");
    if context.cluster.config.release.components.router_has_readiness {
        container["readinessProbe"]["httpGet"]["path"] = "/healthz/ready".into();
    }
    container["env"] = environment.into();
    let spec = json!({ "serviceAccountName": router.account, "hostNetwork": true, "containers": [container] });

    // haproxy reads the key from the certificate's file.
    let both = format!("{}{}", certificate.chain, certificate.key);
    let objects = vec![
        objects::secret(app.namespace, &certs, &[("tls.crt", &both), ("tls.key", certificate.key)]),
        objects::secret(app.namespace, &stats, &[("password", &password)]),
        app.signed_service(&super::ports(router), &metrics),
    ];
    let draft = app.workload(context, spec, &[&both]);
    (objects, draft.mount_secret(&certs, CERTIFICATE).mount_secret(&metrics, METRICS))
}
