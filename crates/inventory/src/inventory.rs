//! An inventory once read, and the questions it answers.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use serde_json::json;

use crate::hierarchy::{GroupId, Hierarchy, HostId};
use crate::scope::{NameId, Scope};
use crate::{Error, Location, Value, Var};

#[derive(Clone, Debug)]
pub struct Host {
    pub name: String,
    /// Its first mention.
    pub location: Location,
    id: HostId,
    /// The groups that list it, without their ancestors.
    pub(crate) groups: Vec<GroupId>,
    pub(crate) vars: Scope,
    pub(crate) assignments: Vec<Arc<Var>>,
    /// Its groups and their ancestors by precedence, worked out on first use.
    lineage: OnceLock<Vec<GroupId>>,
}

impl Host {
    pub(crate) fn new(id: HostId, name: String, location: Location) -> Self {
        Self {
            name,
            location,
            id,
            groups: Vec::new(),
            vars: Scope::default(),
            assignments: Vec::new(),
            lineage: OnceLock::new(),
        }
    }
}

/// Hosts, groups and variables. A method that takes a [`Host`] expects one of this inventory.
#[derive(Debug, Default)]
pub struct Inventory {
    pub(crate) hosts: Vec<Host>,
    pub(crate) host_ids: HashMap<String, HostId>,
    pub(crate) groups: Hierarchy,
    pub(crate) extra_vars: Scope,
    pub(crate) var_names: IndexSet<String>,
    pub(crate) assignments: Vec<Arc<Var>>,
    pub(crate) warnings: Vec<Error>,
}

impl Inventory {
    /// Every host, in order of first mention.
    pub fn hosts(&self) -> &[Host] {
        &self.hosts
    }

    pub fn host(&self, name: &str) -> Option<&Host> {
        self.host_ids.get(name).map(|id| &self.hosts[id.0])
    }

    /// The hosts of a group and of its children, in Ansible's order. Empty for an unknown group.
    pub fn group(&self, name: &str) -> Vec<&Host> {
        self.resolve(self.groups.find(name).into_iter().flat_map(|id| self.groups.hosts(id)))
    }

    /// The assignment in force for `host`: that of `-e`, else its own, else its groups', where
    /// the deepest wins, then the highest `ansible_group_priority`, then the last by name.
    pub fn var(&self, host: &Host, name: &str) -> Option<&Var> {
        let name = NameId(self.var_names.get_index_of(name)?);
        self.scopes(self.own(host)?).find_map(|scope| scope.get(name))
    }

    /// Every assignment to `name` on the host's own lines, in order, overridden ones too.
    pub fn host_assignments(&self, host: &Host, name: &str) -> Vec<&Var> {
        let assignments = self.own(host).into_iter().flat_map(|host| &host.assignments);
        assignments.map(Arc::as_ref).filter(|var| var.name == name).collect()
    }

    /// Every assignment anywhere, once each, in the order read.
    pub fn assignments(&self) -> impl Iterator<Item = &Var> {
        self.assignments.iter().map(Arc::as_ref)
    }

    /// What Ansible accepts, and is read here as it reads it, but is unlikely to be meant:
    /// curly quotes around a value, say. Show these to the user.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// `{"groups": {…}, "hostvars": {…}}`, sorted by name, without `all` and `ungrouped`.
    pub fn to_json(&self) -> Value {
        let mut groups = BTreeMap::new();
        for (_, name) in self.groups.names().filter(|(id, _)| !id.is_built_in()) {
            let mut members: Vec<_> = self.group(name).iter().map(|host| &host.name).collect();
            members.sort();
            groups.insert(name, members);
        }
        let mut hostvars = BTreeMap::new();
        for host in &self.hosts {
            let mut vars = BTreeMap::new();
            for var in self.scopes(host).flat_map(Scope::vars) {
                vars.entry(&var.name).or_insert(&var.value);
            }
            hostvars.insert(&host.name, vars);
        }
        json!({ "groups": groups, "hostvars": hostvars })
    }

    pub(crate) fn resolve(&self, ids: impl IntoIterator<Item = HostId>) -> Vec<&Host> {
        ids.into_iter().map(|id| &self.hosts[id.0]).collect()
    }

    /// This inventory's record of `host`, so that what is borrowed from it outlives the argument.
    fn own(&self, host: &Host) -> Option<&Host> {
        self.hosts.get(host.id.0)
    }

    /// The scopes that apply to `host`, the one that wins first.
    fn scopes<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = &'a Scope> {
        let lineage = host.lineage.get_or_init(|| self.groups.by_precedence(&host.groups));
        [&self.extra_vars, &host.vars]
            .into_iter()
            .chain(lineage.iter().map(|&id| &self.groups[id].vars))
    }
}
