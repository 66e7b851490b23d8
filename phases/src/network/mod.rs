//! Gives pods addresses, services and names. The phase ends when every node is Ready.

mod routed;

use cluster::{Cluster, Host, PodNetwork};
use engine::{Step, StepName};
use resources::{
    Result,
    api::{Found, Rollout, condition, text},
};

use crate::{Install, Phase, masters_additional, nodes, plane::Services, prerequisites};

pub(crate) const PHASE: Phase =
    Phase { name: "network", about: "The pod network, the service proxy and DNS", steps };

const SERVICES: StepName = StepName::new(PHASE.name, "services");
pub(crate) const DNS: StepName = StepName::new(PHASE.name, "dns");
pub(crate) const READY: StepName = StepName::new(PHASE.name, "ready");

fn steps(install: &Install) -> Result<Vec<Step>> {
    let Install { cluster, plane, .. } = install;
    let Services { objects, proxy, dns } = plane.services(install)?;
    let is_routed = cluster.config.network.mode == PodNetwork::Routed;
    let mut steps = if is_routed { routed::steps(install) } else { Vec::new() };
    for host in cluster.nodes() {
        let step = Step::on(&host.name, READY)
            .needs(nodes::REGISTER)
            .needs(prerequisites::NODE_IMAGES)
            .needs_all(SERVICES);
        let step = step.until(Rollout::on(&proxy, &host.node_name));
        // Without our network, a node is Ready only once the operator has brought one.
        steps.push(if is_routed {
            step.needs(routed::ROUTES).until(node_ready(cluster, host))
        } else {
            step
        });
    }
    // The proxy reads its node's configuration, so it is replaced only once that is written.
    steps.insert(
        0,
        Step::on_cluster(SERVICES)
            .follows(nodes::REGISTER)
            .needs_all(masters_additional::NODE_ACCESS)
            .with_all(objects)
            .with(proxy),
    );
    if let Some((objects, servers)) = dns {
        // Servers that start before the proxy cannot reach the API, and are slow to try again.
        let (step, rollout) =
            (Step::on_cluster(DNS).needs_all(SERVICES).follows(READY), Rollout::of(&servers));
        let step = step.with_all(objects).with(servers);
        steps.push(if is_routed { step.until(rollout) } else { step });
    } else {
        // Each node's proxy serves names too; the step is there for other phases to need.
        steps.push(Step::on_cluster(DNS).needs_all(SERVICES).follows(READY));
    }
    Ok(steps)
}

pub(crate) fn node_ready(cluster: &Cluster, host: &Host) -> Found {
    let found = Found::new("the node to be Ready", nodes::path(host), |node| {
        match condition(node, "Ready") {
            Some(ready) if ready["status"] == "True" => Ok(()),
            Some(ready) => Err(text(ready, "/message").to_owned()),
            None => Err("it has not reported yet".to_owned()),
        }
    });
    found.served_by(nodes::kubelet_process(cluster))
}
