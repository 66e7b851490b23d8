//! Proves with a short-lived pod on each node that the cluster works. An apply does so for the
//! network, until it has succeeded once on each new node. `install verify` does so for all.

use std::{collections::HashSet, sync::Arc};

use addons::network_policy;
use cluster::{Cluster, Host, PodNetwork};
use distros::Context;
use engine::{Step, StepName};
use live::marks;
use resources::{
    Action, Name, Result,
    system::Task,
    verify::{Fixture, Proof, Sandbox},
};

use crate::{Phase, masters_additional, network};

pub const PHASE: Phase = Phase {
    name: addons::base::VERIFY,
    about: "Pods on new nodes reach pods, Services and DNS",
    steps,
};

const BEGIN: StepName = StepName::new(PHASE.name, "begin");
const POD: StepName = StepName::new(PHASE.name, "pod");
const POD_TO_POD: StepName = StepName::new(PHASE.name, "pod to pod");
const SERVICES: StepName = addons::base::TEST_SERVICES;
const KUBELET: StepName = StepName::new(PHASE.name, "logs and exec");
const RECORD: StepName = StepName::new(PHASE.name, "record");
const END: StepName = StepName::new(PHASE.name, "end");

/// How many others a node tries in an apply. Trying all takes time by the square of their number.
const PEERS_IN_APPLY: usize = 10;

/// Whether the node's network has yet to be proven.
pub fn is_owed(context: &Context, host: &Host) -> bool {
    let is_ours = context.cluster.config.has_pod_network() && !host.survey.is_inherited();
    let is_new =
        host.survey.is_bare() || context.live.file(host, &marks::UNVERIFIED.path()).is_some();
    host.roles.node && is_ours && is_new
}

fn steps(context: &Context) -> Result<Vec<Step>> {
    let (new, old): (Vec<_>, Vec<_>) = context.cluster.nodes().partition(|it| is_owed(context, it));
    if new.is_empty() {
        return Ok(Vec::new());
    }
    let nodes = Vec::from_iter(new.into_iter().chain(old.into_iter().take(PEERS_IN_APPLY)));
    let sandbox = sandbox(context);
    let after_install = |step: Step| match step.id().name {
        BEGIN => step.needs_all(masters_additional::NODE_ACCESS),
        POD => step.needs(network::READY),
        SERVICES => step.follows(network::DNS),
        _ => step,
    };
    let tests = of_network(context, &sandbox, &nodes, PEERS_IN_APPLY);
    Ok(within(context, &sandbox, tests).into_iter().map(after_install).collect())
}

/// Every test, between all nodes of a cluster that is installed.
pub fn all(context: &Context) -> Vec<Step> {
    let (sandbox, nodes) = (sandbox(context), Vec::from_iter(context.cluster.nodes()));
    let mut tests = of_network(context, &sandbox, &nodes, usize::MAX);
    tests.extend(nodes.iter().map(|host| {
        let step = Step::on(&host.name, KUBELET).needs(POD);
        step.until(sandbox.has(Proof::Logs { node: host.node_name.clone() }))
            .until(sandbox.has(Proof::Exec { node: host.node_name.clone() }))
    }));
    tests.extend(addons::tests(context, &sandbox).into_iter().map(|it| it.needs_all(BEGIN)));
    within(context, &sandbox, tests)
}

/// The names of the steps that prove something, each once.
pub fn tests_among(steps: &[Step]) -> Vec<&'static str> {
    let tests = names(steps).into_iter().filter(|it| ![BEGIN, POD, RECORD, END].contains(it));
    tests.map(|it| it.name).collect()
}

fn names(steps: &[Step]) -> Vec<StepName> {
    let mut seen = HashSet::new();
    steps.iter().map(|it| it.id().name).filter(|it| seen.insert(*it)).collect()
}

/// Each run has a namespace of its own, since the last one may still be going.
fn sandbox(context: &Context) -> Arc<Sandbox> {
    let namespace = format!("install-verify-{:x}", context.now.as_millisecond());
    let domain = context.cluster.config.network.domain.clone();
    Arc::new(Sandbox { namespace, domain, server: context.distro.test_server(context.cluster) })
}

/// `tests` between the making of their namespace and its removal, which follows even a failure.
fn within(context: &Context, sandbox: &Arc<Sandbox>, tests: Vec<Step>) -> Vec<Step> {
    let client = context.distro.traits().master_client;
    let begin = Step::on_cluster(BEGIN).with(sandbox.has(Fixture::Open { client }));
    let names = names(&tests);
    let end = Step::on_cluster(END).needs_all(BEGIN).with(sandbox.has(Fixture::Close));
    [begin].into_iter().chain(tests).chain([names.into_iter().fold(end, Step::follows)]).collect()
}

fn of_network(
    context: &Context,
    sandbox: &Arc<Sandbox>,
    nodes: &[&Host],
    peers: usize,
) -> Vec<Step> {
    let blame = likely_cause(context.cluster);
    let mut steps = Vec::new();
    for host in nodes {
        let (step, node) = (|name| Step::on(&host.name, name), || host.node_name.clone());
        let pod_to_pod = Proof::PodToPod { node: node(), peers, blame: blame.clone() };
        steps.extend([
            step(POD).needs_all(BEGIN).with(sandbox.has(Fixture::Pod { node: node() })),
            // A node whose pod does not start holds up no other.
            step(POD_TO_POD).needs(POD).follows(POD).until(sandbox.has(pod_to_pod)),
            step(SERVICES)
                .needs(POD_TO_POD)
                .until(sandbox.has(Proof::Service { node: node() }))
                .until(sandbox.has(Proof::Dns { node: node() })),
        ]);
        if is_owed(context, host) {
            let name = Name::new("file", marks::UNVERIFIED.path());
            let done = Task::always(name, Action::Delete, "", marks::UNVERIFIED.remove());
            // A pair may fail in one direction only, so no node is proven until all are.
            let last = if network_policy::is_on(context.cluster) {
                network_policy::DENIED
            } else {
                SERVICES
            };
            steps.push(step(RECORD).needs_all(last).with(done));
        }
    }
    steps.extend(network_policy::proof(context.cluster, sandbox, nodes));
    steps
}

fn likely_cause(cluster: &Cluster) -> String {
    let network = &cluster.config.network;
    match (network.mode, network.tunnel_port()) {
        (PodNetwork::Routed, _) => format!(
            "a firewall probably drops {}, or the network drops packets whose addresses are not hosts', as clouds do",
            network.pods
        ),
        (_, Some(port)) => format!("a firewall probably closes UDP port {port} between the hosts"),
        (_, None) => "the pod network is probably at fault, or a firewall between the hosts".into(),
    }
}
