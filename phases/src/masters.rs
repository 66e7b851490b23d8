//! Runs the API server on each master once etcd has a quorum, and then the servers that use it.

use cluster::Host;
use engine::{Step, StepName};
use resources::Result;

use crate::{Install, Phase, etcd, load_balancer, nodes, prerequisites};

pub(crate) const PHASE: Phase =
    Phase { name: "masters", about: "The API servers and the controllers", steps };

pub(crate) const KUBELET: StepName = StepName::new(PHASE.name, "kubelet");
pub(crate) const API: StepName = StepName::new(PHASE.name, "api");
pub(crate) const CONTROLLERS: StepName = StepName::new(PHASE.name, "controllers");
pub(crate) const SCHEDULER: StepName = StepName::new(PHASE.name, "scheduler");
const TOOLS: StepName = StepName::new(PHASE.name, "tools");

fn steps(install: &Install) -> Result<Vec<Step>> {
    let Install { cluster, plane, .. } = install;
    let is_installed = |host: &Host| install.stored.installed_settings(cluster, host).is_some();
    let new: Vec<_> = cluster.masters().filter(|host| !is_installed(host)).collect();
    let mut steps = Vec::new();
    for host in cluster.masters() {
        let static_pods = plane.layout().static_pods;
        if static_pods && !host.roles.etcd {
            steps.push(nodes::kubelet(install, host)?);
        }
        let runner = match plane.runtime(cluster, host) {
            _ if static_pods => nodes::kubelet_step(install, host),
            // It also keeps a server from starting before its host resolves the cluster's names.
            Some(_) => prerequisites::IMAGES,
            None => prerequisites::FIREWALL,
        };
        for component in plane.components(cluster, host)? {
            let step = Step::on(&host.name, component.step);
            let step = match component.step {
                API => {
                    let mut step = step.needs(runner).needs_all(etcd::QUORUM);
                    if is_installed(host) && !new.is_empty() {
                        // New masters serve before this one restarts.
                        step = new
                            .iter()
                            .fold(step, |it, new| it.needs_on(&new.name, API))
                            .follows(load_balancer::HAPROXY);
                    }
                    plane.master_files(install, host, step)?
                }
                // While other masters' APIs are down, the gate would refuse a restart here.
                _ if is_installed(host) => step.needs(API).follows(API),
                _ => step.needs(API),
            };
            let healthy = nodes::behind_kubelet(cluster, host, component.healthy);
            steps.push(component.server.add_to(step).until(healthy));
        }
        steps.push(plane.master_tools(install, host, Step::on(&host.name, TOOLS).needs(API))?);
    }
    Ok(steps)
}
