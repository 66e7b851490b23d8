//! Runs the API server on each master once etcd has a quorum, and then the servers that use it.

use cluster::Host;
use distros::{Context, Master, Role, Server, root_kubeconfig};
use engine::{Step, StepName};
use resources::{
    Result,
    system::{Directory, File},
};

use crate::{Phase, etcd, load_balancer, nodes, prerequisites};

pub const PHASE: Phase =
    Phase { name: "masters", about: "The API servers and the controllers", steps };

pub const KUBELET: StepName = StepName::new(PHASE.name, "kubelet");
pub const API: StepName = StepName::new(PHASE.name, "api");
pub const CONTROLLERS: StepName = StepName::new(PHASE.name, "controllers");
const SCHEDULER: StepName = StepName::new(PHASE.name, "scheduler");
const TOOLS: StepName = StepName::new(PHASE.name, "tools");

fn steps(context: &Context) -> Result<Vec<Step>> {
    let Context { cluster, distro, .. } = context;
    let mut steps = Vec::new();
    for host in cluster.masters() {
        if nodes::kubelet_step(context, host) == KUBELET {
            steps.push(nodes::kubelet(context, host)?);
        }
        let Master { mut files, tools } = distro.master(context, host)?;
        for Server { role, resources, healthy, .. } in
            distro.servers(cluster, context.live, host)?
        {
            let step = match role {
                Role::Api => api(context, host).and(std::mem::take(&mut files)),
                Role::Controllers => client(context, host, CONTROLLERS),
                Role::Scheduler => client(context, host, SCHEDULER),
            };
            steps.push(step.and(resources).until(nodes::behind_kubelet(cluster, host, healthy)));
        }
        steps.push(self::tools(context, host, tools)?);
    }
    Ok(steps)
}

fn is_installed(context: &Context, host: &Host) -> bool {
    context.live.on(host).api_settings.is_some()
}

fn api(context: &Context, host: &Host) -> Step {
    let Context { cluster, distro, .. } = context;
    let step = Step::on(&host.name, API).needs_all(etcd::QUORUM);
    let mut step = match distro.runtime(host) {
        _ if cluster.layout().static_pods => {
            step.needs(nodes::kubelet_step(context, host)).needs(prerequisites::MASTER_IMAGES)
        }
        // This also keeps the server from starting before its host resolves the cluster's names.
        Some(_) => step.needs(prerequisites::IMAGES),
        None => step.needs(prerequisites::FIREWALL),
    };
    let new = Vec::from_iter(cluster.masters().filter(|it| !is_installed(context, it)));
    if is_installed(context, host) && !new.is_empty() {
        // New masters serve before this one restarts.
        step = step.needs_on(new.iter().map(|it| &it.name), API).follows(load_balancer::HAPROXY);
    }
    step
}

/// A server that uses the API.
fn client(context: &Context, host: &Host, name: StepName) -> Step {
    let step = Step::on(&host.name, name).needs(API);
    // Wait for every master's API: while another is down, the health gate refuses a restart here.
    if is_installed(context, host) { step.follows(API) } else { step }
}

fn tools(context: &Context, host: &Host, tools: Vec<File>) -> Result<Step> {
    let logins = distros::provider_answers(context.cluster, host, context.intent.is_preview);
    Ok([logins, distros::cloud::vcenter_answers(context.cluster)]
        .into_iter()
        .flatten()
        .fold(Step::on(&host.name, TOOLS).needs(API), Step::warns_unless)
        .with_all(tools)
        .with(Directory::new("/root/.kube", 0o700))
        .with(root_kubeconfig(context)?))
}
