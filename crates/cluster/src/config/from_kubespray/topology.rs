//! kubespray's groups.

use indexmap::IndexMap;
use inventory::{Host, Inventory};

use crate::{config::topology::Groups, variables::DEPLOYMENT_TYPE};

const CONTROL_PLANE: [&str; 2] = ["kube_control_plane", "kube-master"];
const WORKERS: [&str; 2] = ["kube_node", "kube-node"];

/// kubespray puts the hosts of the later groups into the first, and so they get its `group_vars`.
pub const IMPLIED_GROUPS: &[&[&str]] = &[
    &CONTROL_PLANE,
    &WORKERS,
    &["calico_rr", "calico-rr"],
    &["k8s_cluster", "kube_control_plane", "kube_node", "calico_rr"],
];

fn hosts<'a>(inventory: &'a Inventory, groups: &[&str]) -> Vec<&'a Host> {
    let all = groups.iter().flat_map(|group| inventory.group(group));
    IndexMap::<_, _>::from_iter(all.map(|host| (&host.name, host))).into_values().collect()
}

/// kubespray's users have groups called `masters` too, but set no deployment type.
pub(in crate::config) fn is_its_inventory(inventory: &Inventory) -> bool {
    let has_type = |host: &&Host| inventory.first_of(host, DEPLOYMENT_TYPE.about.names).is_some();
    !hosts(inventory, &CONTROL_PLANE).is_empty() && !inventory.group("masters").iter().any(has_type)
}

/// A group called `lb` or `nfs` is the operator's own here.
pub(in crate::config) fn groups(inventory: &Inventory) -> Groups<'_> {
    let calico = ["calico_rr", "calico-rr"];
    Groups {
        masters: hosts(inventory, &CONTROL_PLANE),
        etcd: inventory.group("etcd"),
        nodes: hosts(inventory, &[CONTROL_PLANE, WORKERS, calico].concat()),
        ..Groups::default()
    }
}

/// Whether the host takes ordinary pods.
pub(super) fn is_worker(inventory: &Inventory, host: &Host) -> bool {
    inventory.groups_of(host).iter().any(|group| WORKERS.contains(group))
}
