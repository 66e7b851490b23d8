//! Files that the master's settings name on the masters.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use inventory::Value;
use serde::Serialize;

use super::fields::{Field, Hidden, Reading};

const MASTER: &str = "/etc/origin/master";
pub(super) const DATA: &str = "/var/lib/origin";
/// What the masters' pods mount.
const VISIBLE: [&str; 4] = [MASTER, DATA, "/etc/pki", "/usr/libexec/kubernetes/kubelet-plugins"];

/// An absolute path without `.` or `..`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct MasterPath(String);

impl MasterPath {
    pub(super) fn of(name: &str) -> Self {
        Self(format!("{MASTER}/{name}"))
    }

    /// A relative path starts at the master's folder, as it does for Origin.
    pub(super) fn within(value: &Value, folders: &[&str]) -> Reading<Self> {
        let given = String::read(value)?;
        let path = Path::new(MASTER).join(&given).components().collect::<PathBuf>();
        let path = Self(path.to_string_lossy().into_owned());
        if given.split('/').any(|part| part == "..")
            || given.contains('\\')
            || given.ends_with('/')
            || path.0.len() > 200
        {
            return Err("must be a file's path of at most 200 bytes, without `..` or `\\`".into());
        }
        if !folders.iter().any(|folder| path.is_in(folder)) {
            return Err(format!(
                "is out of reach of the API's pod: it must be in {}",
                folders.join(" or ")
            ));
        }
        Ok(path)
    }

    pub(super) fn is_in(&self, folder: &str) -> bool {
        self.0.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    }

    /// Whether writing here could destroy a key or a setting of the master.
    pub(super) fn is_taken(&self) -> bool {
        let ends = [
            ".crt",
            ".key",
            ".kubeconfig",
            ".env",
            ".txt",
            "/htpasswd",
            "/master-config.yaml",
            "/scheduler.json",
            "/recycler_pod.yaml",
            "secrets.yaml",
        ];
        !(self.is_in(MASTER) || self.is_in(DATA)) || ends.iter().any(|end| self.0.ends_with(end))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Field for MasterPath {
    fn read(value: &Value) -> Reading<Self> {
        Self::within(value, &VISIBLE)
    }
}

/// The files that a master reads when it starts, beside those that every cluster has.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// Made from the inventory, each with its content.
    pub supplied: BTreeMap<MasterPath, Hidden>,
    named: BTreeSet<MasterPath>,
}

impl Files {
    pub(super) fn supply(&mut self, path: MasterPath, content: String) -> MasterPath {
        self.supplied.insert(path.clone(), Hidden(content));
        self.name(path)
    }

    pub(super) fn name(&mut self, path: MasterPath) -> MasterPath {
        self.named.insert(path.clone());
        path
    }

    /// Reads a path, and remembers it.
    pub(super) fn path(&mut self, value: &Value) -> Reading<MasterPath> {
        MasterPath::read(value).map(|path| self.name(path))
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.named.iter().map(MasterPath::as_str)
    }

    /// Those that the operator must have put there.
    pub fn expected(&self) -> impl Iterator<Item = &str> {
        self.named.iter().filter(|path| !self.supplied.contains_key(path)).map(MasterPath::as_str)
    }
}
