//! Runs the API server on each master once etcd has a quorum, and then the servers that use it.

use cluster::Host;
use engine::{Step, StepName};
use resources::{Result, system::Directory};

use crate::{
    Install, Phase, etcd, load_balancer, nodes,
    plane::{Component, root_kubeconfig},
    prerequisites,
};

pub(crate) const PHASE: Phase =
    Phase { name: "masters", about: "The API servers and the controllers", steps };

pub(crate) const KUBELET: StepName = StepName::new(PHASE.name, "kubelet");
pub(crate) const API: StepName = StepName::new(PHASE.name, "api");
pub(crate) const CONTROLLERS: StepName = StepName::new(PHASE.name, "controllers");
pub(crate) const SCHEDULER: StepName = StepName::new(PHASE.name, "scheduler");
const TOOLS: StepName = StepName::new(PHASE.name, "tools");

fn steps(install: &Install) -> Result<Vec<Step>> {
    let Install { cluster, plane, .. } = install;
    let mut steps = Vec::new();
    for host in cluster.masters() {
        if nodes::kubelet_step(install, host) == KUBELET {
            steps.push(nodes::kubelet(install, host)?);
        }
        for Component { step, server, healthy } in plane.components(cluster, host)? {
            let step = if step == API { api(install, host)? } else { client(install, host, step) };
            steps.push(server.add_to(step).until(nodes::behind_kubelet(cluster, host, healthy)));
        }
        steps.push(tools(install, host)?);
    }
    Ok(steps)
}

fn is_installed(install: &Install, host: &Host) -> bool {
    install.stored.installed_settings(install.cluster, host).is_some()
}

fn api(install: &Install, host: &Host) -> Result<Step> {
    let Install { cluster, plane, .. } = install;
    let step = Step::on(&host.name, API).needs_all(etcd::QUORUM);
    let mut step = match plane.runtime(host) {
        _ if plane.layout().static_pods => {
            step.needs(nodes::kubelet_step(install, host)).needs(prerequisites::MASTER_IMAGES)
        }
        // It also keeps a server from starting before its host resolves the cluster's names.
        Some(_) => step.needs(prerequisites::IMAGES),
        None => step.needs(prerequisites::FIREWALL),
    };
    let new = Vec::from_iter(cluster.masters().filter(|it| !is_installed(install, it)));
    if is_installed(install, host) && !new.is_empty() {
        // New masters serve before this one restarts.
        step = step.needs_on(new.iter().map(|it| &it.name), API).follows(load_balancer::HAPROXY);
    }
    plane.master_files(install, host, step)
}

/// A server that uses the API.
fn client(install: &Install, host: &Host, name: StepName) -> Step {
    let step = Step::on(&host.name, name).needs(API);
    // While other masters' APIs are down, the gate would refuse a restart here.
    if is_installed(install, host) { step.follows(API) } else { step }
}

fn tools(install: &Install, host: &Host) -> Result<Step> {
    Ok(Step::on(&host.name, TOOLS)
        .needs(API)
        .with_all(install.plane.master_tools())
        .with(Directory::new("/root/.kube", 0o700))
        .with(root_kubeconfig(install)?))
}
