//! Storage in a folder on one node, to which the component's pods are pinned.
//!
//! Each node is asked what data it has, and the masters record which node is in use, so that a node
//! that is down is not mistaken for an empty one. Until that record exists, the data may still be
//! in the `emptyDir` of a pod that an older version of the installer made.

mod holder;
mod steps;

use cluster::{Claim, Cluster, Config, Hosted, LocalData, Pods, Stateful, Storage};
use engine::StepName;
pub use holder::{conflicts, data_in_pods};
use live::{DataPlace, Live};
use resources::{
    api::SameStorage,
    system::{EmptyDir, StateFile},
};
pub use steps::{NodeStorage, erased, first_on};

use crate::{
    HOSTED, SERVICE_CATALOG, base::PREREQUISITES, hawkular::Hawkular, logging::Logging,
    shared::switch::Optional,
};

/// Where a stateful component keeps its data, and the names of the steps that manage it.
pub struct Store {
    of: Stateful,
    what: &'static str,
    /// `None` if the component is off.
    pods: fn(&Config) -> Option<&Pods>,
    claim: fn(&Config) -> Option<&Claim>,
    /// The pods' volume. As an `emptyDir`, it is where an older version of the installer kept the data.
    pub in_pod: EmptyDir,
    /// The label selector of the pods that may have that `emptyDir`.
    selector: &'static str,
    /// A file on every master that names the node in use. It is blank with other storage.
    record: StateFile,
    save: StepName,
    hand_over: StepName,
    prepare: StepName,
    note: StepName,
}

pub const REGISTRY: Store = Store {
    of: Stateful::Registry,
    what: "the registry's images",
    pods: |config| config.hosted.registry.as_ref().map(|it| &it.pods),
    claim: |config| config.hosted.storage.as_ref().and_then(Storage::claim),
    in_pod: EmptyDir {
        namespace: "default",
        workload: "docker-registry",
        volume: "registry-storage",
        content: "docker",
        merges: true,
    },
    selector: "docker-registry=default",
    record: StateFile("registry-node"),
    save: StepName::new(PREREQUISITES, "save the registry"),
    hand_over: StepName::new(HOSTED, "registry handover"),
    prepare: StepName::new(HOSTED, "registry folder"),
    note: StepName::new(HOSTED, "registry record"),
};

pub const BROKER: Store = Store {
    of: Stateful::Broker,
    what: "the Ansible broker's records",
    pods: |config| config.hosted.ansible_broker.on().map(|it| &it.pods),
    claim: |config| config.hosted.ansible_broker.on()?.etcd.as_ref(),
    in_pod: EmptyDir {
        namespace: cluster::AnsibleBroker::NAMESPACE,
        workload: "asb",
        volume: "etcd",
        content: "data",
        merges: false,
    },
    selector: "service=asb",
    record: StateFile("broker-node"),
    save: StepName::new(PREREQUISITES, "save the broker"),
    hand_over: StepName::new(SERVICE_CATALOG, "broker handover"),
    prepare: StepName::new(SERVICE_CATALOG, "broker folder"),
    note: StepName::new(SERVICE_CATALOG, "broker record"),
};

pub const METRICS: Store = Store {
    of: Stateful::Metrics,
    what: "Hawkular's metrics",
    pods: |config| Some(&Hawkular::in_config(config)?.cassandra.pods),
    claim: |config| Hawkular::in_config(config)?.claims.first(),
    in_pod: EmptyDir {
        namespace: Hosted::METRICS,
        workload: "hawkular-cassandra",
        volume: "metrics-storage",
        content: "data",
        merges: false,
    },
    selector: "type=hawkular-cassandra",
    record: StateFile("metrics-node"),
    save: StepName::new(PREREQUISITES, "save the metrics"),
    hand_over: StepName::new(HOSTED, "metrics handover"),
    prepare: StepName::new(HOSTED, "metrics folder"),
    note: StepName::new(HOSTED, "metrics record"),
};

pub const LOGGING: Store = Store {
    of: Stateful::Logging,
    what: "Elasticsearch's logs",
    pods: |config| Some(&Logging::in_config(config)?.elasticsearch.pods),
    claim: |config| Logging::in_config(config)?.claims.first(),
    in_pod: EmptyDir {
        namespace: Hosted::LOGGING,
        workload: "logging-es",
        volume: "logging-storage",
        content: "logging-es",
        merges: false,
    },
    selector: "component=es",
    record: StateFile("logging-node"),
    save: StepName::new(PREREQUISITES, "save the logs"),
    hand_over: StepName::new(HOSTED, "logging handover"),
    prepare: StepName::new(HOSTED, "logging folder"),
    note: StepName::new(HOSTED, "logging record"),
};

/// The stores that exist in the cluster's release, and those that it has only when asked.
fn stores(config: &Config) -> impl Iterator<Item = &'static Store> {
    let broker = config.release.components.ansible_broker_has_etcd.then_some(&BROKER);
    let asked = [&METRICS, &LOGGING].map(|it| it.pods(config).map(|_| it));
    [Some(&REGISTRY), broker].into_iter().chain(asked).flatten()
}

/// Only its component's step may replace a pod with such an `emptyDir`, after the data is saved.
pub const POD_VOLUMES: &[&str] = &[REGISTRY.in_pod.volume, BROKER.in_pod.volume];

/// Where a node may have the components' data.
pub fn data_places(config: &Config) -> Vec<DataPlace> {
    let place = |store: &Store| {
        let mut folders = vec![store.of.default_folder(), store.folder(config)];
        folders.dedup();
        DataPlace { of: store.of, in_pod: store.in_pod, folders }
    };
    stores(config).map(place).collect()
}

/// The files in which a master records which node holds each component's data.
pub fn record_paths(config: &Config) -> impl Iterator<Item = String> {
    stores(config).map(|it| it.record.path())
}

impl Store {
    /// A condition that fails if the workload, at one of these API paths, uses other storage.
    pub fn same_storage(&self, workloads: Vec<String>, place: String) -> SameStorage {
        SameStorage { workloads, volume: self.in_pod.volume, what: self.what, place }
    }

    fn pods<'a>(&self, config: &'a Config) -> Option<&'a Pods> {
        (self.pods)(config)
    }

    fn claim<'a>(&self, config: &'a Config) -> Option<&'a Claim> {
        (self.claim)(config)
    }

    /// The data folder. With other storage, it is the default one, where `emptyDir` data is saved.
    fn folder(&self, config: &Config) -> String {
        let own = self.claim(config).and_then(Claim::local_folder);
        own.map_or_else(|| self.of.default_folder(), str::to_owned)
    }

    fn recorded<'a>(&self, cluster: &Cluster, live: &'a Live) -> Option<&'a str> {
        let record = live.on_a_master(cluster, &self.record.path())?;
        Some(str::from_utf8(record).unwrap_or_default().trim())
    }

    /// Picks this component's entries from `data`. Once a node is recorded, pods are ignored: one
    /// that looks like the component's belongs to someone else.
    fn among<'a>(
        &self,
        data: &'a [(Stateful, LocalData)],
        is_recorded: bool,
    ) -> impl Iterator<Item = &'a LocalData> + use<'a> {
        let own = self.of;
        let all = data.iter().filter(move |(of, _)| *of == own).map(|(_, it)| it);
        all.filter(move |it| !is_recorded || matches!(it, LocalData::InFolder(_)))
    }
}

#[cfg(test)]
mod tests;
