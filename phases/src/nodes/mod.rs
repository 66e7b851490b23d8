//! Starts each node's kubelet, approves its certificates, and labels and taints it. The phase ends
//! when a node is registered; `network` makes it Ready.

pub mod approver;
pub mod cloud;

pub use addons::base::{LABEL, REGISTER};
use addons::{on_api, own_pods};
use cluster::{Cluster, Host, PemFile, Purpose, Taint, ports, variables::KUBELET_NAMES};
use distros::{Context, Node};
use engine::{Step, StepName, Steps};
use host::sh;
use live::is_in_inventory;
use resources::{
    Result,
    api::{
        ApiCondition, CsrApproval, Object, PodsOnLostNodes, ReportedSince, items, none_of, text,
    },
    system::{Process, ShellCondition},
};
use serde_json::{Value, json};

use crate::{
    Phase, certificates, etcd, load_balancer, masters, masters_additional, network, prerequisites,
};

pub const PHASE: Phase =
    Phase { name: "nodes", about: "The kubelets, until each is registered", steps };

pub const BOOTSTRAP: StepName = StepName::new(PHASE.name, "bootstrap");
pub const KUBELET: StepName = StepName::new(PHASE.name, "kubelet");
const REPORTS: StepName = StepName::new(PHASE.name, "reports");
pub const STRANDED: StepName = StepName::new(PHASE.name, "missing nodes");

fn steps(context: &Context) -> Result<Vec<Step>> {
    let cluster = context.cluster;
    let mut steps = Steps::default();
    for host in cluster.nodes() {
        let Node { bootstrap, kubelet, labels: own_labels, taints } =
            context.distro.node(context, host)?;
        steps.push(self::bootstrap(context, host).and(bootstrap));
        if kubelet_step(context, host) == KUBELET {
            steps.push(before_kubelet(context, host).needs(BOOTSTRAP).and(kubelet));
        }
        let registered = ApiCondition::exists("the node to register", path(host))
            .served_by(kubelet_process(cluster));
        steps.push(
            Step::on(&host.name, REGISTER)
                .needs(BOOTSTRAP)
                .needs(kubelet_step(context, host))
                .with_all(csr_approval(context, host))
                .until(registered),
        );
        let label =
            Step::on(&host.name, LABEL).needs(REGISTER).with_all(labels(host, &own_labels, taints));
        steps.push(network::routed::has_range(cluster, host).into_iter().fold(label, Step::until));
    }
    steps.extend(approver::steps(context));
    if context.intent.restores {
        steps.extend(after_restore(context));
    }
    Ok(steps.into())
}

/// Reschedules the cluster's own pods: a backup may place all DNS or router pods on lost nodes.
fn after_restore(context: &Context) -> [Step; 2] {
    [
        on_api(REPORTS).follows(REGISTER).until(ReportedSince(context.now)),
        on_api(STRANDED)
            .needs_all(REPORTS)
            .with(PodsOnLostNodes(own_pods(context.distro.traits()))),
    ]
}

/// The API answers a node at the cluster's own URL.
pub fn reaches_api(cluster: &Cluster) -> ShellCondition {
    let url = cluster.api_url();
    ShellCondition::answers(
        format!("{url} to answer here"),
        &(url + distros::of(cluster).traits().api_health),
        &["--cacert", cluster.layout().node_ca],
        "^ok$",
    )
}

fn bootstrap(Context { cluster, .. }: &Context, host: &Host) -> Step {
    // Report a DNS failure or a blocked port clearly, before the kubelet runs into it.
    let mut step = Step::on(&host.name, BOOTSTRAP)
        .needs(prerequisites::IMAGES)
        .needs(certificates::ISSUE)
        .needs_all(masters_additional::NODE_ACCESS)
        .until(reaches_api(cluster).within(45));
    if cluster.has_balancer {
        step = step.needs_all(load_balancer::HAPROXY);
    } else if cluster.runs_haproxy(host) {
        step = step.needs(load_balancer::HAPROXY);
    }
    if addons::storage::export(cluster).is_some() {
        step = step.needs(addons::storage::MOUNT);
    }
    if cluster.config.api.virtual_address.is_some() {
        step = step.needs_all(load_balancer::virtual_address::KEEPALIVED);
    }
    step
}

/// A kubelet starts in the first phase that needs a static pod on its host.
pub fn kubelet_step(context: &Context, host: &Host) -> StepName {
    if !context.cluster.layout().static_pods {
        return KUBELET;
    }
    match (host.roles.etcd, host.roles.master) {
        (true, _) => etcd::KUBELET,
        (false, true) => masters::KUBELET,
        (false, false) => KUBELET,
    }
}

/// The kubelet's step on a host where an earlier phase starts it.
pub fn kubelet(context: &Context, host: &Host) -> Result<Step> {
    Ok(before_kubelet(context, host).and(context.distro.node(context, host)?.kubelet))
}

fn before_kubelet(context: &Context, host: &Host) -> Step {
    Step::on(&host.name, kubelet_step(context, host))
        .needs(prerequisites::IMAGES)
        .needs(certificates::ISSUE)
}

pub fn kubelet_process(cluster: &Cluster) -> Process {
    Process::Unit(cluster.config.release.deployment.node_package().to_owned())
}

/// A static pod's wait also ends when its kubelet keeps crashing.
pub fn behind_kubelet(cluster: &Cluster, host: &Host, wait: ShellCondition) -> ShellCondition {
    if cluster.layout().static_pods && host.roles.node {
        wait.served_by(kubelet_process(cluster))
    } else {
        wait
    }
}

/// Any HTTP response counts, since the kubelet refuses a request without credentials.
pub fn kubelet_serves(cluster: &Cluster, host: &Host) -> ShellCondition {
    let url = format!("https://{}:{}/healthz", host.ip, ports::KUBELET);
    let test = sh!("curl -ksS -m 4 --noproxy '*' -o /dev/null {}", url);
    ShellCondition::new("the kubelet to answer", test).served_by(kubelet_process(cluster))
}

/// The API path of the host's Node.
pub fn path(host: &Host) -> String {
    format!("/api/v1/nodes/{}", host.node_name)
}

pub(crate) fn csr_approval(context: &Context, host: &Host) -> Option<CsrApproval> {
    let layout = context.cluster.layout();
    layout.static_pods.then(|| CsrApproval {
        requests: context.distro.traits().signing_requests,
        node: host.node_name.clone(),
        names: approver::names(host),
        names_variable: KUBELET_NAMES.about.name(),
        serves_later: context.cluster.config.has_cloud_controller,
        bootstrapper: context.distro.traits().bootstrapper,
        client: layout.kubelet_pem(Purpose::Client, PemFile::Current),
        serving: layout.kubelet_pem(Purpose::Server, PemFile::Current),
        kubelet: kubelet_process(context.cluster),
    })
}

/// The installer sets labels and taints, since a kubelet does so only when it first registers.
fn labels(host: &Host, own: &[&str], mut taints: Vec<Value>) -> Option<Object> {
    let node = host.config.node.as_ref()?;
    let mut desired = json!({ "apiVersion": "v1", "kind": "Node", "metadata": { "name": host.node_name, "labels": node.group.labels } });
    if let Some(schedulable) = node.schedulable {
        desired["spec"] = json!({ "unschedulable": !schedulable });
    }
    own.iter().for_each(|label| desired["metadata"]["labels"][label] = "".into());
    for Taint { key, value, effect } in node.group.taints.iter().filter(|it| !it.is_for_startup()) {
        let taint = json!({ "key": key, "value": value, "effect": effect.to_string() });
        taints.retain(|it| ["key", "effect"].iter().any(|field| it[field] != taint[field]));
        taints.push(taint);
    }
    if !taints.is_empty() {
        desired["spec"]["taints"] = taints.into();
    }
    Some(Object::amending(desired))
}

pub fn no_other_node(cluster: &Cluster) -> ApiCondition {
    let is_listed = is_in_inventory(cluster);
    ApiCondition::new("every Node to be in the inventory", "/api/v1/nodes", move |nodes| {
        let others = items(nodes).iter().filter(|it| !is_listed(it));
        let names = others.map(|it| text(it, "/metadata/name"));
        none_of(names, "in the cluster and not in the inventory")
            .map_err(|why| format!("{why}; add each to [nodes], or `install remove` it"))
    })
}
