//! What is read from the hosts before the graph is built.

use std::collections::HashMap;

use crate::{adoption, etcd::Heard, hosted, nfs, plane, restore, trust};
use cluster::{Cluster, Host};
use host::HostName;

#[derive(Default)]
pub struct Stored {
    /// The content of those [`stored_paths`] that exist, by host.
    pub files: HashMap<HostName, HashMap<String, Vec<u8>>>,
    /// From each etcd member that has data.
    pub etcd: HashMap<HostName, Heard>,
}

impl Stored {
    pub(crate) fn get(&self, host: &Host, path: &str) -> Option<&[u8]> {
        self.files.get(&host.name)?.get(path).map(Vec::as_slice)
    }

    /// As the first master that has it.
    pub(crate) fn on_a_master(&self, cluster: &Cluster, path: &str) -> Option<&[u8]> {
        cluster.masters().find_map(|master| self.get(master, path))
    }

    /// The file that shows an API server to have been set up on this master.
    pub(crate) fn installed_settings(
        &self,
        cluster: &Cluster,
        master: &Host,
    ) -> Option<&'static str> {
        let paths = plane::of(cluster).layout().installed_settings.iter();
        paths.copied().find(|path| self.get(master, path).is_some_and(|text| !text.is_empty()))
    }

    /// Whether an API server has been set up, which happens only once etcd has a quorum.
    pub(crate) fn is_live(&self, cluster: &Cluster) -> bool {
        cluster.masters().any(|master| self.installed_settings(cluster, master).is_some())
    }
}

pub fn stored_paths(cluster: &Cluster, host: &Host) -> Vec<String> {
    let plane = plane::of(cluster);
    let layout = plane.layout();
    let mut paths = trust::stored_paths(cluster, plane, host);
    if host.roles.master {
        paths.extend(layout.installed_settings.iter().map(|&path| path.to_owned()));
        paths.extend(user_files(cluster));
        paths.push(layout.api_manifest.to_owned());
    }
    if host.roles.etcd {
        paths.extend([layout.etcd_settings.to_owned(), restore::UNDER_WAY.path()]);
        paths.push(layout.etcd_manifest.to_owned());
    }
    paths.extend([plane.kubelet_kubeconfig(host), layout.kubelet_config.to_owned()]);
    paths.extend(plane.service_settings());
    paths.extend(plane::other_layouts(plane).map(|layout| layout.node_ca.to_owned()));
    paths.extend(adoption::stored_paths(host));
    paths.extend(hosted::local::stored_paths(cluster, host));
    paths.extend(host.roles.nfs.then(|| nfs::EXPORTS.to_owned()));
    paths.sort();
    paths.dedup();
    paths
}

/// The htpasswd files.
pub(crate) fn user_files(cluster: &Cluster) -> impl Iterator<Item = String> {
    cluster.config.api.master.oauth.htpasswd.files.iter().map(|path| path.as_str().to_owned())
}
