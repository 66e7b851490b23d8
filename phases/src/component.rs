//! The step that every component on the cluster begins with, whether it is on or off.

use cluster::{Placement, PodNetwork};
use engine::{Step, StepName};
use resources::api::{Found, NoLeftovers, OwnPods, is_ready, items};

use crate::{
    Install,
    app::{self, COMPONENT, Kind},
    hosted::local::POD_VOLUMES,
    masters_additional, network, nodes,
    plane::Layout,
};

pub(crate) struct Component {
    /// The value of its workloads' label.
    pub(crate) label: &'static str,
    pub(crate) step: StepName,
    /// The variable that deletes it, if there is one.
    pub(crate) removed_by: Option<&'static cluster::variables::About>,
}

impl Component {
    pub(crate) const fn new(label: &'static str, step: StepName) -> Self {
        Self { label, step, removed_by: None }
    }

    /// Its step, once its nodes can run pods.
    pub(crate) fn on(&self, install: &Install, placement: &Placement) -> Step {
        with_pods(install, Step::on_cluster(self.step), placement)
    }

    /// Its step when it is off, which only says what is left of it.
    pub(crate) fn off(&self, install: &Install, kind: Kind) -> Step {
        on_api(self.step).warns_unless(self.no_leftovers(install, kind, Vec::new()))
    }

    pub(crate) fn no_leftovers(
        &self,
        install: &Install,
        kind: Kind,
        wanted: Vec<String>,
    ) -> NoLeftovers {
        let remove = match self.removed_by {
            Some(variable) => format!("set {}=true to delete it", variable.name()),
            None => format!("delete the {kind} if you want it gone"),
        };
        NoLeftovers {
            collection: app::collection(kind, install.cluster),
            selector: format!("{COMPONENT}={}", self.label),
            wanted,
            advice: format!("{remove}, or take its label {COMPONENT} off to keep it as your own"),
        }
    }
}

/// But for Open vSwitch, a new one of which would restart every pod of its node.
pub(crate) fn own_pods(layout: &Layout) -> OwnPods {
    let selectors = layout.namespaces.iter().flat_map(|&namespace| {
        // In `default`, the routers and the registry are among the users' pods.
        let selectors =
            if namespace == "default" { &["router", "docker-registry"][..] } else { &["app!=ovs"] };
        selectors.iter().map(move |&it| (namespace.to_owned(), it))
    });
    OwnPods { selectors: selectors.collect(), spared: POD_VOLUMES }
}

/// A step that needs no more than the API.
pub(crate) fn on_api(name: StepName) -> Step {
    Step::on_cluster(name).needs_all(masters_additional::NODE_ACCESS)
}

/// Makes a step wait for the nodes of `placement`, and for the masters, from which the API reaches
/// Services. No other node holds it up.
pub(crate) fn with_pods(install: &Install, step: Step, placement: &Placement) -> Step {
    let hosts = install
        .cluster
        .nodes()
        .filter(|host| host.roles.master || placement.nodes.contains(&host.name));
    let step = hosts.fold(step, |step, host| {
        step.needs_on([&host.name], network::READY).needs_on([&host.name], nodes::LABEL)
    });
    with_network(install, step)
}

/// Where the operator brings the network, that happens after the first apply.
pub(crate) fn with_network(install: &Install, step: Step) -> Step {
    if install.cluster.config.network.mode != PodNetwork::None {
        return step;
    }
    step.only_with(Found::new("your pod network", "/api/v1/nodes", |nodes| {
        items(nodes).iter().any(is_ready).then_some(()).ok_or_else(|| "no node is Ready".into())
    }))
}
