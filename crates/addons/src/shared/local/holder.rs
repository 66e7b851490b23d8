//! Which node holds a component's data, and the runs that would abandon it.

use std::cmp::Reverse;

use cluster::{Cluster, Finding, Host, LocalData, Stateful, Wanted};
use host::{HostName, quote};
use live::{Leaver, Live};

use super::{Store, stores};

const CHECK: &str = "local_data";

/// The data that a drain of `host` would lose. `check` names the finding.
pub fn data_in_pods(
    cluster: &Cluster,
    live: &Live,
    host: &Host,
    check: &'static str,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for store in stores(&cluster.config) {
        let (known, pod) = (DataLocation::new(store, cluster, live), store.in_pod);
        if known.on(host).any(|it| *it == LocalData::InPod) {
            let mut help = "first run `install apply` at the running release".to_owned();
            if host.survey.is_inherited() {
                let (namespace, name) = (pod.namespace, pod.workload);
                help += &format!(", then `oc -n {namespace} delete dc/{name}`, and apply again");
            }
            let message = format!("keeps {} in a pod, and they would be lost with it", store.what);
            findings.push(Finding::error(check, message).help(help).on(&host.name));
        }
    }
    findings
}

/// What is known of one component's data.
pub(super) struct DataLocation<'a> {
    pub(super) store: &'static Store,
    pub(super) cluster: &'a Cluster,
    pub(super) folder: String,
    pub(super) recorded: Option<&'a str>,
    leaver: Option<&'a Leaver>,
}

impl<'a> DataLocation<'a> {
    pub(super) fn new(store: &'static Store, cluster: &'a Cluster, live: &'a Live) -> Self {
        let (folder, recorded) = (store.folder(&cluster.config), store.recorded(cluster, live));
        Self { store, cluster, folder, recorded, leaver: live.leaver.as_ref() }
    }

    pub(super) fn on<'h>(&self, host: &'h Host) -> impl Iterator<Item = &'h LocalData> + use<'h> {
        self.store.among(&host.survey.data, self.recorded.is_some())
    }

    pub(super) fn has_old_pod(&self, host: &Host) -> bool {
        self.on(host).any(|it| !matches!(it, LocalData::InFolder(_)))
    }

    /// The strongest evidence that `host` holds the data. Only the configured folder counts.
    fn weight<'h>(&self, host: &'h Host) -> Option<&'h LocalData> {
        self.on(host)
            .filter(|it| !matches!(it, LocalData::InFolder(at) if *at != self.folder))
            .max()
    }

    fn has_data(&self, host: &Host) -> bool {
        self.weight(host) > Some(&LocalData::EmptyPod)
    }

    /// Whether the component's node selector matches `host`.
    pub(super) fn is_wanted(&self, host: &Host) -> bool {
        let pods = self.store.pods(&self.cluster.config);
        pods.is_some_and(|it| it.placement.nodes.contains(&host.name))
    }

    pub(super) fn given(&self) -> Option<&'a HostName> {
        self.store.claim(&self.cluster.config)?.node.as_ref()
    }

    pub(super) fn node(&self, name: &str) -> Option<&'a Host> {
        self.cluster.nodes().find(|host| host.node_name == name)
    }

    pub(super) fn is_local(&self) -> bool {
        self.store.claim(&self.cluster.config).is_some_and(|it| it.local_folder().is_some())
    }

    /// The name of the node whose folder is used. `None` if no node in this run qualifies.
    pub(super) fn holder(&self) -> Option<&'a str> {
        let nodes = || self.cluster.nodes();
        let stays =
            |name: &&str| !name.is_empty() && !self.leaver.is_some_and(|it| it.is_called(name));
        let recorded = self.recorded.filter(stays);
        if let Some(given) = self.given() {
            return nodes().find(|it| it.name == *given).map(|it| &*it.node_name).or(recorded);
        }
        // Keep the recorded node if it has the data, or is not in this run and so may have it.
        if recorded.is_some_and(|name| self.node(name).is_none_or(|it| self.has_data(it))) {
            return recorded;
        }
        // If no node is known to match the selector, the recorded one may be labelled by hand.
        let is_vouched = self.store.pods(&self.cluster.config)?.placement.nodes.is_empty();
        let is_recorded = |host: &Host| recorded == Some(&host.node_name);
        let will_do = |host: &&Host| {
            self.weight(host).is_some() || self.is_wanted(host) || (is_vouched && is_recorded(host))
        };
        let best = nodes().filter(will_do).max_by_key(|&host| {
            (self.weight(host), self.is_wanted(host), is_recorded(host), Reverse(&host.node_name))
        });
        best.map(|it| &*it.node_name).or(recorded)
    }

    /// The command that moves the data, for the operator to run on the bastion. It renames the
    /// source folder, so that only one node has the data.
    pub(super) fn how_to_move(&self, from: &str, folder: &str, to: &str) -> String {
        let on = |host: &str, command: String| format!("ssh {} {}", quote(host), quote(&command));
        let (source, target) = (quote(folder), quote(&self.folder));
        format!(
            "{} | {} && {}",
            on(from, format!("sudo tar --numeric-owner -C {source} -c .")),
            on(to, format!("sudo mkdir -p {target} && sudo tar -C {target} -x")),
            on(from, format!("sudo mv -T {source} {source}.moved")),
        )
    }

    /// An error if the inventory names a node that lacks the data, while another node has it.
    fn left_behind(&self) -> Option<Finding> {
        let given = self.given().filter(|_| self.is_local())?;
        let new = self.cluster.nodes().find(|it| it.name == *given)?;
        let is_in_use = |it: &&Host| self.recorded.is_none_or(|name| name == it.node_name);
        let old = self.cluster.nodes().filter(is_in_use).find(|it| self.has_data(it));
        let old = old.filter(|_| !self.has_data(new))?;
        let (what, variable) = (self.store.what, self.store.of.node_variable());
        let help = match self.weight(old) {
            Some(LocalData::InFolder(folder)) => format!(
                "move them first, while nothing writes: {}",
                self.how_to_move(old.name.as_str(), folder, given.as_str())
            ),
            _ => format!("apply once without {variable}, which saves them from their pod"),
        };
        let message = format!("has {what}, and {variable} names {given}, which has none");
        Some(Finding::error(CHECK, message).help(help).on(&old.name))
    }

    /// An error if the host that is being removed has the data, or may have it.
    fn taken_along(&self) -> Option<Finding> {
        let (leaver, what) = (self.leaver?, self.store.what);
        let name = &leaver.name;
        let other = self.holder().and_then(|it| self.node(it)).or(self.cluster.nodes().next());
        let other = other.map_or("NODE", |it| it.name.as_str());
        let Some(data) = &leaver.data else {
            let is_holder = self.recorded.is_some_and(|it| leaver.is_called(it));
            let is_needed = self.is_local() && self.store.pods(&self.cluster.config).is_some();
            let variable = self.store.of.node_variable();
            let finding = Finding::error(CHECK, format!("{name} has {what}, and does not answer"))
                .help(format!(
                    "bring it back to move them, or go on without them: -e {variable}={other}"
                ));
            return (is_holder && is_needed && self.given().is_none()).then_some(finding);
        };
        let (place, help) = match self.store.among(data, self.recorded.is_some()).max()? {
            LocalData::EmptyPod => return None,
            LocalData::InPod => ("a pod", "run `install apply` first, which saves them".to_owned()),
            LocalData::InFolder(folder) => (
                folder.as_str(),
                format!(
                    "delete that folder, or move it while nothing writes, and then remove the host: {}",
                    self.how_to_move(name, folder, other)
                ),
            ),
        };
        Some(Finding::error(CHECK, format!("{name} has {what} in {place}")).help(help))
    }
}

pub fn conflicts(cluster: &Cluster, live: &Live) -> Vec<Finding> {
    let is_removed = matches!(cluster.config.hosted.ansible_broker, Wanted::Removed);
    let kept = stores(&cluster.config).filter(|it| !(it.of == Stateful::Broker && is_removed));
    let all = kept.map(|store| DataLocation::new(store, cluster, live));
    all.filter_map(|it| it.taken_along().or_else(|| it.left_behind())).collect()
}
