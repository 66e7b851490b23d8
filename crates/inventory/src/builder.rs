//! Gathers what the readers of each format find, and the faults they report.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use crate::budget::Budget;
use crate::faults::Faults;
use crate::hierarchy::{GroupId, Hierarchy, HostId, Origin};
use crate::scope::{Binding, NameId, Scope};
use crate::{Error, HashBehaviour, Host, Inventory, Location, Value, Var, Vault};
use crate::{inheritance, merging, weight};

#[derive(Default)]
pub(crate) struct Builder {
    /// The absolute path of the inventory that is being read.
    pub file: Option<Arc<Path>>,
    pub vault: Vault,
    pub hash_behaviour: HashBehaviour,
    pub budget: Budget,
    inventory: Inventory,
    errors: Faults,
    warnings: Faults,
    /// A limit's error has been noted. What is found after it comes of the reading being cut short.
    is_refused: bool,
}

impl Builder {
    pub fn new(vault: Vault) -> Self {
        Self { vault, ..Self::default() }
    }

    /// Whether a limit is passed, so that reading on could not change the outcome.
    pub fn has_given_up(&self) -> bool {
        self.budget.is_spent() || self.errors.is_full()
    }

    /// Reads one more source and notes its fault, unless too much has been read already.
    pub fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Result<(), Error>) {
        if !self.has_given_up() {
            let result = read(self);
            self.report(result);
        }
    }

    /// Notes a fault and carries on, so that one run reports them all.
    pub fn report(&mut self, result: Result<(), Error>) {
        if let Err(error) = result
            && !self.is_refused
        {
            self.errors.push(error);
            self.is_refused = self.budget.is_spent();
        }
    }

    /// Counts a [`weight`] that the line at `location` adds, and says whether it fits.
    pub fn hold(&mut self, bytes: usize, location: &Location) -> bool {
        let held = self.budget.hold(bytes);
        self.report(held.map_err(|error| error.at(location)));
        !self.budget.is_spent()
    }

    pub fn warn(&mut self, warning: Error) {
        self.warnings.push(warning);
    }

    pub fn groups(&mut self) -> &mut Hierarchy {
        &mut self.inventory.groups
    }

    /// The group that is named at `location`, new or known.
    pub fn group(&mut self, name: &str, location: &Location) -> GroupId {
        let is_new = self.groups().find(name).is_none();
        self.hold(name.len() + if is_new { weight::GROUP } else { 2 * weight::MEMBER }, location);
        self.groups().find_or_add(name)
    }

    /// The text of a `!vault` value, which makes each variable that holds it secret.
    pub fn note_inline_vault(&mut self, text: &str) {
        self.inventory.inline_vaults.insert(text.to_owned());
    }

    /// Records an assignment, which can then be given to any number of hosts.
    pub fn bind(&mut self, mut var: Var) -> Binding {
        var.is_secret |= self.inventory.holds_inline_vault(&var.value);
        let names = &mut self.inventory.var_names;
        let index =
            names.get_index_of(&var.name).unwrap_or_else(|| names.insert_full(var.name.clone()).0);
        let counted = self.budget.variable_names(names.len());
        self.report(counted.map_err(|error| error.at(&var.location)));
        let weight = var.weight();
        self.hold(weight::VARIABLE + var.text.len() + weight, &var.location);
        let var = Arc::new(var);
        self.inventory.assignments.push(Arc::clone(&var));
        Binding { name: NameId(index), var, weight }
    }

    pub fn host(&self, name: &str) -> Option<&Host> {
        self.inventory.host(name)
    }

    pub fn host_names(&self) -> Vec<(HostId, String)> {
        let hosts = self.inventory.hosts.iter().enumerate();
        hosts.map(|(index, host)| (HostId(index), host.name.clone())).collect()
    }

    /// Puts a host, new or known, in a group.
    pub fn add_host(&mut self, name: String, group: GroupId, location: &Location) -> HostId {
        let Inventory { hosts, host_ids, groups, .. } = &mut self.inventory;
        let (known, length) = (hosts.len(), name.len());
        let id = *host_ids.entry(name).or_insert_with_key(|name| {
            let id = HostId(hosts.len());
            hosts.push(Host::new(id, name.clone(), location.clone(), self.file.clone()));
            id
        });
        if groups[group].hosts.insert(id) {
            hosts[id.0].groups.push(group);
        }
        let counted = self.budget.hosts(hosts.len());
        self.report(counted.map_err(|error| error.at(location)));
        let bytes = if id.0 == known { weight::HOST + length } else { weight::MEMBER };
        self.hold(bytes + length, location);
        id
    }

    /// Puts the hosts of the later `groups` into the first.
    pub fn imply(&mut self, groups: &[&str]) {
        let Some((target, sources)) = groups.split_first() else { return };
        let all = &self.inventory.groups;
        let members = |name: &&str| all.find(name).into_iter().flat_map(|id| all.hosts(id));
        let known = HashSet::<_>::from_iter(members(target));
        for id in Vec::from_iter(sources.iter().flat_map(members).filter(|it| !known.contains(it)))
        {
            let Host { name, location, .. } = self.inventory.hosts[id.0].clone();
            let group = self.group(target, &location);
            self.add_host(name, group, &location);
        }
    }

    /// Gives a host the assignments of one of its mentions.
    pub fn set_host_vars(&mut self, id: HostId, bindings: &[Binding]) {
        for binding in bindings {
            let copies = self.inventory.hosts[id.0].vars.copies_to_merge(binding);
            if !self.hold(weight::BINDING + copies, &binding.var.location) {
                return;
            }
        }
        let host = &mut self.inventory.hosts[id.0];
        host.assignments.reserve(bindings.len());
        let mut mention = Scope::default();
        for binding in bindings {
            host.assignments.push(Arc::clone(&binding.var));
            mention.set(binding.clone());
        }
        host.vars.merge(mention, self.hash_behaviour);
    }

    /// Lays a host's `host_vars` over what it has.
    pub fn set_host_file_vars(&mut self, id: HostId, scope: Scope) {
        let host = &self.inventory.hosts[id.0];
        // To merge, a host makes its own copy of what it shared with the rest of its range.
        let copies = self.hash_behaviour == HashBehaviour::Merge && !scope.is_empty();
        if !copies || self.hold(host.vars.weight(), &host.location.clone()) {
            self.inventory.hosts[id.0].vars.overlay(scope, self.hash_behaviour);
        }
    }

    pub fn set_group_var(&mut self, id: GroupId, binding: Binding) -> Result<(), Error> {
        self.hold(weight::BINDING, &binding.var.location);
        let group = &mut self.inventory.groups[id];
        if binding.var.name == "ansible_group_priority" {
            group.priority = Some(priority(&binding.var)?);
        } else {
            let scope = group.vars.entry(Origin::Inventory).or_default();
            scope.overlay(Scope::from_iter([binding]), self.hash_behaviour);
        }
        Ok(())
    }

    /// Lays one argument of `-e` over the earlier ones.
    pub fn set_extra_vars(&mut self, scope: Scope) {
        self.inventory.extra_vars.overlay(scope, self.hash_behaviour);
    }

    /// Fixes the groups, once every source has named its own.
    pub fn settle(&mut self) {
        self.settle_ungrouped();
        let settled = self.inventory.groups.settle();
        self.report(settled);
    }

    pub fn finish(mut self) -> Result<Inventory, Vec<Error>> {
        self.attempt(|builder| inheritance::check(&builder.inventory));
        if self.hash_behaviour == HashBehaviour::Merge {
            self.attempt(|it| merging::merge_levels(&mut it.inventory, &mut it.budget));
        }
        let (errors, warnings) = (self.errors.into_vec(), self.warnings.into_vec());
        let inventory = Inventory { warnings, vault: self.vault, ..self.inventory };
        if errors.is_empty() { Ok(inventory) } else { Err(errors) }
    }

    /// Leaves in `ungrouped` exactly the hosts that have no group of the user's.
    fn settle_ungrouped(&mut self) {
        let Inventory { hosts, groups, .. } = &mut self.inventory;
        let is_ungrouped = |host: &Host| host.groups.iter().all(|id| id.is_built_in());
        let members = &mut groups[GroupId::UNGROUPED].hosts;
        members.retain(|id| is_ungrouped(&hosts[id.0]));
        for (index, host) in hosts.iter_mut().enumerate() {
            if !is_ungrouped(host) {
                host.groups.retain(|&id| id != GroupId::UNGROUPED);
            } else if members.insert(HostId(index)) {
                host.groups.push(GroupId::UNGROUPED);
            }
        }
    }
}

fn priority(var: &Var) -> Result<i64, Error> {
    let number = match &var.value {
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_i64(),
    };
    number.ok_or_else(|| {
        Error::new("ansible_group_priority must be a whole number").at(&var.location)
    })
}
