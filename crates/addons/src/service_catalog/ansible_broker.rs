//! The broker that offers Ansible playbook bundles.

use cluster::{AnsibleBroker, Wanted, variables::ANSIBLE_BROKER_REMOVE};
use distros::Context;
use engine::{Step, StepName};
use manifests::{
    objects, pod, rbac,
    rbac::{Grant, Rbac, account, rule},
};
use resources::{
    Result,
    api::{Kind, Object, SameStorage, items},
};
use serde_json::{Value, json};

use super::broker::Broker;
use crate::{
    SERVICE_CATALOG,
    app::App,
    on_api,
    shared::{app, component::Component, foreign, local, local::NodeStorage, volumes},
};

const NAMESPACE: &str = AnsibleBroker::NAMESPACE;
const NAME: &str = "asb";
const GROUP: &str = "automationbroker.io";
const PORT: u16 = 1338;
const CONFIG: &str = "/etc/ansible-service-broker";
const KEYS: &str = "/etc/tls/private";
const ETCD_DATA: &str = "/var/lib/broker-etcd";
const VOLUME: StepName = StepName::new(SERVICE_CATALOG, "broker volume");
const IMAGE: StepName = StepName::new(SERVICE_CATALOG, "broker's image");
const KIND: Kind = Kind::DeploymentConfig;
const BROKER: Broker = Broker {
    component: Component {
        removed_by: Some(ANSIBLE_BROKER_REMOVE.about),
        ..Component::new("ansible-service-broker", StepName::new(SERVICE_CATALOG, "ansible broker"))
    },
    registration: StepName::new(SERVICE_CATALOG, "register bundles"),
    namespace: NAMESPACE,
    client: "asb-client",
    url: "https://asb.openshift-ansible-service-broker.svc:1338",
};

pub(super) fn steps(context: &Context) -> Result<Vec<Step>> {
    let steps = own_steps(context);
    // openshift-ansible's has its records in an etcd that ours would not read.
    if context.cluster.config.hosted.ansible_broker.on().is_none_or(|it| it.etcd.is_none()) {
        return Ok(steps);
    }
    // A newer broker needs more rights.
    let rights = |step: Step| match step.id().name {
        IMAGE => step.with(own_role(Rbac::of(context.cluster))),
        _ => step,
    };
    Ok(foreign::kept(context, IMAGE, steps)?.into_iter().map(rights).collect())
}

fn own_steps(context: &Context) -> Vec<Step> {
    let component = &BROKER.component;
    let broker = match &context.cluster.config.hosted.ansible_broker {
        Wanted::On(broker) => broker,
        Wanted::Off => return vec![component.off(context, KIND)],
        Wanted::Removed => {
            let steps = local::erased(context, &local::BROKER).into_iter();
            return steps.map(|step| step.needs_all(super::REMOVE)).collect();
        }
    };
    let labels = json!({ "app": NAMESPACE, "service": NAME });
    let storage = |claim| (claim, NodeStorage::new(context, &local::BROKER, &broker.pods));
    let node_storage = broker.etcd.as_ref().map(storage);
    let pods = node_storage.as_ref().map_or(&broker.pods, |(_, it)| &it.pods);
    let app = App { component, kind: KIND, namespace: NAMESPACE, name: NAME, labels, pods };
    let settings = settings(broker);
    let mut container = app::server(NAME, app::Scheme::Https, PORT, "/healthz");
    let environment = [pod::variable("BROKER_CONFIG", format!("{CONFIG}/config.yaml"))];
    container["env"] =
        environment.into_iter().chain(app::proxy_variables(context.cluster)).collect();
    let file = json!({ "configMap": { "name": "broker-config", "items": [{ "key": "broker-config", "path": "config.yaml" }] } });
    let login = broker.login.as_ref().map(|(user, password)| (user, password.expose()));
    let inputs = json!([settings, login]).to_string();
    let etcd = broker.etcd.as_ref().map(|_| etcd(context));
    let containers: Vec<_> = etcd.into_iter().chain([container]).collect();
    let spec = json!({ "serviceAccountName": NAME, "containers": containers });
    let workload = app.workload(context, spec, &[&inputs]);
    let mut workload = workload.mount("config", CONFIG, file).mount_secret("asb-tls", KEYS);
    let login = login.map(|(user, password)| [("username", &**user), ("password", password)]);
    let login = login.map(|files| objects::secret(NAMESPACE, AnsibleBroker::LOGIN, &files));
    let (mut step, mut steps) = (component.on(context, &pods.placement), Vec::new());
    if let Some((claim, node_storage)) = &node_storage {
        let home = on_api(VOLUME).with(objects::project(NAMESPACE, ""));
        steps.push(volumes::volume_and_claim(claim, home));
        let (path, place) =
            (app.path_in(context.cluster, NAMESPACE), SameStorage::place_of_claim(&claim.name));
        step = volumes::mounted_by(context, claim, node_storage.begin(component).needs_all(VOLUME))
            .warns_unless(local::BROKER.same_storage(vec![path], place));
        let volume = json!({ "persistentVolumeClaim": { "claimName": claim.name } });
        workload =
            workload.mount(local::BROKER.in_pod.volume, ETCD_DATA, volume).stops_before_starting();
    }
    let step = step
        .with_all(BROKER.home(NAME))
        .with_all(rbac::of_project(context.cluster, NAMESPACE))
        .with_all(outside(context, &broker.sandbox_role))
        .with_all(Rbac::of(context.cluster).written_in(&for_users(&broker.sandbox_role)))
        .with_all(login)
        .with(config_map(context, settings))
        .with(app.signed_service(&[("port-1338", PORT, PORT)], "asb-tls"));
    let path = context.cluster.config.release.components.ansible_broker_path;
    let step = app::deploy(step, workload.build());
    match &node_storage {
        Some((_, node_storage)) => steps.extend(node_storage.around(step)),
        None => steps.push(step),
    }
    steps.push(BROKER.register(context, path));
    steps
}

/// The broker's etcd is a sidecar that listens on loopback, so that no other pod can reach it.
fn etcd(context: &Context) -> Value {
    const URL: &str = "http://127.0.0.1:2379";
    // The broker exits if etcd does not answer, and this hook holds its container back. OKD's
    // etcd image is Alpine, which has no bash.
    let answers = format!(
        "for _ in $(seq 20); do ETCDCTL_API=3 etcdctl --endpoints={URL} get health && exit; sleep 1; done; exit 1"
    );
    json!({
        "name": "etcd",
        "image": context.cluster.config.software.etcd_image,
        "command": [
            "etcd",
            format!("--data-dir={ETCD_DATA}/data"),
            format!("--listen-client-urls={URL}"),
            format!("--advertise-client-urls={URL}"),
            "--enable-v2=true",
        ],
        "lifecycle": { "postStart": { "exec": { "command": ["/bin/sh", "-c", answers] } } },
    })
}

pub(super) fn parts(context: &Context, catalog_stays: bool) -> Vec<Object> {
    let mut parts = BROKER.parts(catalog_stays, outside(context, "edit"));
    if context.cluster.config.release.components.ansible_broker_has_etcd {
        parts.push(Object::named("v1", "PersistentVolume", None, AnsibleBroker::LOCAL_VOLUME));
    }
    parts
}

fn settings(broker: &AnsibleBroker) -> Value {
    let store = match broker.etcd {
        Some(_) => json!({ "etcd_host": "127.0.0.1", "etcd_port": 2379 }),
        None => json!({ "type": "crd" }),
    };
    broker.settings.over(json!({
        "dao": store,
        "log": { "stdout": true },
        "openshift": { "namespace": NAMESPACE },
        "broker": {
            "bootstrap_on_startup": true,
            "recovery": true,
            "ssl_cert": format!("{KEYS}/tls.crt"),
            "ssl_cert_key": format!("{KEYS}/tls.key"),
            // Callers authenticate with bearer tokens instead.
            "auth": [{ "type": "basic", "enabled": false }],
        },
    }))
}

fn config_map(context: &Context, settings: Value) -> Object {
    let names_no_bundle =
        items(&settings["registry"]).iter().all(|it| it["white_list"][0].is_null());
    let map = objects::config_document(NAMESPACE, "broker-config", "broker-config", settings);
    // openshift-ansible's broker offers some even so, and they may be in use.
    if names_no_bundle && context.adopted.is_some() { map.yielding("registry") } else { map }
}

/// The broker's cluster-scoped objects: the CRDs that hold its state, and its RBAC.
fn outside(context: &Context, sandbox_role: &str) -> Vec<Object> {
    let (rbac, release) = (Rbac::of(context.cluster), context.cluster.config.release.components);
    let kinds = ["Bundle", "BundleBinding", "BundleInstance"].map(|kind| {
        let plural = format!("{}s", kind.to_lowercase());
        let spec = json!({ "group": GROUP, "version": "v1alpha1", "scope": "Namespaced", "names": { "kind": kind, "plural": plural } });
let (version, name) = ("apiextensions.k8s.io/v1beta1", format!("{plural}.{GROUP}"));
Object::named(version, "CustomResourceDefinition", None, &name).with("spec", spec)
    });
    let path = release.ansible_broker_path;
    let calls = json!([{ "nonResourceURLs": [path, format!("{path}/*")], "verbs": ["get", "post", "put", "patch", "delete"] }]);
    let granted = [
        own_role(rbac),
        rbac.cluster_binding("asb-auth", "asb-auth", account(NAMESPACE, NAME)),
        // The broker needs `admin` to grant a bundle its role in whichever project the user names.
        rbac.cluster_binding("asb-admin", "admin", account(NAMESPACE, NAME)),
        rbac.cluster_role("asb-access", calls),
        rbac.cluster_binding("asb-access", "asb-access", account(NAMESPACE, BROKER.client)),
    ];
    let kinds = kinds.into_iter().filter(|_| !release.ansible_broker_has_etcd);
    kinds.chain(granted).chain(rbac.aggregated(&for_users(sandbox_role))).collect()
}

fn own_role(rbac: Rbac) -> Object {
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
    rbac.cluster_role("asb-auth", own)
}

/// Whoever has the role that a bundle runs with may run one.
fn for_users(sandbox_role: &str) -> Grant {
    let roles: &[&str] = match sandbox_role {
        "view" => &["admin", "edit", "view"],
        "edit" => &["admin", "edit"],
        _ => &["admin"],
    };
    Grant { name: "asb-user-access".into(), roles, rules: json!([rule(GROUP, "access", "create")]) }
}
