//! The steps that run before and after a stateful component's own step.

use cluster::{Host, LocalData, Placement, Pods};
use distros::Context;
use engine::Step;
use host::sh;
use manifests::selinux;
use resources::{
    Action, Name,
    api::NoUnsavedPods,
    system::{Directory, File, Task},
};

use super::{Store, holder::DataLocation, stores};
use crate::{
    base,
    shared::component::{Component, with_network, with_pods},
};

fn data_location<'a>(context: &'a Context, store: &'static Store) -> DataLocation<'a> {
    DataLocation::new(store, context.cluster, context.live)
}

/// Returns `first`, the host's first step, preceded by steps that save old pods' `emptyDir` data. A
/// restart of the node could otherwise end those pods and lose it.
pub fn first_on(context: &Context, host: &Host, mut first: Step) -> Vec<Step> {
    let mut steps = Vec::new();
    for store in stores(&context.cluster.config).filter(|_| !host.survey.data.is_empty()) {
        let known = data_location(context, store);
        if known.has_old_pod(host) && store.pods(&context.cluster.config).is_some() {
            steps.push(Step::on(&host.name, store.save).with(store.in_pod.saved(&known.folder)));
            first = first.needs(store.save);
        }
    }
    steps.into_iter().chain([first]).collect()
}

/// Deletes the default folder of a component whose removal is asked for.
pub fn erased(context: &Context, store: &'static Store) -> Vec<Step> {
    let (known, folder) = (data_location(context, store), store.of.default_folder());
    let data = LocalData::InFolder(folder.clone());
    let erase = |host: &Host| {
        let work = sh!("rm -rf --one-file-system {}", folder);
        let task = Task::always(Name::new("data", &folder), Action::Delete, store.what, work);
        Step::on(&host.name, store.prepare).with(task)
    };
    context.cluster.nodes().filter(|host| known.on(host).any(|it| *it == data)).map(erase).collect()
}

/// How a component's data is kept in this run.
pub struct NodeStorage<'a> {
    context: &'a Context<'a>,
    known: DataLocation<'a>,
    /// The node that holds the data, if the storage is a local folder.
    holder: Option<&'a str>,
    /// The component's pods, pinned to that node if there is one.
    pub pods: Pods,
}

impl<'a> NodeStorage<'a> {
    pub fn new(context: &'a Context<'a>, store: &'static Store, pods: &Pods) -> Self {
        let (known, mut pods) = (data_location(context, store), pods.clone());
        let holder = known.holder().filter(|_| known.is_local());
        if let Some(name) = holder {
            pods.placement = Placement::on(name, known.node(name).map(|it| &it.name));
        }
        Self { context, known, holder, pods }
    }

    /// Starts the component's step. Add its objects, then pass it to [`Self::around`].
    pub fn begin(&self, component: &Component) -> Step {
        let (store, placement) = (self.known.store, &self.pods.placement);
        let mut step = component.on(self.context, placement).warns(self.warnings());
        if self.known.recorded.is_none() {
            // A restored backup may list a pod on a host that has never run one.
            let Context { cluster, live, .. } = self.context;
            let is_new = |host: &&Host| live.file(host, cluster.layout().kubelet_config).is_none();
            let hosts = self.with_old_pods().chain(cluster.nodes().filter(is_new));
            let saved_on = hosts.map(|it| it.node_name.clone()).collect();
            step = step
                .needs_on(self.with_old_pods().map(|it| &it.name), store.hand_over)
                .with(NoUnsavedPods { data: store.in_pod, selector: store.selector, saved_on });
        }
        step.needs_on(self.with_folders().map(|(host, _)| &host.name), store.prepare)
    }

    /// Returns `step` with those that prepare folders, hand over old data and record the node.
    pub fn around(&self, step: Step) -> Vec<Step> {
        let (context, store) = (self.context, self.known.store);
        let name = step.id().name;
        if self.known.is_local() && self.holder.is_none() {
            let (what, variable) = (store.what, store.of.node_variable());
            let why = format!(
                "left for a later apply, since no node of this run is known to take {what}; {variable} names one"
            );
            return vec![Step::on_cluster(name).warns([why])];
        }
        let prepare = self.with_folders().map(|(host, path)| {
            // The pod's user varies, but its group is always root.
            let step = Step::on(&host.name, store.prepare).needs(base::PACKAGES);
            step.with(Directory::new(path, 0o770).seed()).with_all(selinux::for_pods(host, path))
        });
        // The handover runs as late as possible, since the old pod accepts no writes afterwards.
        let hand_over = self.with_old_pods().map(|host| {
            let step = Step::on(&host.name, store.hand_over).needs(base::PACKAGES);
            let step = step.follows(store.prepare).follows(base::REGISTER);
            with_pods(context, step, &self.pods.placement)
                .with(store.in_pod.handed_over(&self.known.folder))
        });
        let note = context.cluster.masters().map(|master| {
            let record = format!("{}\n", self.holder.unwrap_or_default());
            with_network(context, Step::on(&master.name, store.note).needs_all(name))
                .with(File::new(store.record.path(), record))
        });
        prepare.chain(hand_over).chain([step]).chain(note).collect()
    }

    fn with_old_pods(&self) -> impl Iterator<Item = &Host> {
        self.context.cluster.nodes().filter(|host| self.known.has_old_pod(host))
    }

    /// Each node on which the pods mount a hostPath, with that path.
    fn with_folders(&self) -> impl Iterator<Item = (&Host, &str)> {
        let cluster = self.context.cluster;
        let path = self.known.store.claim(&cluster.config).and_then(|it| it.host_path());
        let nodes = cluster.nodes().filter(|host| self.pods.placement.nodes.contains(&host.name));
        nodes.filter_map(move |host| Some((host, path?)))
    }

    /// Warns of data outside the storage in use, or on a node that the inventory does not select.
    fn warnings(&self) -> Vec<String> {
        let (known, cluster) = (&self.known, self.context.cluster);
        let (what, variable) = (known.store.what, known.store.of.node_variable());
        let mut warnings = Vec::new();
        for host in cluster.nodes() {
            for data in known.on(host) {
                let folder = match data {
                    LocalData::EmptyPod => continue,
                    LocalData::InPod => &known.folder,
                    LocalData::InFolder(folder) => folder,
                };
                if self.holder != Some(&host.node_name) || *folder != known.folder {
                    warnings.push(format!(
                        "{} keeps {what} in {folder}, which is not the storage in use; copy them to that, and delete the folder",
                        host.name
                    ));
                }
            }
        }
        warnings.dedup();
        let Some(name) = self.holder else { return warnings };
        let wanted = known.store.pods(&cluster.config).and_then(|it| it.placement.nodes.first());
        match known.node(name).zip(wanted) {
            Some((host, wanted)) if !known.is_wanted(host) && known.given().is_none() => {
                warnings.push(format!(
                    "{what} are on {0}, so the pods stay there, though the selector no longer gives it; to move them, run this and apply: {1}",
                    host.name,
                    known.how_to_move(host.name.as_str(), &known.folder, wanted.as_str())
                ));
            }
            _ if known.node(name).is_none() && cluster.is_complete() => warnings.push(format!(
                "{what} are on {name}, which is not in the inventory; {variable} names a node to go on with"
            )),
            _ => {}
        }
        warnings
    }
}
