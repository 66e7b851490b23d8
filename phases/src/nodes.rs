//! Starts each node's kubelet, approves its certificates, and labels and taints it. The phase ends when a
//! node is registered; `network` makes it Ready.

use std::collections::HashSet;

use cluster::{Cluster, Host, Taint};
use engine::{Step, StepName, Steps};
use host::sh;
use resources::{
    Result,
    api::{Admission, Found, Object, ReportedSince, Stranded, items, text},
    system::{Holds, Process},
};
use serde_json::{Value, json};

use crate::{
    Install, Phase, approver, certificates,
    component::{on_api, own_pods},
    etcd, load_balancer, masters, masters_additional, network,
    plane::{self, Edition, Purpose},
    prerequisites,
};

pub(crate) const PHASE: Phase =
    Phase { name: "nodes", about: "The kubelets, until each is registered", steps };

const BOOTSTRAP: StepName = StepName::new(PHASE.name, "bootstrap");
const KUBELET: StepName = StepName::new(PHASE.name, "kubelet");
pub(crate) const REGISTER: StepName = StepName::new(PHASE.name, "register");
pub(crate) const LABEL: StepName = StepName::new(PHASE.name, "label");
const REPORTS: StepName = StepName::new(PHASE.name, "reports");
pub(crate) const STRANDED: StepName = StepName::new(PHASE.name, "missing nodes");

pub(crate) const KUBELET_PORT: u16 = 10250;

fn steps(install: &Install) -> Result<Vec<Step>> {
    let cluster = install.cluster;
    let mut steps = Steps::default();
    for host in cluster.nodes() {
        steps.push(bootstrap(install, host)?);
        if kubelet_step(install, host) == KUBELET {
            steps.push(kubelet(install, host)?.needs(BOOTSTRAP));
        }
        let registered = Found::new("the node to register", path(host), |_| Ok(()))
            .served_by(kubelet_process(cluster));
        steps.push(
            Step::on(&host.name, REGISTER)
                .needs(BOOTSTRAP)
                .needs(kubelet_step(install, host))
                .with_all(admission(install, host))
                .until(registered),
        );
        let label = Step::on(&host.name, LABEL).needs(REGISTER).with_all(labels(install, host));
        steps.push(network::routed::has_range(cluster, host).into_iter().fold(label, Step::until));
    }
    steps.extend(approver::steps(install));
    if install.restores {
        steps.extend(after_restore(install));
    }
    Ok(steps.into())
}

/// The backup may have nodes that are gone, with every name server or router on them.
fn after_restore(install: &Install) -> [Step; 2] {
    [
        on_api(REPORTS).follows(REGISTER).until(ReportedSince(install.now)),
        on_api(STRANDED).needs_all(REPORTS).with(Stranded(own_pods(install.plane.layout()))),
    ]
}

fn bootstrap(install: &Install, host: &Host) -> Result<Step> {
    let Install { cluster, plane, .. } = install;
    let (url, layout) = (cluster.api_url(), plane.layout());
    // A name that does not resolve here, or a filtered port, is named before the kubelet meets it.
    let reaches_api = Holds::answers(
        format!("{url} to answer here"),
        &(url + layout.api_health),
        &["--cacert", layout.node_ca],
        "^ok$",
    );
    let mut step = Step::on(&host.name, BOOTSTRAP)
        .needs(prerequisites::IMAGES)
        .needs(certificates::ISSUE)
        .needs_all(masters_additional::NODE_ACCESS)
        .until(reaches_api.within(45));
    if cluster.has_balancer {
        step = step.needs_all(load_balancer::HAPROXY);
    }
    plane.bootstrap(install, host, step)
}

/// A kubelet starts in the first phase that needs a static pod on its host.
pub(crate) fn kubelet_step(install: &Install, host: &Host) -> StepName {
    if !install.plane.layout().static_pods {
        return KUBELET;
    }
    match (host.roles.etcd, host.roles.master) {
        (true, _) => etcd::KUBELET,
        (false, true) => masters::KUBELET,
        (false, false) => KUBELET,
    }
}

pub(crate) fn kubelet(install: &Install, host: &Host) -> Result<Step> {
    let step = Step::on(&host.name, kubelet_step(install, host))
        .needs(prerequisites::IMAGES)
        .needs(certificates::ISSUE);
    install.plane.kubelet(install, host, step)
}

pub(crate) fn kubelet_process(cluster: &Cluster) -> Process {
    Process::Unit(cluster.config.release.deployment.node_package().to_owned())
}

/// A static pod's wait also ends when its kubelet keeps crashing.
pub(crate) fn behind_kubelet(cluster: &Cluster, host: &Host, wait: Holds) -> Holds {
    if plane::of(cluster).layout().static_pods && host.roles.node {
        wait.served_by(kubelet_process(cluster))
    } else {
        wait
    }
}

/// Any answer will do: without credentials it is a refusal.
pub(crate) fn kubelet_serves(cluster: &Cluster, host: &Host) -> Holds {
    let url = format!("https://{}:{KUBELET_PORT}/healthz", host.ip);
    let test = sh!("curl -ksS -m 4 --noproxy '*' -o /dev/null {}", url);
    Holds::new("the kubelet to answer", test).served_by(kubelet_process(cluster))
}

/// Whether a Node is one of the inventory's. A host that takes no part in the run has not told its
/// name, so it is known by the first label or the address that the inventory gives it.
pub(crate) fn is_in_inventory(cluster: &Cluster) -> impl Fn(&Value) -> bool + use<> {
    let label = |name: &str| name.split('.').next().unwrap_or_default().to_lowercase();
    let known: HashSet<_> = cluster.nodes().map(|it| it.node_name.clone()).collect();
    let asked: HashSet<_> = cluster.hosts.iter().map(|it| &it.name).collect();
    let others =
        cluster.config.hosts.iter().filter(|it| it.roles.node && !asked.contains(it.name()));
    let others: HashSet<_> = others
        .flat_map(|it| {
            let name = it.node_name.as_deref().unwrap_or(it.name().as_str());
            [label(name), it.ip.map_or(name.to_owned(), |ip| ip.to_string())]
        })
        .collect();
    move |node| {
        let (name, addresses) = (text(node, "/metadata/name"), items(&node["status"]["addresses"]));
        known.contains(name)
            || others.contains(&label(name))
            || addresses.iter().any(|it| others.contains(text(it, "/address")))
    }
}

/// The API path of the host's Node.
pub(crate) fn path(host: &Host) -> String {
    format!("/api/v1/nodes/{}", host.node_name)
}

fn admission(install: &Install, host: &Host) -> Option<Admission> {
    let layout = install.plane.layout();
    layout.static_pods.then(|| Admission {
        requests: layout.signing_requests,
        node: host.node_name.clone(),
        names: approver::names(host),
        bootstrapper: layout.bootstrapper,
        client: layout.kubelet_pem(Purpose::Client, Edition::Current),
        serving: layout.kubelet_pem(Purpose::Server, Edition::Current),
        kubelet: kubelet_process(install.cluster),
    })
}

/// A kubelet labels and taints its Node only when it first registers.
fn labels(install: &Install, host: &Host) -> Option<Object> {
    let node = host.config.node.as_ref()?;
    let mut desired = json!({ "apiVersion": "v1", "kind": "Node", "metadata": { "name": host.node_name, "labels": node.group.labels } });
    if let Some(schedulable) = node.schedulable {
        desired["spec"] = json!({ "unschedulable": !schedulable });
    }
    install.plane.mark_node(install.cluster, host, &mut desired);
    let mut taints = items(&desired["spec"]["taints"]).to_vec();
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
