//! The components that run on a cluster. Each is one folder, and a row of [`ADDONS`].
//!
//! `status` watches the workloads in an addon's steps, and `images` lists their images.

// No I/O and no clock.
#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]

pub mod additions;
pub mod base;
mod cloud;
mod cluster_console;
mod examples;
mod hawkular;
mod logging;
mod metrics_server;
mod monitoring;
mod monitoring_operator;
pub mod network_policy;
mod problem_detector;
mod projects;
mod registry;
mod registry_console;
mod router;
mod service_catalog;
mod shared;
pub mod storage;
mod web_console;

use std::sync::{Arc, LazyLock};

use cluster::{Claim, Cluster, Host, Pods, Product, variables::Schema};
use distros::Context;
use engine::Step;
use host::HostName;
use resources::{Result, system::Port, verify::Sandbox};
pub use service_catalog::reach::reconnections;
use shared::{app, foreign};
pub use shared::{
    component::{on_api, own_pods, serving, workloads},
    local::{POD_VOLUMES, conflicts, data_in_pods, data_places, first_on, record_paths},
};
use trust::{CaSpec, Served};

/// The phases that addons run in.
pub const NETWORK: &str = "network";
pub const HOSTED: &str = "hosted";
pub const WEB_CONSOLE: &str = "web-console";
pub const SERVICE_CATALOG: &str = "service-catalog";
pub const ADDITIONS: &str = "additions";

const ADDONS: &[Addon] = &[
    network_policy::ADDON,
    projects::ADDON,
    router::ADDON,
    registry::ADDON,
    registry_console::ADDON,
    examples::ADDON,
    storage::ADDON,
    metrics_server::ADDON,
    monitoring::ADDON,
    cloud::ADDON,
    monitoring_operator::ADDON,
    metrics_server::openshift::ADDON,
    hawkular::ADDON,
    logging::ADDON,
    problem_detector::ADDON,
    web_console::ADDON,
    cluster_console::ADDON,
    service_catalog::ADDON,
    additions::ADDON,
];

struct Addon {
    phase: &'static str,
    /// Adds its own variables: `Schema::with::<ItsConfig>`.
    config: fn(Schema) -> Schema,
    /// Called even when the addon is off, so that it can warn of leftover workloads.
    steps: fn(&Context) -> Result<Vec<Step>>,
    /// The pods that the inventory asks for. Their images are checked before anything changes.
    pods: fn(&Cluster) -> Vec<&Pods>,
    /// The image of a pod that every node runs, which is checked likewise.
    on_every_node: fn(&Cluster) -> Option<String>,
    /// The ports that a host's firewall opens for it.
    ports: fn(&Cluster, &Host) -> Vec<Port>,
    /// The files that its steps read from `Live`, and the units that an uninstall stops first.
    on_host: fn(&Host) -> OnHost,
    /// The claims whose NFS exports, if they have any, the host in `[nfs]` must offer.
    claims: fn(&Cluster) -> &[Claim],
    /// A CA of its own.
    authority: fn(&Cluster) -> Option<CaSpec>,
    /// The certificates that the cluster's CAs sign for the addon. The masters store them.
    certificates: fn(&Cluster) -> Vec<Served>,
    /// What `verify` runs to prove that it works, in the phase [`base::VERIFY`].
    tests: fn(&Context, &Arc<Sandbox>) -> Vec<Step>,
}

#[derive(Default)]
pub struct OnHost {
    pub paths: Vec<String>,
    pub units: Vec<String>,
}

impl Addon {
    const fn new(phase: &'static str, steps: fn(&Context) -> Result<Vec<Step>>) -> Self {
        Self {
            phase,
            config: |schema| schema,
            steps,
            pods: |_| Vec::new(),
            on_every_node: |_| None,
            ports: |_, _| Vec::new(),
            on_host: |_| OnHost::default(),
            claims: |_| &[],
            authority: |_| None,
            certificates: |_| Vec::new(),
            tests: |_, _| Vec::new(),
        }
    }
}

/// Every honoured variable, with those of the addons.
pub fn schema() -> &'static Schema {
    static SCHEMA: LazyLock<Schema> =
        LazyLock::new(|| ADDONS.iter().fold(Schema::default(), |schema, it| (it.config)(schema)));
    &SCHEMA
}

pub fn steps(context: &Context, phase: &str) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for addon in ADDONS.iter().filter(|it| it.phase == phase) {
        let own = (addon.steps)(context)?;
        let may_be_foreign = context.is_as_adopted() && phase != ADDITIONS;
        steps.extend(if may_be_foreign { foreign::deferred(own)? } else { own });
    }
    Ok(steps)
}

pub fn tests(context: &Context, sandbox: &Arc<Sandbox>) -> Vec<Step> {
    ADDONS.iter().flat_map(|it| (it.tests)(context, sandbox)).collect()
}

pub fn ports(cluster: &Cluster, host: &Host) -> Vec<Port> {
    ADDONS.iter().flat_map(|it| (it.ports)(cluster, host)).collect()
}

/// Only Kubernetes' components have units or files of their own.
pub fn on_host(cluster: &Cluster, host: &Host) -> OnHost {
    let all = ADDONS.iter().filter(|_| cluster.config.release.product == Product::Kubernetes);
    let (paths, units): (Vec<_>, Vec<_>) =
        all.map(|it| (it.on_host)(host)).map(|it| (it.paths, it.units)).unzip();
    OnHost { paths: paths.concat(), units: units.concat() }
}

pub fn claims(cluster: &Cluster) -> impl Iterator<Item = &Claim> {
    cluster.config.hosted.claims().chain(ADDONS.iter().flat_map(|it| (it.claims)(cluster)))
}

pub fn authorities(cluster: &Cluster) -> impl Iterator<Item = CaSpec> {
    ADDONS.iter().filter_map(|it| (it.authority)(cluster))
}

pub fn certificates(cluster: &Cluster) -> Vec<Served> {
    ADDONS.iter().flat_map(|it| (it.certificates)(cluster)).collect()
}

/// The images of the pods whose first node is `host`, each with its phase.
pub fn images(cluster: &Cluster, host: &Host) -> Vec<(&'static str, String)> {
    images_where(cluster, host, |nodes| nodes.first() == Some(&host.name))
}

/// The images of all the pods that may come to run on `host`.
pub fn possible_images(cluster: &Cluster, host: &Host) -> impl Iterator<Item = String> + use<> {
    images_where(cluster, host, |nodes| nodes.contains(&host.name))
        .into_iter()
        .map(|(_, image)| image)
}

fn images_where(
    cluster: &Cluster,
    host: &Host,
    is_among: impl Fn(&[HostName]) -> bool,
) -> Vec<(&'static str, String)> {
    let is_here = |pods: &&Pods| pods.replicas > 0 && is_among(&pods.placement.nodes);
    let mut all = Vec::new();
    for Addon { phase, pods, on_every_node, .. } in ADDONS {
        all.extend(on_every_node(cluster).filter(|_| host.roles.node).map(|it| (*phase, it)));
        let here = pods(cluster).into_iter().filter(is_here);
        all.extend(here.map(|it| (*phase, it.image.clone())));
    }
    if app::native_kind(cluster) == app::Kind::DeploymentConfig
        && all.iter().any(|it| it.0 == HOSTED)
    {
        all.push((HOSTED, cluster.config.software.image("deployer")));
    }
    all
}

#[cfg(test)]
mod tests;
