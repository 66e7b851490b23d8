//! Files that the master's settings name on the masters.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use inventory::Value;
use serde::Serialize;

use super::fields::{Field, Reading};
use crate::variables::{CONTAINERIZED, Vars};

const MASTER: &str = "/etc/origin/master";
const DATA: &str = "/var/lib/origin";
pub(super) const LOGS: &str = "/var/log/origin";

/// Where the API runs, which decides the folders that it sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Pod,
    Container,
    Host,
}

impl Reach {
    pub(super) fn of(vars: Vars) -> Self {
        match vars.release.and_then(|release| release.units()) {
            None => Self::Pod,
            Some(_) if vars.get(&CONTAINERIZED) == Some(true) => Self::Container,
            Some(_) => Self::Host,
        }
    }

    pub(super) fn readable(self, value: &Value) -> Reading<MasterPath> {
        let plugins = "/usr/libexec/kubernetes/kubelet-plugins";
        match self {
            Self::Pod => MasterPath::within(value, &[MASTER, DATA, "/etc/pki", plugins]),
            Self::Container => MasterPath::within(value, &["/etc/origin", DATA, "/etc/pki"]),
            Self::Host => MasterPath::within(value, &[""]),
        }
    }

    pub(super) fn writable(self, value: &Value) -> Reading<MasterPath> {
        let path = match self {
            Self::Pod => MasterPath::within(value, &[LOGS, DATA, MASTER]),
            Self::Container => MasterPath::within(value, &["/var/log", DATA, "/etc/origin"]),
            Self::Host => MasterPath::within(value, &[""]),
        }?;
        if path.is_setting() || path.is_named("htpasswd") {
            return Err("would overwrite another of the master's files".into());
        }
        Ok(path)
    }
}

/// An absolute path without `.` or `..`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct MasterPath(String);

impl MasterPath {
    pub(super) fn of(name: &str) -> Self {
        Self(format!("{MASTER}/{name}"))
    }

    /// A relative path starts at the master's folder, as it does for Origin.
    fn within(value: &Value, folders: &[&str]) -> Reading<Self> {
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
                "is out of reach of the API's container: it must be in {}",
                folders.join(" or ")
            ));
        }
        Ok(path)
    }

    pub(super) fn is_in(&self, folder: &str) -> bool {
        self.0.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    }

    /// Whether writing here could destroy a master's key or setting, or a system file.
    pub(super) fn is_taken(&self) -> bool {
        !(self.is_in(MASTER) || self.is_in(DATA)) || self.is_setting() || self.is_named("htpasswd")
    }

    /// Whether it is named like one of the cluster's own keys and settings.
    pub(super) fn is_setting(&self) -> bool {
        let ends = [".crt", ".key", ".kubeconfig", ".env", "serial.txt", "secrets.yaml"];
        let names = ["master-config.yaml", "node-config.yaml", "scheduler.json", "policy.json"];
        ends.iter().any(|end| self.0.ends_with(end))
            || names.iter().chain(&["recycler_pod.yaml"]).any(|name| self.is_named(name))
    }

    fn is_named(&self, name: &str) -> bool {
        Path::new(&self.0).ends_with(name)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The files that a master reads when it starts, beside those that every cluster has.
#[derive(Clone, Debug)]
pub struct Files {
    pub(super) reach: Reach,
    /// Made from the inventory, each with its content.
    pub supplied: BTreeMap<MasterPath, String>,
    named: BTreeSet<MasterPath>,
}

impl Files {
    pub(super) fn new(reach: Reach) -> Self {
        Self { reach, supplied: BTreeMap::new(), named: BTreeSet::new() }
    }

    pub(super) fn supply(&mut self, path: MasterPath, content: String) -> MasterPath {
        self.supplied.insert(path.clone(), content);
        self.name(path)
    }

    pub(super) fn name(&mut self, path: MasterPath) -> MasterPath {
        self.named.insert(path.clone());
        path
    }

    /// Reads a path, and remembers it.
    pub(super) fn path(&mut self, value: &Value) -> Reading<MasterPath> {
        self.reach.readable(value).map(|path| self.name(path))
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.named.iter().map(MasterPath::as_str)
    }

    /// The files that install does not write, and the operator must put on the masters.
    pub fn expected(&self) -> impl Iterator<Item = &str> {
        self.named.iter().filter(|path| !self.supplied.contains_key(path)).map(MasterPath::as_str)
    }
}
