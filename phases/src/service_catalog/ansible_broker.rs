//! The broker that offers Ansible playbook bundles.

use cluster::{AnsibleBroker, Wanted, variables::ANSIBLE_BROKER_REMOVE};
use engine::{Step, StepName};
use resources::api::Object;
use serde_json::{Value, json};

use super::{PHASE, broker::Broker};
use crate::{
    Install,
    app::{self, App, Kind},
    component::Component,
    objects::{self, account, cluster_binding, cluster_role, rule},
};

const NAMESPACE: &str = "openshift-ansible-service-broker";
const NAME: &str = "asb";
const GROUP: &str = "automationbroker.io";
const PORT: u16 = 1338;
const CONFIG: &str = "/etc/ansible-service-broker";
const KEYS: &str = "/etc/tls/private";
const KIND: Kind = Kind::DeploymentConfig;
const BROKER: Broker = Broker {
    component: Component {
        removed_by: Some(ANSIBLE_BROKER_REMOVE.about),
        ..Component::new("ansible-service-broker", StepName::new(PHASE.name, "ansible broker"))
    },
    registration: StepName::new(PHASE.name, "register bundles"),
    namespace: NAMESPACE,
    client: "asb-client",
    url: "https://asb.openshift-ansible-service-broker.svc:1338/osb",
};

pub(super) fn steps(install: &Install) -> Vec<Step> {
    let component = &BROKER.component;
    let broker = match &install.cluster.config.hosted.ansible_broker {
        Wanted::On(broker) => broker,
        Wanted::Off => return vec![component.off(KIND)],
        Wanted::Removed => return Vec::new(),
    };
    let labels = json!({ "app": NAMESPACE, "service": NAME });
    let app =
        App { component, kind: KIND, namespace: NAMESPACE, name: NAME, labels, pods: &broker.pods };
    let settings = settings(broker);
    let mut container = app::server(NAME, "HTTPS", PORT, "/healthz");
    let environment = [app::variable("BROKER_CONFIG", format!("{CONFIG}/config.yaml"))];
    container["env"] =
        environment.into_iter().chain(app::proxy_variables(install.cluster)).collect();
    let file = json!({ "configMap": { "name": "broker-config", "items": [{ "key": "broker-config", "path": "config.yaml" }] } });
    let inputs = json!([settings, broker.login]).to_string();
    let workload = app
        .workload(
            install,
            json!({ "serviceAccountName": NAME, "containers": [container] }),
            &[&inputs],
        )
        .mount("config", CONFIG, file)
        .mount_secret("asb-tls", KEYS);
    let login = broker.login.iter().map(|(user, password)| {
        objects::secret(
            NAMESPACE,
            AnsibleBroker::LOGIN,
            &[("username", user), ("password", password)],
        )
    });
    let step = component
        .on(install, &broker.pods.placement)
        .with_all(BROKER.home(NAME))
        .with_all(outside(&broker.sandbox_role))
        .with_all(login)
        .with(objects::config_document(NAMESPACE, "broker-config", "broker-config", settings))
        .with(app.signed_service(&[("port-1338", PORT, PORT)], "asb-tls"));
    vec![app::deploy(step, workload.build()), BROKER.register(install)]
}

pub(super) fn parts(catalog_stays: bool) -> Vec<Object> {
    BROKER.parts(catalog_stays, outside("edit"))
}

fn settings(broker: &AnsibleBroker) -> Value {
    broker.settings.over(json!({
        "dao": { "type": "crd" },
        "log": { "stdout": true },
        "openshift": { "namespace": NAMESPACE },
        "broker": {
            "bootstrap_on_startup": true,
            "recovery": true,
            "ssl_cert": format!("{KEYS}/tls.crt"),
            "ssl_cert_key": format!("{KEYS}/tls.key"),
            // Callers are known by their tokens.
            "auth": [{ "type": "basic", "enabled": false }],
        },
    }))
}

/// What lies outside its namespace: the kinds in which it keeps its state, and rights.
fn outside(sandbox_role: &str) -> Vec<Object> {
    let kinds = ["Bundle", "BundleBinding", "BundleInstance"].map(|kind| {
        let plural = format!("{}s", kind.to_lowercase());
        Object::new(json!({
            "apiVersion": "apiextensions.k8s.io/v1beta1",
            "kind": "CustomResourceDefinition",
            "metadata": { "name": format!("{plural}.{GROUP}") },
            "spec": { "group": GROUP, "version": "v1alpha1", "scope": "Namespaced", "names": { "kind": kind, "plural": plural } },
        }))
    });
    let own = json!([
        rule(GROUP, "bundles bundlebindings bundleinstances", "*"),
        rule("", "namespaces", "create delete"),
        rule("networking.k8s.io", "networkpolicies", "create delete"),
        rule("network.openshift.io", "clusternetworks", "get"),
        rule("network.openshift.io", "netnamespaces", "get update"),
        rule("image.openshift.io", "images", "get list"),
        rule("authentication.k8s.io", "tokenreviews", "create"),
        rule("authorization.k8s.io", "subjectaccessreviews", "create"),
        rule("authorization.openshift.io", "subjectrulesreviews", "create"),
    ]);
    let calls = json!([{ "nonResourceURLs": ["/osb", "/osb/*"], "verbs": ["get", "post", "put", "patch", "delete"] }]);
    // Whoever has the role that a bundle runs with may run one.
    let users: &[&str] = match sandbox_role {
        "view" => &["admin", "edit", "view"],
        "edit" => &["admin", "edit"],
        _ => &["admin"],
    };
    let rights = [
        cluster_role("asb-auth", own),
        cluster_binding("asb-auth", "asb-auth", account(NAMESPACE, NAME)),
        // It hands a bundle its role in whichever project the user names.
        cluster_binding("asb-admin", "admin", account(NAMESPACE, NAME)),
        cluster_role("asb-access", calls),
        cluster_binding("asb-access", "asb-access", account(NAMESPACE, BROKER.client)),
        objects::aggregated_role(
            "asb-user-access",
            users,
            json!([rule(GROUP, "access", "create")]),
        ),
    ];
    kinds.into_iter().chain(rights).collect()
}
