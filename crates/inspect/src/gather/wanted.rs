//! What a bug report needs of a host.

use std::collections::BTreeSet;

use cluster::{Cluster, Host};
use live::marks;
use resources::{
    Result,
    system::{Process, StateFile},
};

pub struct Diagnostics {
    pub processes: Vec<Process>,
    /// Settings and records. None is a key, a kubeconfig or a list of users.
    pub files: BTreeSet<String>,
}

impl Diagnostics {
    pub fn of(cluster: &Cluster, host: &Host) -> Result<Self> {
        let (distro, roles) = (distros::of(cluster), host.roles);
        let (layout, footprint) = (cluster.layout(), distro.footprint(cluster, host));
        let helpers =
            footprint.other_units.into_iter().chain(footprint.runtime.map(|it| it.unit()));
        let helpers = helpers
            .chain(cluster.runs_haproxy(host).then_some("haproxy"))
            .chain(
                host.survey
                    .virtual_address
                    .map(|_| phases::load_balancer::virtual_address::SERVICE),
            )
            .chain(roles.nfs.then_some("nfs-server"));
        let units = footprint.units.into_iter().chain(helpers.map(str::to_owned));
        let mut processes = Vec::from_iter(units.map(Process::Unit));
        let etcd = roles.etcd.then(|| distro.etcd_process(host));
        processes.extend(etcd.filter(|it| matches!(it, Process::Pod { .. })));
        let mut manifests = Vec::new();
        for server in roles
            .master
            .then(|| distro.servers(cluster, &Default::default(), host))
            .transpose()?
            .into_iter()
            .flatten()
        {
            if let Process::Pod { .. } = server.process {
                manifests.extend(
                    server.resources.resources().filter_map(|it| it.writes()).map(str::to_owned),
                );
                processes.push(server.process);
            }
        }
        let settings = [
            layout.kubelet_config,
            layout.etcd_settings,
            marks::HAPROXY,
            marks::KEEPALIVED,
            "/etc/resolv.conf",
        ];
        let settings = settings.iter().chain(&layout.master_settings).map(|&path| path.to_owned());
        let records = ["ledger", "unfinished.json", "recovering", marks::RESTORING.0]
            .map(|name| StateFile(name).path());
        let services = live::services::settings().map(|(_, path)| path);
        let files = settings.chain(manifests).chain(services).chain(records).collect();
        Ok(Self { processes, files })
    }
}
