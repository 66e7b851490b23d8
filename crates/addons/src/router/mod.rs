//! The routers: pods on the host network, which forward requests by host name.

mod gate;
mod haproxy;
mod traefik;
mod verify;

use std::collections::BTreeSet;

use cluster::{Cluster, Hosted, Product, Router};
use distros::Context;
use engine::{Step, StepName};
use manifests::{objects, rbac, rbac::Rbac};
use resources::{Result, api::Object};
use serde_json::{Value, json};
pub(super) use traefik::{registry_ingress_annotations, registry_service_annotations, reserve};
use trust::{Ca, Served};

use crate::{
    Addon, HOSTED,
    app::App,
    projects::PROJECTS,
    shared::{
        app,
        component::{Component, make_global, with_pods},
        foreign, former,
    },
};

pub(crate) const ADDON: Addon = Addon {
    pods: |cluster| cluster.config.hosted.routers.iter().map(|it| &it.pods).collect(),
    certificates: |cluster| {
        let is_needed = cluster.config.hosted.routers.iter().any(|it| it.certificate.is_none());
        Vec::from_iter(is_needed.then(|| own_certificate(cluster)))
    },
    tests: verify::steps,
    ..Addon::new(HOSTED, steps)
};

const ROUTER: Component = Component::new("router", StepName::new(HOSTED, "routers"));
const IMAGE: StepName = StepName::new(HOSTED, "routers' image");
const ROLE: &str = "install:router";

/// The router's default certificate and key, in PEM.
struct DefaultCertificate<'a> {
    chain: String,
    key: &'a str,
}

fn steps(context: &Context) -> Result<Vec<Step>> {
    let is_traefik = context.cluster.config.release.product == Product::Kubernetes;
    let gates = context.cluster.nodes().filter(|_| is_traefik).map(|it| gate::step(context, it));
    foreign::kept(context, IMAGE, [step(context)?].into_iter().chain(gates).collect())
}

fn step(context: &Context) -> Result<Step> {
    let (config, kind) = (&context.cluster.config, app::native_kind(context.cluster));
    let routers = &config.hosted.routers;
    if routers.is_empty() {
        return Ok(ROUTER.off(context, kind));
    }
    let has_moved = |it: &Router| {
        config.release.product == Product::Kubernetes && it.namespace != former::NAMESPACE
    };
    let wanted = routers.iter().flat_map(|it| {
        let namespaces =
            [it.namespace.as_str()].into_iter().chain(has_moved(it).then_some(former::NAMESPACE));
        namespaces.map(|namespace| format!("{namespace}/{}", it.name))
    });
    let wanted = wanted.collect();
    let mut step = Step::on_cluster(ROUTER.step)
        .needs_all(PROJECTS)
        .warns_unless(ROUTER.no_leftovers(context, kind, wanted))
        .with_all(access(context))
        .with_all(haproxy::host_network(context.cluster));
    // The SDN already lets every project reach `default`.
    let namespaces = BTreeSet::from_iter(routers.iter().map(|it| it.namespace.as_str()));
    for namespace in namespaces.into_iter().filter(|it| *it != "default") {
        step = make_global(context.cluster, namespace, step);
    }
    for (router, index) in routers.iter().zip(0..) {
        let Router { name, namespace, pods, .. } = router;
        let labels = json!({ "router": name });
        let app = App { component: &ROUTER, kind, namespace, name, labels, pods };
        let certificate = certificate(context, router)?;
        let (objects, draft) = match config.release.product {
            Product::OpenShift => haproxy::describe(context, &app, router, &certificate),
            Product::Kubernetes => {
                traefik::describe(context, &app, router, index == 0, &certificate)?
            }
        };
        step = with_pods(context, step, &pods.placement).with_all(objects);
        step = app::deploy(step, draft.stops_before_starting().edited(&router.edits).build());
        if has_moved(router) {
            step = step
                .with(former::deployment(name, namespace))
                .with(former::core("Service", name))
                .with(former::core("Secret", &format!("{name}-certs")));
        }
    }
    // Old service accounts are deleted last, since several routers may share one.
    let (moved, others): (Vec<_>, Vec<_>) = routers.iter().partition(|it| has_moved(it));
    let mut accounts: BTreeSet<_> = moved.iter().map(|it| &it.account).collect();
    accounts.retain(|account| !others.iter().any(|it| it.account == **account));
    for account in accounts {
        step = step
            .with(former::cluster_binding(&format!("{ROLE}:{}:{account}", former::NAMESPACE)))
            .with(former::core("ServiceAccount", account));
    }
    Ok(step)
}

/// What routers may share: their namespaces, accounts and role.
fn access(context: &Context) -> Vec<Object> {
    let config = &context.cluster.config;
    let routers = config.hosted.routers.iter();
    let accounts: BTreeSet<_> =
        routers.map(|router| (&router.namespace, &router.account)).collect();
    let mut namespaces: BTreeSet<_> = accounts.iter().map(|(namespace, _)| *namespace).collect();
    namespaces.retain(|name| {
        !["default", Hosted::SYSTEM].contains(&name.as_str())
            && !config.hosted.projects.contains_key(*name)
    });
    let (rules, roles) = match config.release.product {
        Product::OpenShift => (haproxy::rules(config.release), &[ROLE, "system:router"][..]),
        Product::Kubernetes => (traefik::rules(), &[ROLE][..]),
    };
    let rbac = Rbac::of(context.cluster);
    let mut all: Vec<_> = namespaces.iter().map(|name| objects::project(name, "")).collect();
    all.extend(namespaces.iter().flat_map(|name| rbac::of_project(context.cluster, name)));
    all.push(rbac.cluster_role(ROLE, rules));
    for (namespace, name) in accounts {
        all.push(objects::service_account(namespace, name));
        for role in roles {
            let binding = format!("{role}:{namespace}:{name}");
            all.push(rbac.cluster_binding(&binding, role, rbac::account(namespace, name)));
        }
    }
    all
}

fn own_certificate(cluster: &Cluster) -> Served {
    let (config, domain) = (&cluster.config, &cluster.config.api.subdomain);
    let mut names = vec![format!("*.{domain}"), domain.clone()];
    // Traefik serves the registry with this certificate, and that name may be outside the domain.
    // haproxy must not get the name: it would prefer this certificate to the route's own.
    let is_traefik = config.release.product == Product::Kubernetes;
    names.extend(config.hosted.registry.iter().filter(|_| is_traefik).map(|it| it.host.clone()));
    let stem = format!("{}/{}-router", cluster.layout().keys, distros::of(cluster).traits().name);
    Served::new(stem, Ca::Cluster, "router", &names, config.lifetimes.master)
}

fn certificate<'a>(context: &'a Context, router: &'a Router) -> Result<DefaultCertificate<'a>> {
    let (chain, key) =
        app::certificate(context, router.certificate.as_ref(), &own_certificate(context.cluster))?;
    Ok(DefaultCertificate { chain, key })
}

/// The router's ports as (name, Service port, target port), for [`App::service`].
fn ports(router: &Router) -> Vec<(String, u16, u16)> {
    let ports = router.ports.iter().chain([&router.stats_port]);
    ports.map(|&port| (format!("{port}-tcp"), port, port)).collect()
}

/// Declaring host ports makes the scheduler keep routers that need the same port apart.
fn container(router: &Router, health: &str) -> Value {
    let mut container = app::server("router", app::Scheme::Http, router.stats_port, health);
    container["ports"] = ports(router)
        .iter()
        .map(|(_, port, _)| json!({ "containerPort": port, "hostPort": port }))
        .collect();
    container
}
