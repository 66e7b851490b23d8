//! Which host has which roles.

use indexmap::IndexMap;
use std::collections::HashSet;

use inventory::{Host, Inventory};

use super::Roles;
use crate::{
    Finding,
    variables::{CLUSTER_METHOD, Findings, Vars},
};

/// The most hosts in each control-plane group. Every node's steps depend on each of them.
const MAX_CONTROL_PLANE: usize = 100;

#[derive(Default)]
pub(super) struct Groups<'a> {
    pub(super) masters: Vec<&'a Host>,
    pub(super) etcd: Vec<&'a Host>,
    pub(super) nodes: Vec<&'a Host>,
    pub(super) balancers: Vec<&'a Host>,
    pub(super) nfs: Vec<&'a Host>,
    /// Each group of GlusterFS that has hosts, with its first.
    pub(super) gluster: Vec<(&'static str, &'a Host)>,
}

/// openshift-ansible's.
pub(super) fn groups(inventory: &Inventory) -> Groups<'_> {
    // A host of `new_nodes` joins like one that was added to `nodes`, and so on.
    let with_new = |name| {
        let mut seen = HashSet::new();
        let all = [inventory.group(name), inventory.group(&format!("new_{name}"))].concat();
        Vec::from_iter(all.into_iter().filter(|host| seen.insert(&host.name)))
    };
    let first = |group| Some((group, *inventory.group(group).first()?));
    Groups {
        masters: with_new("masters"),
        etcd: with_new("etcd"),
        nodes: with_new("nodes"),
        balancers: inventory.group("lb"),
        nfs: inventory.group("nfs"),
        gluster: ["glusterfs", "glusterfs_registry"].into_iter().filter_map(first).collect(),
    }
}

pub(super) fn read<'a>(
    inventory: &Inventory,
    groups: Groups<'a>,
    findings: &Findings,
) -> Vec<(&'a Host, Roles)> {
    let Groups { masters, mut etcd, nodes, balancers, mut nfs, gluster } = groups;
    for (group, hosts) in [("masters", &masters), ("etcd", &etcd), ("lb", &balancers)] {
        if let Some(host) = hosts.get(MAX_CONTROL_PLANE) {
            let message = format!("[{group}] has more than {MAX_CONTROL_PLANE} hosts");
            let help = "check its ranges and its :children; a few hosts are enough for any cluster";
            findings.push(Finding::error(Finding::LIMIT, message).help(help).at(&host.location));
            return Vec::new();
        }
    }
    if masters.is_empty() {
        let finding = Finding::error("topology", "the inventory has no host in [masters]");
        findings.push(finding.help("in an inventory of kubespray's, that is [kube_control_plane]"));
    } else if inventory.group("etcd").is_empty() {
        findings.push(Finding::note(
            "topology",
            "the inventory has no host in [etcd], so etcd runs on the masters",
        ));
        etcd.retain(|host| masters.iter().all(|master| master.name != host.name));
        etcd.extend(&masters);
    }
    if let Some(last) = etcd.last().filter(|_| etcd.len() % 2 == 0) {
        let message =
            format!("{} etcd members survive no more failures than {}", etcd.len(), etcd.len() - 1);
        findings
            .push(Finding::warning("topology", message).help("use 1, 3 or 5").at(&last.location));
    }
    for (group, host) in gluster {
        let message = format!("[{group}] asks for GlusterFS, which install does not support");
        let finding = Finding::error(Finding::UNSUPPORTED, message)
            .help("empty the group, if the cluster can do without");
        findings.push(finding.at(&host.location));
    }
    if let Some(second) = nfs.get(1) {
        let finding = Finding::warning("topology", "only the first host of [nfs] is made a server");
        findings.push(finding.at(&second.location));
        nfs.truncate(1);
    }
    let mut members = IndexMap::new();
    let mut assign = |hosts: Vec<&'a Host>, give: fn(&mut Roles)| {
        for host in hosts {
            give(&mut members.entry(&host.name).or_insert((host, Roles::default())).1);
        }
    };
    assign(masters, |roles| roles.master = true);
    assign(etcd, |roles| roles.etcd = true);
    assign(nodes, |roles| roles.node = true);
    assign(balancers, |roles| roles.balancer = true);
    assign(nfs, |roles| roles.nfs = true);
    let members = Vec::from_iter(members.into_values());
    for (host, _) in members.iter().filter(|(_, roles)| roles.master && roles.balancer) {
        let finding = Finding::error(
            "topology",
            format!("{} is in [lb] and in [masters], which listen on the same port", host.name),
        );
        findings.push(
            finding
                .help("give the balancer a host of its own, or leave [lb] empty")
                .at(&host.location),
        );
    }
    members
}

pub(super) fn check_masters(vars: Vars, members: &[(&Host, Roles)]) {
    if vars.get(&CLUSTER_METHOD).is_some_and(|method| method.0 != "native") {
        vars.reject(&CLUSTER_METHOD, "must be native; install supports no other");
    }
    for (host, _) in members.iter().filter(|(_, roles)| roles.master && !roles.node) {
        let message = format!("{} is a master, and is not in [nodes]", host.name);
        let finding = match vars.release.and_then(|release| release.units()) {
            Some(_) => Finding::warning("topology", message)
                .help("it cannot reach pods, such as the service catalog's; add it to [nodes]"),
            None => Finding::error("topology", message)
                .help("the control plane runs as pods, so every master is a node too"),
        };
        vars.findings.push(finding.at(&host.location));
    }
}
