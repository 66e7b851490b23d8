//! The catalog's API server and controller manager, on every master.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use cluster::{Catalog, Host, Wanted, variables::CATALOG_REMOVE};
use engine::{Step, StepName};
use resources::{
    Result,
    api::{Found, Object, condition, text},
    system::Holds,
};
use serde_json::{Value, json};

use super::{GROUP, PHASE};
use crate::{
    Install,
    app::{self, App, Kind},
    component::{Component, on_api, with_network},
    etcd, network,
    objects::{self, READ, WRITE, account, cluster_binding, cluster_role, group, rule},
    trust::{Ca, Served},
};

pub(super) const NAMESPACE: &str = "kube-service-catalog";
pub(super) const CONTROLLER: &str = "service-catalog-controller";
const SERVER: &str = "service-catalog-apiserver";
const PORT: u16 = 6443;
const KEYS: &str = "/var/run/kubernetes-service-catalog";

const CATALOG: Component = Component {
    removed_by: Some(CATALOG_REMOVE.about),
    ..Component::new("service-catalog", StepName::new(PHASE.name, "api server"))
};
const ACCESS: StepName = StepName::new(PHASE.name, "access");
const API: StepName = StepName::new(PHASE.name, "api");
const SERVED: StepName = StepName::new(PHASE.name, "served");
pub(super) const CONTROLLERS: StepName = StepName::new(PHASE.name, "controllers");

pub(super) fn steps(install: &Install) -> Result<Vec<Step>> {
    let catalog = match &install.cluster.config.hosted.catalog {
        Wanted::On(catalog) => catalog,
        Wanted::Off => return Ok(vec![CATALOG.off(Kind::DaemonSet)]),
        Wanted::Removed => return Ok(Vec::new()),
    };
    let accounts = [SERVER, CONTROLLER].map(|name| objects::service_account(NAMESPACE, name));
    let lease = objects::role(
        NAMESPACE,
        "lease",
        json!([rule("", "configmaps", "get list watch create update")]),
    );
    let access = on_api(ACCESS)
        .with(objects::project(NAMESPACE, ""))
        .with_all(accounts)
        .with(lease)
        .with(objects::binding(
            NAMESPACE,
            "lease",
            ("Role", "lease"),
            account(NAMESPACE, CONTROLLER),
        ))
        .with_all(rights());
    // A registered API that does not answer breaks every client's discovery, so it comes second.
    let registration = api_service(install.trust.authority(Ca::Catalog));
    let available =
        Found::new("the catalog's API", registration.path(), |service| {
            match condition(service, "Available") {
                Some(available) if available["status"] == "True" => Ok(()),
                other => Err(other
                    .map_or("it has not been tried yet", |it| text(it, "/message"))
                    .to_owned()),
            }
        });
    let mut steps = vec![
        // It calls brokers in other projects.
        network::make_global(install.cluster, NAMESPACE, access),
        api_server(install, catalog)?.needs_all(ACCESS),
        with_network(install, Step::on_cluster(API))
            .needs_all(CATALOG.step)
            .with(registration)
            .until(available.within(90)),
    ];
    steps.extend(install.cluster.masters().map(|master| served(install, master)));
    steps.push(controllers(install, catalog).needs_all(SERVED));
    Ok(steps)
}

/// A master may call the API available well before it passes requests on, and the controller
/// manager exits if it meets that.
fn served(install: &Install, master: &Host) -> Step {
    let url = format!("{}/apis/{GROUP}/v1beta1", install.cluster.url_at(master.ip));
    let trust = ["--cacert", install.plane.layout().node_ca];
    let answers =
        Holds::answers("the catalog's API to answer here", &url, &trust, "clusterservicebrokers");
    with_network(install, Step::on(&master.name, SERVED)).needs_all(API).until(answers)
}

/// In the order in which to delete them. What it stored in etcd stays.
pub(super) fn parts() -> Vec<Object> {
    [api_service(""), objects::project(NAMESPACE, "")].into_iter().chain(rights()).collect()
}

fn api_service(authority: &str) -> Object {
    Object::new(json!({
        "apiVersion": "apiregistration.k8s.io/v1",
        "kind": "APIService",
        "metadata": { "name": format!("v1beta1.{GROUP}") },
        "spec": {
            "group": GROUP,
            "version": "v1beta1",
            "service": { "namespace": NAMESPACE, "name": "apiserver" },
            "caBundle": BASE64_STANDARD.encode(authority),
            "groupPriorityMinimum": 20,
            "versionPriority": 10,
        },
    }))
}

fn app<'a>(catalog: &'a Catalog, name: &'a str) -> App<'a> {
    App {
        component: &CATALOG,
        kind: Kind::DaemonSet,
        namespace: NAMESPACE,
        name,
        labels: json!({ "app": name }),
        pods: &catalog.pods,
    }
}

fn spec(catalog: &Catalog, name: &str, account: &str, flags: &[String]) -> Value {
    let mut container = app::server(name, "HTTPS", PORT, "/healthz");
    container["readinessProbe"]["httpGet"]["path"] = "/healthz/ready".into();
    container["command"] = json!(["/usr/bin/service-catalog", name]);
    let gates = format!(
        "--feature-gates=OriginatingIdentity=true,AsyncBindingOperations={},NamespacedServiceBroker={}",
        catalog.binds_asynchronously, catalog.has_namespaced_brokers
    );
    let common = [
        format!("--secure-port={PORT}"),
        format!("--tls-cert-file={KEYS}/tls.crt"),
        format!("--tls-private-key-file={KEYS}/tls.key"),
        gates,
    ];
    container["args"] = json!([&common, flags].concat());
    json!({ "serviceAccountName": account, "containers": [container] })
}

/// It has a certificate of its own for etcd, so it mounts nothing of the master's.
fn api_server(install: &Install, catalog: &Catalog) -> Result<Step> {
    let (trust, app) = (&install.trust, app(catalog, "apiserver"));
    let (serving, client) = (trust.served(Served::Catalog)?, trust.served(Served::CatalogEtcd)?);
    let files = [
        ("tls.crt", serving.certificate.pem()),
        ("tls.key", serving.key.pem()),
        ("etcd-client.crt", client.certificate.pem()),
        ("etcd-client.key", client.key.pem()),
        ("etcd-ca.crt", trust.authority(Ca::Etcd)),
    ];
    let flags = [
        format!("--etcd-servers={}", etcd::client_urls(install.cluster).join(",")),
        format!("--etcd-cafile={KEYS}/etcd-ca.crt"),
        format!("--etcd-certfile={KEYS}/etcd-client.crt"),
        format!("--etcd-keyfile={KEYS}/etcd-client.key"),
        "--enable-admission-plugins=NamespaceLifecycle,DefaultServicePlan,ServiceBindingsLifecycle,ServicePlanChangeValidator,BrokerAuthSarCheck".into(),
    ];
    let workload = app.workload(
        install,
        spec(catalog, app.name, SERVER, &flags),
        &files.map(|(_, content)| content),
    );
    let step = CATALOG
        .on(install, &catalog.pods.placement)
        .with(objects::secret(NAMESPACE, "apiserver-ssl", &files))
        .with(Object::new(app.service(&[("secure", 443, PORT)])));
    Ok(app::deploy(step, workload.mount_secret("apiserver-ssl", KEYS).build()))
}

fn controllers(install: &Install, catalog: &Catalog) -> Step {
    let app = app(catalog, "controller-manager");
    let flags = [
        format!("--leader-election-namespace={NAMESPACE}"),
        "--leader-elect-resource-lock=configmaps".into(),
        format!("--cluster-id-configmap-namespace={NAMESPACE}"),
        "--broker-relist-interval=5m".into(),
    ];
    let workload = app.workload(install, spec(catalog, app.name, CONTROLLER, &flags), &[]);
    let step = with_network(install, Step::on_cluster(CONTROLLERS))
        .with(app.signed_service(&[("secure", 443, PORT)], "controllermanager-ssl"));
    app::deploy(step, workload.mount_secret("controllermanager-ssl", KEYS).build())
}

/// What lies outside its namespace: the rights of its servers, and of its users.
fn rights() -> Vec<Object> {
    const OF_PROJECTS: &str =
        "servicebrokers serviceclasses serviceplans serviceinstances servicebindings";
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
        [cluster_role(name, rules), cluster_binding(name, name, subject)]
    });
    let users = [("admin", WRITE), ("edit", WRITE), ("view", READ)].map(|(role, verbs)| {
        objects::aggregated_role(
            &format!("system:service-catalog:aggregate-to-{role}"),
            &[role],
            json!([rule(GROUP, OF_PROJECTS, verbs)]),
        )
    });
    granted.chain(users).chain(super::broker::delegation(SERVER, server)).collect()
}
