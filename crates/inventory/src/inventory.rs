//! An inventory once read, and the questions it answers.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use serde_json::json;

use crate::hierarchy::{GroupId, Hierarchy, HostId, Origin};
use crate::scope::{NameId, Scope};
use crate::{Error, Location, Value, Var};

#[derive(Clone, Debug)]
pub struct Host {
    pub name: String,
    /// Its first mention.
    pub location: Location,
    /// Ansible's `inventory_file`: the absolute path of the first file or program to name it.
    pub file: Option<PathBuf>,
    id: HostId,
    /// The groups that list it, without their ancestors.
    pub(crate) groups: Vec<GroupId>,
    pub(crate) vars: Scope,
    pub(crate) assignments: Vec<Arc<Var>>,
    /// The variables of its groups and their ancestors by precedence, worked out on first use.
    lineage: OnceLock<Vec<(GroupId, Origin)>>,
}

impl Host {
    pub(crate) fn new(id: HostId, name: String, location: Location, file: Option<PathBuf>) -> Self {
        Self {
            name,
            location,
            file,
            id,
            groups: Vec::new(),
            vars: Scope::default(),
            assignments: Vec::new(),
            lineage: OnceLock::new(),
        }
    }
}

/// Hosts, groups and variables. A method that takes a [`Host`] expects one of this inventory.
#[derive(Clone, Debug, Default)]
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

    /// Takes a host out of every group.
    pub fn dismiss(&mut self, name: &str) {
        let Some(host) = self.host_ids.get(name) else { return };
        for group in Vec::from_iter(self.groups.names().map(|(id, _)| id)) {
            self.groups[group].hosts.shift_remove(host);
        }
    }

    /// Every group, with `all` and `ungrouped`, in order of first mention.
    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        self.groups.names().map(|(_, name)| name)
    }

    /// Ansible's `group_names`: the host's groups and their ancestors, sorted, without `all`.
    pub fn groups_of(&self, host: &Host) -> Vec<&str> {
        let lineage = self.groups.lineage(host.groups.iter().copied()).into_iter();
        let mut names: Vec<_> =
            lineage.filter(|&id| id != GroupId::ALL).map(|id| self.groups.name(id)).collect();
        names.sort_unstable();
        names
    }

    /// The assignment in force for `host`: that of `-e`, else its own, else its groups', where
    /// `group_vars` wins over the inventory, then the deepest, then the highest
    /// `ansible_group_priority`, then the last by name.
    pub fn var(&self, host: &Host, name: &str) -> Option<&Var> {
        let name = self.name_id(name)?;
        self.scopes(self.own(host)?).find_map(|scope| scope.get(name))
    }

    /// The assignment in force for a variable that has several names. `-e` outranks the host's
    /// own, which outrank its groups'; within one of these levels the earlier name wins.
    pub fn first_of(&self, host: &Host, names: &[&str]) -> Option<&Var> {
        let host = self.own(host)?;
        let found = names.iter().filter_map(|name| {
            let name = self.name_id(name)?;
            self.levels(host).find_map(|(level, scope)| Some((level, scope.get(name)?)))
        });
        found.min_by_key(|(level, _)| *level).map(|(_, var)| var)
    }

    /// The assignments in force for `host`, one for each name.
    pub fn vars<'a>(&'a self, host: &Host) -> impl Iterator<Item = &'a Var> + use<'a> {
        let mut seen = HashSet::new();
        let scopes = self.own(host).into_iter().flat_map(|host| self.scopes(host));
        scopes.flat_map(Scope::vars).filter(move |&var| seen.insert(var.name.as_str()))
    }

    /// The assignments of `-e` that are in force.
    pub fn extra_vars(&self) -> impl Iterator<Item = &Var> {
        self.extra_vars.vars()
    }

    /// Every assignment to `name` on the host's own lines, in order, overridden ones too.
    /// Those of `host_vars` are not among them.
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
            let vars = self.vars(host).map(|var| (&var.name, &var.value));
            hostvars.insert(&host.name, BTreeMap::from_iter(vars));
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

    fn name_id(&self, name: &str) -> Option<NameId> {
        self.var_names.get_index_of(name).map(NameId)
    }

    fn scopes<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = &'a Scope> {
        self.levels(host).map(|(_, scope)| scope)
    }

    /// The scopes that apply to `host`, the one that wins first.
    fn levels<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = (Level, &'a Scope)> {
        let lineage = host.lineage.get_or_init(|| self.groups.by_precedence(&host.groups));
        [(Level::Extra, &self.extra_vars), (Level::Host, &host.vars)].into_iter().chain(
            lineage.iter().map(|(id, origin)| (Level::Group, &self.groups[*id].vars[origin])),
        )
    }
}

/// Whose a variable is. The first outranks the rest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Extra,
    Host,
    Group,
}
