//! An inventory once read, and the questions it answers.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::{Arc, OnceLock};

use indexmap::{IndexMap, IndexSet};

use crate::hierarchy::{GroupId, Hierarchy, HostId, Origin};
use crate::scope::{NameId, Scope};
use crate::{Conventions, Error, Location, Lookups, Value, Var};

#[derive(Clone, Debug)]
pub struct Host {
    pub name: String,
    /// Its first mention.
    pub location: Location,
    /// Ansible's `inventory_file`: the absolute path of the first file or program to name it.
    pub file: Option<Arc<Path>>,
    id: HostId,
    /// The groups that list it, without their ancestors.
    pub(crate) groups: Vec<GroupId>,
    pub(crate) vars: Scope,
    /// With `hash_behaviour = merge`, the dictionaries that several levels add up to.
    pub(crate) merged: Scope,
    pub(crate) assignments: Vec<Arc<Var>>,
    /// The variables of its groups and their ancestors by precedence, worked out on first use.
    lineage: OnceLock<Vec<(GroupId, Origin)>>,
}

impl Host {
    pub(crate) fn new(
        id: HostId,
        name: String,
        location: Location,
        file: Option<Arc<Path>>,
    ) -> Self {
        Self {
            name,
            location,
            file,
            id,
            groups: Vec::new(),
            vars: Scope::default(),
            merged: Scope::default(),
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
    pub(crate) inline_vaults: HashSet<String>,
    /// For the files that variables name.
    pub(crate) vault: crate::Vault,
    /// The sources that are directories, as absolute paths.
    pub(crate) directories: Vec<PathBuf>,
    pub(crate) conventions: Conventions,
    /// Shared by its copies.
    pub lookups: Arc<Lookups>,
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

    /// Whether any host or group, or `-e`, is given `name`.
    pub fn assigns(&self, name: &str) -> bool {
        self.name_id(name).is_some()
    }

    /// The assignments in force for `host`, one for each name.
    pub fn vars<'a>(&'a self, host: &Host) -> impl Iterator<Item = &'a Var> + use<'a> {
        let mut seen = HashSet::new();
        let scopes = self.own(host).into_iter().flat_map(|host| self.scopes(host));
        scopes.flat_map(Scope::vars).filter(move |&var| seen.insert(var.name.as_str()))
    }

    /// Each assignment that is in force for any of `hosts`, once, with the first such host.
    pub fn in_force<'a>(&'a self, hosts: &[&'a Host]) -> Vec<(&'a Host, &'a Var)> {
        let mut holders = IndexMap::new();
        // For each set of groups, what its hosts so far have all overridden. So a group's
        // variables are gone through once, and not once for each of its hosts.
        let mut unheld: HashMap<&[GroupId], Vec<(NameId, &Var)>> = HashMap::new();
        for &host in hosts {
            let mut hold = |(_, var): (NameId, &'a Var)| {
                holders.entry(ptr::from_ref(var)).or_insert((host, var));
            };
            let is_merged = |name| host.merged.get(name).is_some();
            let is_extra = |name| self.extra_vars.get(name).is_some();
            let own = host.vars.entries().filter(|(name, _)| !is_extra(*name) && !is_merged(*name));
            host.merged.entries().chain(own).for_each(&mut hold);
            let shared = unheld.entry(&host.groups).or_insert_with(|| {
                let mut seen = HashSet::new();
                let scopes = self
                    .levels(host)
                    .filter(|(level, _)| matches!(level, Level::Extra | Level::Group));
                let entries = scopes.flat_map(|(_, scope)| scope.entries());
                entries.filter(|(name, _)| seen.insert(name.0)).collect()
            });
            let holds = |(name, _): &mut (NameId, _)| {
                !is_merged(*name) && (host.vars.get(*name).is_none() || is_extra(*name))
            };
            shared.extract_if(.., holds).for_each(hold);
            shared.shrink_to_fit();
        }
        holders.into_values().collect()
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

    /// The decrypted text of each `!vault` value.
    pub fn inline_vaults(&self) -> impl Iterator<Item = &str> {
        self.inline_vaults.iter().map(String::as_str)
    }

    pub(crate) fn holds_inline_vault(&self, value: &Value) -> bool {
        match value {
            _ if self.inline_vaults.is_empty() => false,
            Value::String(text) => self.inline_vaults.contains(text),
            Value::Array(items) => items.iter().any(|it| self.holds_inline_vault(it)),
            Value::Object(fields) => fields.values().any(|it| self.holds_inline_vault(it)),
            _ => false,
        }
    }

    /// What Ansible accepts, and is read here as it reads it, but is unlikely to be meant:
    /// curly quotes around a value, say. Show these to the user.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Each group but `all` and `ungrouped` with its hosts' names, both sorted.
    pub fn listed_groups(&self) -> impl Iterator<Item = (&str, Value)> {
        let groups = self.groups.names().filter(|(id, _)| !id.is_built_in());
        BTreeSet::from_iter(groups.map(|(_, name)| name)).into_iter().map(|name| {
            let members = self.group(name).into_iter().map(|host| host.name.as_str());
            (name, BTreeSet::from_iter(members).into_iter().collect())
        })
    }

    /// Each host with its variables, both sorted by name. Each value is `shown` only when its
    /// turn comes.
    pub fn listed_hosts(
        &self,
        mut shown: impl FnMut(&Var) -> Value,
    ) -> impl Iterator<Item = (&str, Value)> {
        let hosts = self.hosts.iter().map(|host| (host.name.as_str(), host));
        BTreeMap::from_iter(hosts).into_iter().map(move |(name, host)| {
            let vars = BTreeMap::from_iter(self.vars(host).map(|var| (&var.name, var)));
            (name, vars.into_iter().map(|(name, var)| (name, shown(var))).collect())
        })
    }

    /// `{"groups": {…}, "hostvars": {…}}`, with all of [`Self::listed_groups`] and
    /// [`Self::listed_hosts`] in memory at once.
    pub fn to_json(&self) -> Value {
        Value::from_iter([
            ("groups", Value::from_iter(self.listed_groups())),
            ("hostvars", Value::from_iter(self.listed_hosts(|var| var.value.clone()))),
        ])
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

    pub(crate) fn scopes<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = &'a Scope> {
        self.levels(host).map(|(_, scope)| scope)
    }

    /// The scopes that apply to `host`, the one that wins first.
    fn levels<'a>(&'a self, host: &'a Host) -> impl Iterator<Item = (Level, &'a Scope)> {
        let lineage = host.lineage.get_or_init(|| self.groups.by_precedence(&host.groups));
        let own = [
            (Level::Merged, &host.merged),
            (Level::Extra, &self.extra_vars),
            (Level::Host, &host.vars),
        ];
        own.into_iter().chain(
            lineage.iter().map(|(id, origin)| (Level::Group, &self.groups[*id].vars[origin])),
        )
    }
}

/// Whose a variable is. The first outranks the rest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Merged,
    Extra,
    Host,
    Group,
}
