//! The catalog's API server and controller manager, on every master.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use cluster::{Catalog, CatalogBuild, Cluster, Wanted, variables::CATALOG_REMOVE};
use distros::{CATALOG_KEYS, Context};
use engine::{Step, StepName};
use manifests::{
    objects,
    rbac::{Rbac, Role, account, rule},
};
use resources::{
    Result,
    api::{ApiCondition, Kind, Object, holds},
};
use serde_json::{Value, json};
use trust::{Ca, Served};

use super::{
    GROUP,
    catalog_rbac::{for_users, outside},
    reach::{self, CONNECTED, SERVED},
};
use crate::{
    SERVICE_CATALOG,
    app::App,
    on_api,
    shared::{
        app,
        component::{Component, make_global, with_network, with_nodes},
    },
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
    ..Component::new("service-catalog", StepName::new(SERVICE_CATALOG, "api server"))
};
const ACCESS: StepName = StepName::new(SERVICE_CATALOG, "access");
const API: StepName = StepName::new(SERVICE_CATALOG, "api");
pub(super) const CONTROLLERS: StepName = StepName::new(SERVICE_CATALOG, "controllers");

pub(super) fn steps(context: &Context) -> Result<Vec<Step>> {
    let catalog = match &context.cluster.config.hosted.catalog {
        Wanted::On(catalog) => catalog,
        Wanted::Off => return Ok(vec![CATALOG.off(context, Kind::DaemonSet)]),
        Wanted::Removed => return Ok(Vec::new()),
    };
    let accounts = [SERVER, CONTROLLER].map(|name| objects::service_account(NAMESPACE, name));
    let rbac = Rbac::of(context.cluster);
    let lock =
        if build(context) >= CatalogBuild::ConfigMapLease { "configmaps" } else { "endpoints" };
    let lease =
        rbac.role(NAMESPACE, "lease", json!([rule("", lock, "get list watch create update")]));
    let controller = account(NAMESPACE, CONTROLLER);
    let access = on_api(ACCESS)
        .with(objects::project(NAMESPACE, ""))
        .with_all(accounts)
        .with(lease)
        .with(rbac.binding(NAMESPACE, "lease", Role::Local("lease"), controller))
        .with_all(outside(rbac))
        .with_all(for_users().iter().flat_map(|grant| rbac.written_in(grant)));
    // An APIService that does not answer breaks all clients' discovery, so the server starts first.
    let registration = api_service(context, context.trust.authority(Ca::Catalog));
    let available = ApiCondition::new("the catalog's API", registration.path(), |service| {
        holds(service, "Available", "it has not been tried yet")
    });
    let mut steps = vec![
        // The catalog calls brokers in other projects.
        make_global(context.cluster, NAMESPACE, access),
        api_server(context, catalog)?.needs_all(ACCESS).follows(CONNECTED),
        with_network(context, Step::on_cluster(API))
            .needs_all(CATALOG.step)
            .with(registration)
            .until(available.within(90)),
    ];
    let connected = reach::reconnections(context).into_iter();
    steps.extend(connected.map(|it| with_nodes(context, it, &catalog.pods.placement)));
    let served = context.cluster.masters().map(|it| reach::served(context, it));
    steps.extend(served.map(|it| with_network(context, it).needs_all(API)));
    steps.push(controllers(context, catalog).needs_all(SERVED));
    Ok(steps)
}

/// The catalog's objects, in deletion order. Its data in etcd is not deleted.
pub(super) fn parts(context: &Context) -> Vec<Object> {
    let own = [api_service(context, ""), objects::project(NAMESPACE, "")];
    own.into_iter().chain(outside(Rbac::of(context.cluster))).collect()
}

fn build(context: &Context) -> CatalogBuild {
    context.cluster.config.release.components.catalog
}

fn api_service(context: &Context, authority: &str) -> Object {
    Object::new(json!({
        "apiVersion": context.cluster.config.release.components.api_services,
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
    let (kind, labels) = (Kind::DaemonSet, json!({ "app": name }));
    App { component: &CATALOG, kind, namespace: NAMESPACE, name, labels, pods: &catalog.pods }
}

/// A container that serves TLS, with the flags for it.
fn secure(context: &Context, name: &str) -> (Value, Vec<String>) {
    let mut container = app::server(name, app::Scheme::Https, PORT, "/healthz");
    if build(context) >= CatalogBuild::Secure {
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

/// The catalog API server's serving certificate, and its client certificate for etcd.
pub(super) fn certificates(cluster: &Cluster) -> [Served; 2] {
    let (days, stem) = (cluster.config.lifetimes, |name| format!("{CATALOG_KEYS}/{name}"));
    let names = [".svc", ".svc.cluster.local", ""].map(|end| format!("apiserver.{NAMESPACE}{end}"));
    [
        Served::new(stem("apiserver"), Ca::Catalog, &names[0], &names, days.master),
        Served::new(stem("etcd-client"), Ca::Etcd, "service-catalog", &[], days.etcd),
    ]
}

/// The server has its own etcd client certificate, so it mounts none of the master's files.
fn api_server(context: &Context, catalog: &Catalog) -> Result<Step> {
    let (trust, app) = (&context.trust, app(catalog, "apiserver"));
    let [serving, client] = certificates(context.cluster).map(|it| trust.served(&it));
    let (serving, client) = (serving?, client?);
    let files = [
        ("tls.crt", serving.certificate.pem()),
        ("tls.key", serving.key.pem()),
        ("etcd-client.crt", client.certificate.pem()),
        ("etcd-client.key", client.key.pem()),
        ("etcd-ca.crt", trust.authority(Ca::Etcd)),
    ];
    let admission = match build(context) {
        CatalogBuild::First | CatalogBuild::ConfigMapLease => {
            "--admission-control=KubernetesNamespaceLifecycle"
        }
        CatalogBuild::Secure => "--enable-admission-plugins=KubernetesNamespaceLifecycle",
        CatalogBuild::SharedAdmission => "--enable-admission-plugins=NamespaceLifecycle",
    };
    let flags = [
        format!("--etcd-servers={}", context.cluster.etcd_urls().join(",")),
        format!("--etcd-cafile={KEYS}/etcd-ca.crt"),
        format!("--etcd-certfile={KEYS}/etcd-client.crt"),
        format!("--etcd-keyfile={KEYS}/etcd-client.key"),
        format!("{admission},{PLUGINS}"),
    ];
    let spec = spec(catalog, secure(context, app.name), SERVER, &flags);
    let workload = app.workload(context, spec, &files.map(|(_, content)| content));
    let step = with_nodes(context, Step::on_cluster(CATALOG.step), &catalog.pods.placement)
        .with(objects::secret(NAMESPACE, "apiserver-ssl", &files))
        .with(Object::new(app.service(&[("secure", 443, PORT)])));
    Ok(app::deploy(step, workload.mount_secret("apiserver-ssl", KEYS).build()))
}

fn controllers(context: &Context, catalog: &Catalog) -> Step {
    let app = app(catalog, "controller-manager");
    let flags = [
        (CatalogBuild::First, format!("--leader-election-namespace={NAMESPACE}")),
        (CatalogBuild::ConfigMapLease, "--leader-elect-resource-lock=configmaps".into()),
        (CatalogBuild::Secure, format!("--cluster-id-configmap-namespace={NAMESPACE}")),
        (CatalogBuild::First, "--broker-relist-interval=5m".into()),
    ];
    let has = |(since, flag)| (build(context) >= since).then_some(flag);
    let flags = Vec::from_iter(flags.into_iter().filter_map(has));
    let workload = |server| app.workload(context, spec(catalog, server, CONTROLLER, &flags), &[]);
    let step = with_network(context, Step::on_cluster(CONTROLLERS));
    if build(context) < CatalogBuild::Secure {
        let plain = (
            app::server(app.name, app::Scheme::Http, 8080, "/healthz"),
            vec!["--port=8080".into()],
        );
        return app::deploy(step, workload(plain).build());
    }
    app::deploy(
        step.with(app.signed_service(&[("secure", 443, PORT)], "controllermanager-ssl")),
        workload(secure(context, app.name)).mount_secret("controllermanager-ssl", KEYS).build(),
    )
}
