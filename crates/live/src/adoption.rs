//! The record that the masters keep of a cluster which was taken over.

use std::collections::BTreeMap;

use cluster::{Cluster, Finding};
use resources::{system::HEADER, yaml};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{FOREIGN_CLUSTER, Live, marks, services};

const FORMAT: u32 = 1;

/// What the cluster had when it was taken over, and the inventory does not say.
#[derive(Clone, Serialize, Deserialize)]
pub struct Adopted {
    format: u32,
    /// The kubelets' configurations, by node group, or up to 3.9 by node.
    pub node_configs: BTreeMap<String, Value>,
    /// Set by its first upgrade. From then on its SDN and components follow the inventory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upgraded: Option<Upgraded>,
}

/// What ran the control plane when the cluster was taken over.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Upgraded {
    FromUnits,
    FromPods,
}

impl Adopted {
    fn stored(cluster: &Cluster, live: &Live) -> Option<serde_json::Result<Self>> {
        live.on_a_master(cluster, &marks::ADOPTION.path()).map(serde_json::from_slice)
    }

    /// [`Self::upgraded`], as the masters have it.
    pub fn recorded_upgrade(cluster: &Cluster, live: &Live) -> Option<Upgraded> {
        Self::stored(cluster, live)?.ok()?.upgraded
    }

    /// Reads the masters' record, and adds the nodes that still have openshift-ansible's files.
    pub fn read(cluster: &Cluster, live: &Live) -> Result<Option<Self>, Box<Finding>> {
        let path = marks::ADOPTION.path();
        let mut record = match Self::stored(cluster, live) {
            Some(Ok(record)) if record.format == FORMAT => record,
            Some(_) => {
                return Err(Finding::error(
                    FOREIGN_CLUSTER,
                    format!("the masters' {path} is damaged, or a newer install wrote it"),
                )
                .into());
            }
            None if cluster.hosts.iter().any(|host| host.survey.is_inherited()) => {
                Self { format: FORMAT, node_configs: BTreeMap::new(), upgraded: None }
            }
            None => return Ok(None),
        };
        let is_ours = |host| {
            services::settings().any(|(_, path)| {
                live.file(host, &path).is_some_and(|it| it.starts_with(HEADER.as_bytes()))
            })
        };
        // Each of kubeadm's hosts has a record of its own.
        let nodes = cluster.nodes().filter(|_| !cluster.config.is_from_kubeadm);
        for host in nodes.filter(|host| host.survey.is_inherited() && !is_ours(host)) {
            let found = live.file(host, cluster.layout().kubelet_config).map(yaml::read);
            let (Some(Ok(Value::Object(mut config))), Some(node)) = (found, &host.config.node)
            else {
                continue;
            };
            config.retain(|name, _| !["nodeName", "nodeIP"].contains(&name.as_str()));
            let whom =
                if cluster.layout().static_pods { &node.group.name } else { &host.node_name };
            record.node_configs.entry(whom.clone()).or_insert(config.into());
        }
        Ok(Some(record))
    }
}
