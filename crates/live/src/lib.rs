//! What is installed. [`Live`] is plain data, read once after the hosts are locked, so every
//! decision made from it can be tested with a value written in the test.

mod adoption;
pub mod etcd;
mod examples;
mod history;
mod installed;
pub mod kubeadm;
mod leaver;
pub mod marks;
mod nodes;
mod ownership;
mod read;
mod rotations;
pub mod services;
mod survey;

use std::{
    collections::{BTreeMap, HashMap},
    sync::LazyLock,
};

pub use adoption::{Adopted, Upgraded};
use cluster::{Cluster, Host, Version};
pub use history::History;
use host::HostName;
pub use installed::{Image, Installed, Networks, Sdn};
pub use leaver::Leaver;
pub use nodes::{Node, is_in_inventory, read_nodes};
pub use ownership::{FOREIGN_CLUSTER, Membership, Owner};
pub use read::{Source, read};
pub use rotations::{Rotated, Rotation, Rotations, Round};
pub use survey::{DataPlace, survey};

/// Contents by path.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The default value describes bare hosts.
#[derive(Clone, Default)]
pub struct Live {
    pub hosts: HashMap<HostName, Installed>,
    /// The host that is being removed, which the inventory is read without.
    pub leaver: Option<Leaver>,
    /// In an upgrade from a mirror, the versions of the kubelet that it has.
    pub offered: Vec<Version>,
}

impl Live {
    pub fn on(&self, host: &Host) -> &Installed {
        static BARE: LazyLock<Installed> = LazyLock::new(Installed::default);
        self.hosts.get(&host.name).unwrap_or(&BARE)
    }

    pub fn file(&self, host: &Host, path: &str) -> Option<&[u8]> {
        self.on(host).files.get(path).map(Vec::as_slice)
    }

    /// A file's content on the first master that has it.
    pub fn on_a_master(&self, cluster: &Cluster, path: &str) -> Option<&[u8]> {
        cluster.masters().find_map(|master| self.file(master, path))
    }

    /// Whether an API server has been set up, which happens only once etcd has a quorum.
    pub fn has_api(&self, cluster: &Cluster) -> bool {
        cluster.masters().any(|master| self.on(master).api_settings.is_some())
    }

    /// The minor release that the masters run, whichever the inventory asks for.
    pub fn release(&self, cluster: &Cluster) -> Option<Version> {
        let of = |master: &Host| {
            self.on(master).api_image.as_ref().and_then(Image::version).or(master.survey.release())
        };
        cluster.masters().filter_map(of).min().map(|it| Version { patch: None, ..it })
    }
}
