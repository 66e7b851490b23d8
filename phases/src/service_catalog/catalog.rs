//! The catalog's API server and controller manager, on every master.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use cluster::{Catalog, CatalogBuild, Host, Wanted, variables::CATALOG_REMOVE};
use engine::{Step, StepName};
use resources::{
    Result,
    api::{Found, Object, holds},
    system::Holds,
};
use serde_json::{Value, json};

use super::{
    GROUP, PHASE,
    catalog_rights::{for_users, outside},
};
use crate::{
    Install,
    app::{self, App, Kind},
    component::{Component, on_api, with_network},
    etcd, network, objects,
    rights::{Rights, Role, account, rule},
    trust::{Ca, Served},
};

pub(super) const NAMESPACE: &str = "kube-service-catalog";
pub(super) const CONTROLLER: &str = "service-catalog-controller";
pub(super) const SERVER: &str = "service-catalog-apiserver";
const PORT: u16 = 6443;
const PLUGINS: &str =
    "DefaultServicePlan,ServiceBindingsLifecycle,ServicePlanChangeValidator,BrokerAuthSarCheck";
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
        Wanted::Off => return Ok(vec![CATALOG.off(install, Kind::DaemonSet)]),
        Wanted::Removed => return Ok(Vec::new()),
    };
    let accounts = [SERVER, CONTROLLER].map(|name| objects::service_account(NAMESPACE, name));
    let rights = Rights::of(install.cluster);
    let lock =
        if build(install) >= CatalogBuild::ConfigMapLease { "configmaps" } else { "endpoints" };
    let lease =
        rights.role(NAMESPACE, "lease", json!([rule("", lock, "get list watch create update")]));
    let access = on_api(ACCESS)
        .with(objects::project(NAMESPACE, ""))
        .with_all(accounts)
        .with(lease)
        .with(rights.binding(
            NAMESPACE,
            "lease",
            Role::Local("lease"),
            account(NAMESPACE, CONTROLLER),
        ))
        .with_all(outside(rights))
        .with_all(for_users().iter().flat_map(|grant| rights.written_in(grant)));
    // A registered API that does not answer breaks every client's discovery, so it comes second.
    let registration = api_service(install, install.trust.authority(Ca::Catalog));
    let available = Found::new("the catalog's API", registration.path(), |service| {
        holds(service, "Available", "it has not been tried yet")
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
pub(super) fn parts(install: &Install) -> Vec<Object> {
    let own = [api_service(install, ""), objects::project(NAMESPACE, "")];
    own.into_iter().chain(outside(Rights::of(install.cluster))).collect()
}

fn build(install: &Install) -> CatalogBuild {
    install.cluster.config.release.components.catalog
}

fn api_service(install: &Install, authority: &str) -> Object {
    Object::new(json!({
        "apiVersion": install.cluster.config.release.components.api_services,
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

/// A container that serves TLS, with the flags for it.
fn secure(install: &Install, name: &str) -> (Value, Vec<String>) {
    let mut container = app::server(name, app::Scheme::Https, PORT, "/healthz");
    if build(install) >= CatalogBuild::Secure {
        container["readinessProbe"]["httpGet"]["path"] = "/healthz/ready".into();
    }
    (
        container,
        vec![
            format!("--secure-port={PORT}"),
            format!("--tls-cert-file={KEYS}/tls.crt"),
            format!("--tls-private-key-file={KEYS}/tls.key"),
        ],
    )
}

fn spec(
    catalog: &Catalog,
    (mut container, serving): (Value, Vec<String>),
    account: &str,
    flags: &[String],
) -> Value {
    container["command"] = json!(["/usr/bin/service-catalog", container["name"]]);
    let gates: Vec<_> =
        catalog.feature_gates.iter().map(|(gate, is_on)| format!("{gate}={is_on}")).collect();
    let gates = [format!("--feature-gates={}", gates.join(","))];
    container["args"] = json!([&serving[..], &gates, flags].concat());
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
    let admission = match build(install) {
        CatalogBuild::First | CatalogBuild::ConfigMapLease => {
            "--admission-control=KubernetesNamespaceLifecycle"
        }
        CatalogBuild::Secure => "--enable-admission-plugins=KubernetesNamespaceLifecycle",
        CatalogBuild::SharedAdmission => "--enable-admission-plugins=NamespaceLifecycle",
    };
    let flags = [
        format!("--etcd-servers={}", etcd::client_urls(install.cluster).join(",")),
        format!("--etcd-cafile={KEYS}/etcd-ca.crt"),
        format!("--etcd-certfile={KEYS}/etcd-client.crt"),
        format!("--etcd-keyfile={KEYS}/etcd-client.key"),
        format!("{admission},{PLUGINS}"),
    ];
    let workload = app.workload(
        install,
        spec(catalog, secure(install, app.name), SERVER, &flags),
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
        (CatalogBuild::First, format!("--leader-election-namespace={NAMESPACE}")),
        (CatalogBuild::ConfigMapLease, "--leader-elect-resource-lock=configmaps".into()),
        (CatalogBuild::Secure, format!("--cluster-id-configmap-namespace={NAMESPACE}")),
        (CatalogBuild::First, "--broker-relist-interval=5m".into()),
    ];
    let flags: Vec<_> = flags
        .into_iter()
        .filter(|(since, _)| build(install) >= *since)
        .map(|(_, flag)| flag)
        .collect();
    let workload = |server| app.workload(install, spec(catalog, server, CONTROLLER, &flags), &[]);
    let step = with_network(install, Step::on_cluster(CONTROLLERS));
    if build(install) < CatalogBuild::Secure {
        let plain = (
            app::server(app.name, app::Scheme::Http, 8080, "/healthz"),
            vec!["--port=8080".into()],
        );
        return app::deploy(step, workload(plain).build());
    }
    app::deploy(
        step.with(app.signed_service(&[("secure", 443, PORT)], "controllermanager-ssl")),
        workload(secure(install, app.name)).mount_secret("controllermanager-ssl", KEYS).build(),
    )
}
