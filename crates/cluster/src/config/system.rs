//! What a host runs beside the cluster.

use inventory::Value;

use super::{
    Roles,
    fields::{Fields, Reading},
};
use crate::{Deployment, Finding, variables::*};

#[derive(Clone, Debug)]
pub struct SystemConfig {
    /// Settings of journald.
    pub journal: Vec<(String, String)>,
    /// The packages of Cockpit, where it is to run.
    pub cockpit: Option<Vec<String>>,
    pub storage_clients: Vec<StorageClient>,
}

/// A kind of volume that a node can mount only with further packages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum StorageClient {
    Nfs,
    Ceph,
    Glusterfs,
    Iscsi,
}

impl StorageClient {
    pub fn packages(self) -> &'static [&'static str] {
        match self {
            Self::Nfs => &["nfs-utils"],
            Self::Ceph => &["ceph-common"],
            Self::Glusterfs => &["glusterfs-fuse"],
            Self::Iscsi => &["iscsi-initiator-utils", "device-mapper-multipath"],
        }
    }
}

impl SystemConfig {
    pub const COCKPIT_PORT: u16 = 9090;

    pub(super) fn read(vars: Vars, roles: Roles) -> Self {
        let journal = vars.each(&JOURNAL, journal_setting).filter(|_| roles.master || roles.node);
        Self {
            journal: journal.unwrap_or_default(),
            cockpit: cockpit(vars).filter(|_| roles.master),
            storage_clients: if roles.node { storage_clients(vars) } else { Vec::new() },
        }
    }
}

fn storage_clients(vars: Vars) -> Vec<StorageClient> {
    use StorageClient::{Ceph, Glusterfs, Iscsi, Nfs};
    if !vars.applies(&STORAGE_CLIENTS) {
        return Vec::new();
    }
    let Some(List(names)) = vars.get(&STORAGE_CLIENTS) else {
        return vec![Nfs, Ceph, Glusterfs, Iscsi];
    };
    let known = |name: &String| {
        let unknown = format!("has {name}, which is none of ceph, glusterfs and iscsi");
        name.parse().map_err(|_| super::fields::warn(vars, &STORAGE_CLIENTS, unknown)).ok()
    };
    [Nfs].into_iter().chain(names.iter().filter_map(known)).collect()
}

fn journal_setting(item: &Value) -> Reading<(String, String)> {
    Fields::read(item, |fields| {
        let (name, value): (String, String) = (fields.need("var"), fields.need("val"));
        fields.refuse_if(
            !name.chars().all(|c| c.is_ascii_alphanumeric()),
            "has a `var` that is not a name",
        );
        // A final backslash would join the next line of journald's file to this one.
        fields.refuse_if(value.ends_with('\\'), "has a `val` that ends in a backslash");
        (name, value)
    })
}

fn cockpit(vars: Vars) -> Option<Vec<String>> {
    let plugins =
        vars.get(&COCKPIT_PLUGINS).map_or_else(|| vec!["cockpit-kubernetes".into()], |it| it.0);
    // In a stand-alone registry, the registry's console takes its place.
    vars.get(&COCKPIT).filter(|&is_wanted| is_wanted && !crate::Subtype::is_registry(vars))?;
    if vars.release?.deployment != Deployment::OpenshiftEnterprise {
        let message = format!(
            "{COCKPIT} has no effect: as with openshift-ansible, only openshift-enterprise has Cockpit"
        );
        vars.report(&COCKPIT, Finding::note("no_effect", message));
        return None;
    }
    let own = ["cockpit-ws", "cockpit-system", "cockpit-bridge", "cockpit-docker"];
    Some(own.into_iter().map(str::to_owned).chain(plugins).collect())
}
