//! The routers: pods on their nodes' own ports, which pass requests on by host name.

mod haproxy;
mod traefik;

use std::collections::BTreeSet;

use cluster::{Hosted, Product, Router};
use engine::{Step, StepName};
use resources::{Result, api::Object};
use serde_json::{Value, json};

pub(super) use traefik::{before_all_others, reserve, to_the_registry};

use super::{PHASE, PROJECTS, former};
use crate::{
    Install,
    app::{self, App},
    component::{Component, with_pods},
    network, objects,
    rights::{self, Rights},
    trust::Served,
};

const ROUTER: Component = Component::new("router", StepName::new(PHASE.name, "routers"));
const ROLE: &str = "install:router";

/// In PEM.
struct DefaultCertificate<'a> {
    chain: String,
    key: &'a str,
}

pub(super) fn step(install: &Install) -> Result<Step> {
    let (config, kind) = (&install.cluster.config, app::native_kind(install.cluster));
    let routers = &config.hosted.routers;
    if routers.is_empty() {
        return Ok(ROUTER.off(install, kind));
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
        .warns_unless(ROUTER.no_leftovers(install, kind, wanted))
        .with_all(access(install))
        .with_all(haproxy::host_network(install.cluster));
    // `default` is global from the start.
    for namespace in routers
        .iter()
        .map(|it| it.namespace.as_str())
        .filter(|it| *it != "default")
        .collect::<BTreeSet<_>>()
    {
        step = network::make_global(install.cluster, namespace, step);
    }
    for (router, index) in routers.iter().zip(0..) {
        let Router { name, namespace, pods, .. } = router;
        let app = App {
            component: &ROUTER,
            kind,
            namespace,
            name,
            labels: json!({ "router": name }),
            pods,
        };
        let certificate = certificate(install, router)?;
        let (objects, draft) = match config.release.product {
            Product::OpenShift => haproxy::describe(install, &app, router, &certificate),
            Product::Kubernetes => {
                traefik::describe(install, &app, router, index == 0, &certificate)?
            }
        };
        step = with_pods(install, step, &pods.placement).with_all(objects);
        step = app::deploy(step, draft.stops_before_starting().edited(&router.edits).build());
        if has_moved(router) {
            step = step
                .with(former::deployment(name, namespace))
                .with(former::core("Service", name))
                .with(former::core("Secret", &format!("{name}-certs")));
        }
    }
    // An account goes last, since several routers may share it.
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
fn access(install: &Install) -> Vec<Object> {
    let config = &install.cluster.config;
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
    let rights = Rights::of(install.cluster);
    let mut all: Vec<_> = namespaces.iter().map(|name| objects::project(name, "")).collect();
    all.extend(namespaces.iter().flat_map(|name| rights::of_project(install.cluster, name)));
    all.push(rights.cluster_role(ROLE, rules));
    for (namespace, name) in accounts {
        all.push(objects::service_account(namespace, name));
        all.extend(roles.iter().map(|role| {
            rights.cluster_binding(
                &format!("{role}:{namespace}:{name}"),
                role,
                rights::account(namespace, name),
            )
        }));
    }
    all
}

fn certificate<'a>(install: &'a Install, router: &'a Router) -> Result<DefaultCertificate<'a>> {
    let (chain, key) = app::certificate(install, router.certificate.as_ref(), Served::Router)?;
    Ok(DefaultCertificate { chain, key })
}

/// Each a name, and the number twice, as [`App::service`] takes them.
fn ports(router: &Router) -> Vec<(String, u16, u16)> {
    router
        .ports
        .iter()
        .chain([&router.stats_port])
        .map(|&port| (format!("{port}-tcp"), port, port))
        .collect()
}

/// Declaring the ports keeps two pods that need the same one off one node.
fn container(router: &Router, health: &str) -> Value {
    let mut container = app::server("router", app::Scheme::Http, router.stats_port, health);
    container["ports"] = ports(router)
        .iter()
        .map(|(_, port, _)| json!({ "containerPort": port, "hostPort": port }))
        .collect();
    container
}
