//! The step that every component on the cluster begins with, whether it is on or off.

use cluster::{Cluster, Host, Hosted, Placement};
use distros::{Context, Traits};
use engine::{Step, StepName};
use resources::{
    Artifact, Result,
    api::{
        ApiCondition, GlobalProject, Kind, NoLeftovers, Object, OwnPods, Rollout, is_ready, items,
    },
};

use crate::{POD_VOLUMES, app::COMPONENT, base, service_catalog::reach::SERVED, shared::app};

pub struct Component {
    /// The value of the [`COMPONENT`] label on its workloads.
    pub label: &'static str,
    pub step: StepName,
    /// The variable that deletes it, if there is one.
    pub removed_by: Option<&'static cluster::variables::About>,
}

impl Component {
    pub const fn new(label: &'static str, step: StepName) -> Self {
        Self { label, step, removed_by: None }
    }

    /// The step of an enabled component, which waits until its nodes can run pods.
    pub fn on(&self, context: &Context, placement: &Placement) -> Step {
        with_pods(context, Step::on_cluster(self.step), placement)
    }

    /// The step of a disabled component, which only warns of leftover workloads.
    pub fn off(&self, context: &Context, kind: Kind) -> Step {
        on_api(self.step).warns_unless(self.no_leftovers(context, kind, Vec::new()))
    }

    pub fn no_leftovers(&self, context: &Context, kind: Kind, wanted: Vec<String>) -> NoLeftovers {
        let remove = match self.removed_by {
            Some(variable) => format!("set {}=true to delete it", variable.name()),
            None => format!("delete the {kind} if you want it gone"),
        };
        NoLeftovers {
            collection: app::collection(kind, context.cluster),
            selector: format!("{COMPONENT}={}", self.label),
            wanted,
            advice: format!("{remove}, or take its label {COMPONENT} off to keep it as your own"),
        }
    }
}

/// Selects the cluster's own pods that can be replaced at no cost.
pub fn own_pods(traits: &Traits) -> OwnPods {
    let selectors = traits.namespaces.iter().flat_map(|&namespace| {
        let selectors: &[_] = match namespace {
            // The routers and the registry are among the users' pods.
            "default" => &["router", "docker-registry"],
            // The databases are left to their own steps, which restart one server at a time.
            Hosted::METRICS => &["metrics-infra,metrics-infra!=hawkular-cassandra"],
            Hosted::LOGGING => &["logging-infra,logging-infra!=elasticsearch"],
            // Replacing Open vSwitch restarts all its node's pods.
            _ => &["app!=ovs"],
        };
        selectors.iter().map(move |&it| (namespace.to_owned(), it))
    });
    OwnPods { selectors: selectors.collect(), spared: POD_VOLUMES }
}

/// A step that needs no more than the API.
pub fn on_api(name: StepName) -> Step {
    Step::on_cluster(name).needs_all(base::NODE_ACCESS)
}

/// Makes a step wait until its pods can be made. A request for one times out while the catalog's
/// API restarts, and its controller then makes no other for five minutes or more.
pub fn with_pods(context: &Context, step: Step, placement: &Placement) -> Step {
    let step = with_nodes(context, step, placement);
    if context.live.has_api(context.cluster) { step.follows(SERVED) } else { step }
}

/// Makes a step wait for the nodes of `placement`, and for the masters, from which the API reaches
/// Services. No other node holds it up.
pub fn with_nodes(context: &Context, step: Step, placement: &Placement) -> Step {
    let is_needed = |host: &&Host| host.roles.master || placement.nodes.contains(&host.name);
    let hosts = context.cluster.nodes().filter(is_needed);
    let step = hosts.fold(step, |step, host| {
        step.needs_on([&host.name], base::NODE_READY).needs_on([&host.name], base::LABEL)
    });
    with_network(context, step)
}

/// If the operator installs the pod network afterwards, defers `step` to a run in which a node is Ready.
pub fn with_network(context: &Context, step: Step) -> Step {
    if context.cluster.config.has_pod_network() {
        return step;
    }
    step.only_with(ApiCondition::new("your pod network", "/api/v1/nodes", |nodes| {
        items(nodes).iter().any(is_ready).then_some(()).ok_or_else(|| "no node is Ready".into())
    }))
}

/// Lets every project reach `namespace`, where the network isolates them. The namespace must be
/// made earlier in `step`, or before it.
pub fn make_global(cluster: &Cluster, namespace: &str, step: Step) -> Step {
    let isolates = cluster.config.network.isolates_projects();
    step.with_all(isolates.then(|| GlobalProject(namespace.to_owned())))
}

/// The Deployments, DeploymentConfigs and DaemonSets that a step asks for.
pub fn workloads(step: &Step) -> Result<Vec<Object>> {
    let workload = |artifact| match artifact {
        Artifact::Object(object) if Kind::of(&object).is_some() => Some(Object::new(object)),
        _ => None,
    };
    Ok(step.artifacts()?.into_iter().filter_map(workload).collect())
}

/// That each workload of the cluster's own parts that the inventory asks for has its pods ready.
pub fn serving<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Result<Vec<Rollout>> {
    let mut all = Vec::new();
    let is_own = |it: &&Step| it.id().host.is_none() && it.id().name.phase != crate::ADDITIONS;
    for step in steps.into_iter().filter(is_own) {
        all.extend(workloads(step)?);
    }
    let wanted = all.iter().filter(|it| it.desired()["spec"]["replicas"] != 0);
    Ok(wanted.map(Rollout::serving).collect())
}
