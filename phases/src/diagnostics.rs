//! What a bug report needs of a host.

use std::collections::BTreeSet;

use cluster::{Cluster, Host};
use resources::{
    Resource, Result,
    system::{Process, StateFile},
};

use crate::plane::{self, Server};

pub struct Diagnostics {
    pub processes: Vec<Process>,
    /// Settings and records. None is a key, a kubeconfig or a list of users.
    pub files: BTreeSet<String>,
}

impl Diagnostics {
    pub fn of(cluster: &Cluster, host: &Host) -> Result<Self> {
        let (plane, roles) = (plane::of(cluster), host.roles);
        let (layout, footprint) = (plane.layout(), plane.footprint(cluster, host));
        let helpers =
            footprint.other_units.into_iter().chain(footprint.runtime.map(|it| it.unit()));
        let helpers = helpers
            .chain(roles.balancer.then_some("haproxy"))
            .chain(roles.nfs.then_some("nfs-server"));
        let mut processes: Vec<_> = footprint
            .units
            .into_iter()
            .chain(helpers.map(str::to_owned))
            .map(Process::Unit)
            .collect();
        let etcd = roles.etcd.then(|| plane.etcd_process(host));
        processes.extend(etcd.filter(|it| matches!(it, Process::Pod { .. })));
        let mut manifests = Vec::new();
        for component in
            roles.master.then(|| plane.components(cluster, host)).transpose()?.into_iter().flatten()
        {
            if let Server::Pod(pod) = component.server {
                processes.push(pod.process());
                manifests.extend(pod.writes().map(str::to_owned));
            }
        }
        let settings = [
            layout.kubelet_config,
            layout.etcd_settings,
            crate::load_balancer::CONFIG,
            "/etc/resolv.conf",
        ];
        let settings =
            settings.iter().chain(layout.installed_settings).map(|&path| path.to_owned());
        let records = ["ledger", "unfinished.json", "recovering", crate::restore::UNDER_WAY.0]
            .map(|name| StateFile(name).path());
        Ok(Self {
            processes,
            files: settings
                .chain(manifests)
                .chain(plane.service_settings())
                .chain(records)
                .collect(),
        })
    }

    /// The namespaces of the cluster's own parts.
    pub fn namespaces(cluster: &Cluster) -> &'static [&'static str] {
        plane::of(cluster).layout().namespaces
    }
}
