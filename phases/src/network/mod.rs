//! Gives pods addresses, services and names. The phase ends when every node is Ready.

pub(crate) mod routed;
pub(crate) mod sdn;

use cluster::{Cluster, Host, PodNetwork};
use engine::{Step, StepName};
use resources::{
    Result,
    api::{CurrentPod, Found, GlobalProject, Object, Rollout, holds},
};

use crate::{
    Install, Phase, certificates, masters_additional, nodes, plane::Services, prerequisites,
};

pub(crate) const PHASE: Phase =
    Phase { name: "network", about: "The pod network, the service proxy and DNS", steps };

const SERVICES: StepName = StepName::new(PHASE.name, "services");
const DNS: StepName = StepName::new(PHASE.name, "dns");
pub(crate) const READY: StepName = StepName::new(PHASE.name, "ready");

pub(crate) const PROXY_HEALTH_PORT: u16 = 10256;

fn steps(install: &Install) -> Result<Vec<Step>> {
    let Install { cluster, plane, .. } = install;
    let services = plane.services(install)?;
    let mut steps = match cluster.config.network.mode {
        PodNetwork::Sdn => sdn::steps(cluster),
        PodNetwork::Routed => routed::steps(install),
        PodNetwork::None => Vec::new(),
    };
    steps.extend(cluster.nodes().map(|host| ready(cluster, host, services.as_ref())));
    let Some(Services { objects, switch, proxy, dns }) = services else { return Ok(steps) };
    let first = proxies(objects.into_iter().chain(switch).chain([proxy]));
    let last = dns.map(|(objects, servers)| name_servers(cluster, objects, servers));
    Ok([first].into_iter().chain(steps).chain(last).collect())
}

/// The proxy reads its node's configuration, so it is replaced only once that is written.
fn proxies(objects: impl Iterator<Item = Object>) -> Step {
    Step::on_cluster(SERVICES)
        .follows(nodes::REGISTER)
        .follows(certificates::IN_CLUSTER)
        .needs_all(masters_additional::NODE_ACCESS)
        .with_all(objects)
}

fn ready(cluster: &Cluster, host: &Host, services: Option<&Services>) -> Step {
    let mut step = Step::on(&host.name, READY)
        .needs(nodes::REGISTER)
        .needs(prerequisites::NODE_IMAGES)
        .follows(nodes::STRANDED)
        .follows(certificates::IN_CLUSTER);
    if let Some(Services { switch, proxy, .. }) = services {
        step = step.needs_all(SERVICES).until(Rollout::on(proxy, &host.node_name));
        if let Some(switch) = switch {
            step = step
                .with_all([switch, proxy].map(|pods| CurrentPod::on(pods, &host.node_name)))
                .until(Rollout::on(switch, &host.node_name))
                .until(sdn::serves());
        }
    }
    match cluster.config.network.mode {
        PodNetwork::Sdn => step.needs(sdn::SUBNET).until(node_ready(cluster, host)),
        PodNetwork::Routed => step.needs(routed::ROUTES).until(node_ready(cluster, host)),
        // A node is Ready only once the operator has brought a network.
        PodNetwork::None => step,
    }
}

/// Servers that start before the proxy cannot reach the API, and are slow to try again.
fn name_servers(cluster: &Cluster, objects: Vec<Object>, servers: Object) -> Step {
    let rollout = Rollout::of(&servers);
    let step = Step::on_cluster(DNS).needs_all(SERVICES).follows(READY);
    let step = step.with_all(objects).with(servers);
    if cluster.config.network.mode == PodNetwork::Routed { step.until(rollout) } else { step }
}

/// Lets every project reach `namespace`, where the network isolates them. The namespace must be
/// made earlier in `step`, or before it.
pub(crate) fn make_global(cluster: &Cluster, namespace: &str, step: Step) -> Step {
    let isolates = cluster.config.network.isolates_projects();
    step.with_all(isolates.then(|| GlobalProject(namespace.to_owned())))
}

pub(crate) fn node_ready(cluster: &Cluster, host: &Host) -> Found {
    let found = Found::new("the node to be Ready", nodes::path(host), |node| {
        holds(node, "Ready", "it has not reported yet")
    });
    found.served_by(nodes::kubelet_process(cluster))
}
