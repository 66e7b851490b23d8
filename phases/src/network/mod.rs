//! Sets up the pod network, the service proxy and DNS. The phase ends when every node is Ready.

pub mod routed;
pub mod sdn;

pub use addons::base::NODE_READY as READY;
use cluster::{Cluster, Host, PodNetwork};
use distros::{Context, Services};
use engine::{Step, StepName};
use resources::{
    Result,
    api::{ApiCondition, CurrentPod, Object, Retagged, Rollout, holds},
};

use crate::{Phase, certificates, masters_additional, nodes, prerequisites};

pub const PHASE: Phase =
    Phase { name: addons::NETWORK, about: "The pod network, the service proxy and DNS", steps };

pub const SERVICES: StepName = StepName::new(PHASE.name, "services");
pub const DNS: StepName = StepName::new(PHASE.name, "dns");

fn steps(context: &Context) -> Result<Vec<Step>> {
    let Context { cluster, distro, .. } = context;
    let (services, inherited) = match distro.services(context)? {
        Some(services) if cluster.config.is_from_kubeadm => (None, retagged(context, services)),
        services => (services, Vec::new()),
    };
    let mut steps = match cluster.config.network.mode {
        PodNetwork::Sdn => sdn::steps(cluster),
        PodNetwork::Routed | PodNetwork::Vxlan => routed::steps(context),
        PodNetwork::None => Vec::new(),
    };
    steps.extend(cluster.nodes().map(|host| ready(context, host, services.as_ref())));
    steps.extend(addons::steps(context, PHASE.name)?.into_iter().chain(inherited));
    let Some(Services { objects, switch, proxy, dns }) = services else { return Ok(steps) };
    let first = proxies(objects.into_iter().chain(switch).chain([proxy]));
    let last = dns.map(|(objects, servers)| name_servers(cluster, objects, servers));
    Ok([first].into_iter().chain(steps).chain(last).collect())
}

/// kubeadm's proxy and DNS keep their settings, and a cluster that does without one stays so. The
/// proxy's image follows the release, and CoreDNS's from the first upgrade on.
fn retagged(context: &Context, Services { proxy, dns, .. }: Services) -> Vec<Step> {
    let dns = dns.map(|(_, servers)| servers).filter(|_| !context.is_as_adopted());
    let step = |name, workload: Option<Object>| {
        let rollout = workload.as_ref().map(|it| Rollout::of(it).if_present());
        let step = Step::on_cluster(name).needs_all(masters_additional::NODE_ACCESS);
        let step = step.with_all(workload.map(|workload| Retagged { workload, spared: &[] }));
        rollout.into_iter().fold(step.follows(nodes::REGISTER), Step::until)
    };
    vec![step(SERVICES, Some(proxy)), step(DNS, dns)]
}

/// The proxy reads its node's configuration, so it is replaced only once that is written.
fn proxies(objects: impl Iterator<Item = Object>) -> Step {
    Step::on_cluster(SERVICES)
        .follows(nodes::REGISTER)
        .follows(certificates::IN_CLUSTER)
        .needs_all(masters_additional::NODE_ACCESS)
        .with_all(objects)
}

fn ready(context: &Context, host: &Host, services: Option<&Services>) -> Step {
    let cluster = context.cluster;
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
        } else if host.roles.is_control_plane() {
            // When this host joins a live cluster, its kubelet starts the proxy before the nodes
            // phase has written all that the proxy reads.
            step = step.with(CurrentPod::not_backing_off(proxy, &host.node_name));
        }
    }
    step = nodes::cloud::initialised(context, host, step);
    match cluster.config.network.mode {
        PodNetwork::Sdn => step.needs(sdn::SUBNET).until(node_ready(cluster, host)),
        PodNetwork::Routed | PodNetwork::Vxlan => {
            step.needs(routed::ROUTES).until(node_ready(cluster, host))
        }
        PodNetwork::None if cluster.config.has_pod_network() => {
            // Its images are yet to be pulled.
            addons::additions::before_ready(context, step)
                .until(node_ready(cluster, host).within(900))
        }
        // The node cannot be Ready until the operator installs a pod network, so do not wait.
        PodNetwork::None => step,
    }
}

/// DNS pods that start before the service proxy cannot reach the API, and are slow to retry.
fn name_servers(cluster: &Cluster, objects: Vec<Object>, servers: Object) -> Step {
    let rollout = Rollout::of(&servers);
    let step = Step::on_cluster(DNS).needs_all(SERVICES).follows(READY);
    let step = step.with_all(objects).with(servers);
    if cluster.config.has_pod_network() { step.until(rollout) } else { step }
}

pub fn node_ready(cluster: &Cluster, host: &Host) -> ApiCondition {
    let found = ApiCondition::new("the node to be Ready", nodes::path(host), |node| {
        holds(node, "Ready", "it has not reported yet")
    });
    found.served_by(nodes::kubelet_process(cluster))
}
