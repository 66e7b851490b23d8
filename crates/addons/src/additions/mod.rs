//! The operator's own manifests, charts and files.

mod clashes;
pub mod files;
mod objects;

pub use clashes::clashes;
use cluster::{Cluster, Location, PodNetwork, variables::PRUNE};
use distros::Context;
use engine::{Step, StepName};
use objects::Objects;
use resources::{
    Result,
    api::{Accepted, AddedKinds, Leftovers, Object, Ready},
};

use crate::{
    ADDITIONS, Addon,
    base::{NODE_READY, VERIFY},
    on_api,
    projects::PROJECTS,
    shared::component::with_network,
};

pub(crate) const ADDON: Addon = Addon {
    tests: |context, _| Vec::from_iter(awaiting(context.cluster, Step::on_cluster(TEST))),
    ..Addon::new(ADDITIONS, steps)
};

const DEFINITIONS: StepName = StepName::new(ADDITIONS, "definitions");
const MANIFESTS: StepName = StepName::new(ADDITIONS, "manifests");
const CHARTS: StepName = StepName::new(ADDITIONS, "charts");
const CUSTOM: StepName = StepName::new(ADDITIONS, "custom resources");
const WORKLOADS: StepName = StepName::new(ADDITIONS, "workloads");
const LEFTOVERS: StepName = StepName::new(ADDITIONS, "leftovers");
const TEST: StepName = StepName::new(VERIFY, "added workloads");

fn steps(context: &Context) -> Result<Vec<Step>> {
    let cluster = context.cluster;
    let services = cluster.hosts.iter().filter_map(files::services);
    let mut steps = Vec::from_iter(services.chain(objects(context)));
    let additions = &cluster.config.additions;
    let (wanted, unset) = (additions.all().map(|it| &it.object), PRUNE.about.name());
    let left =
        Leftovers::beside(wanted, objects::applier(cluster), (!context.prunes()).then_some(unset));
    // What replaces an object is working before that is deleted.
    let before = steps.iter().map(|it| it.id()).filter(|it| it.host.is_none());
    let last = before.fold(on_api(LEFTOVERS), |step, it| step.needs_all(it.name));
    steps.push(last.with_all(context.prunes().then(|| left.clone())).warns_unless(left));
    Ok(steps)
}

/// The manifests' custom resources do not wait for the charts, nor the charts for them: each may
/// hold the pod network or the webhook that the other needs.
fn objects(context: &Context) -> Vec<Step> {
    let cluster = context.cluster;
    let all = || cluster.config.additions.all().map(|it| &it.object);
    if all().next().is_none() {
        return Vec::new();
    }
    let Objects { namespaces, stores, definitions, manifests, charts, custom } =
        Objects::of(cluster);
    let mut first = on_api(DEFINITIONS).follows(PROJECTS);
    // Otherwise the nodes wait for the additions.
    if cluster.config.network.mode != PodNetwork::None && !cluster.config.has_cloud_controller {
        first = first.follows(NODE_READY);
    }
    first = definitions.iter().filter_map(|it| Ready::of(&it.object)).fold(first, Step::until);
    let mut of_charts = Step::on_cluster(CHARTS).needs_all(MANIFESTS);
    if charts.iter().any(|it| it.is_awaited) {
        of_charts = with_network(context, of_charts);
    }
    let last = Step::on_cluster(WORKLOADS).needs_all(CHARTS).needs_all(CUSTOM).follows(NODE_READY);
    let steps = [
        first
            .with(AddedKinds::of(all()))
            .with_all(definitions)
            .with_all(namespaces)
            .with_all(stores),
        Step::on_cluster(MANIFESTS).needs_all(DEFINITIONS).with_all(manifests),
        of_charts.with_all(charts),
        Step::on_cluster(CUSTOM).needs_all(MANIFESTS).with_all(custom),
    ];
    steps.into_iter().chain(awaiting(cluster, with_network(context, last))).collect()
}

/// `step`, ending when the workloads are ready. `None` if there are none.
fn awaiting(cluster: &Cluster, step: Step) -> Option<Step> {
    let all = workloads(cluster);
    (!all.is_empty()).then(|| all.into_iter().fold(step, Step::until))
}

pub fn workloads(cluster: &Cluster) -> Vec<Ready> {
    let all = cluster.config.additions.all().filter(|it| it.pod().is_some());
    all.filter_map(|it| Ready::of(&Object::new(it.object.clone()))).collect()
}

/// That the API would take each object, with the place at which a refusal is reported.
pub fn acceptance(cluster: &Cluster) -> Vec<(Accepted, Location)> {
    objects::each(cluster).map(|(manifest, it)| (Accepted(it), manifest.location.clone())).collect()
}

/// In a first install, has a node's `step` wait for the additions that hold its pod network or cloud
/// controller, so that their failure ends the run. Later, a faulty addition must not hold up work on nodes.
pub fn before_ready(Context { cluster, live, .. }: &Context, step: Step) -> Step {
    if live.has_api(cluster) {
        return step;
    }
    // A hook's pod needs the network and DNS, which need this step.
    let has_hooks = cluster.config.additions.all().any(objects::is_awaited);
    step.needs_all(if has_hooks { MANIFESTS } else { CHARTS })
}
