//! The graph of groups: membership, depth and precedence. Nothing here recurses.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use indexmap::{IndexMap, IndexSet};

use crate::scope::Scope;
use crate::{Error, Location};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GroupId(usize);

impl GroupId {
    pub const ALL: Self = Self(0);
    pub const UNGROUPED: Self = Self(1);

    pub fn is_built_in(self) -> bool {
        matches!(self, Self::ALL | Self::UNGROUPED)
    }
}

/// A host's place in the order of first mention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct HostId(pub usize);

/// Where a group's variables are written. The later wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Origin {
    Inventory,
    /// A `group_vars` folder, by the order of the sources.
    Folder(usize),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Group {
    /// Its own hosts, without its children's.
    pub hosts: IndexSet<HostId>,
    pub vars: BTreeMap<Origin, Scope>,
    pub priority: Option<i64>,
    children: Vec<GroupId>,
    /// Each with the line that makes it a parent, unless it is implied.
    parents: IndexMap<GroupId, Option<Location>>,
    /// The length of the longest path from `all`.
    depth: usize,
}

impl Group {
    pub fn parent_count(&self) -> usize {
        self.parents.len()
    }

    /// A line that makes it a child of another group.
    pub fn link(&self) -> Option<&Location> {
        self.parents.values().flatten().next()
    }
}

const DEFAULT_PRIORITY: i64 = 1;

#[derive(Clone, Debug)]
pub(crate) struct Hierarchy(IndexMap<String, Group>);

impl Default for Hierarchy {
    fn default() -> Self {
        Self(["all", "ungrouped"].map(|name| (name.to_owned(), Group::default())).into())
    }
}

impl Hierarchy {
    pub fn find(&self, name: &str) -> Option<GroupId> {
        self.0.get_index_of(name).map(GroupId)
    }

    pub fn find_or_add(&mut self, name: &str) -> GroupId {
        self.find(name)
            .unwrap_or_else(|| GroupId(self.0.insert_full(name.to_owned(), Group::default()).0))
    }

    pub fn names(&self) -> impl Iterator<Item = (GroupId, &str)> {
        self.0.keys().enumerate().map(|(index, name)| (GroupId(index), name.as_str()))
    }

    pub fn name(&self, id: GroupId) -> &str {
        self.0.get_index(id.0).map_or("", |(name, _)| name)
    }

    pub fn link(&mut self, parent: GroupId, child: GroupId, location: Option<Location>) {
        if self[child].parents.insert(parent, location).is_none() {
            self[parent].children.push(child);
        }
    }

    /// Puts every group under `all` and measures its depth.
    pub fn settle(&mut self) -> Result<(), Error> {
        for id in (1..self.0.len()).map(GroupId) {
            if self[id].parents.is_empty() {
                self.link(GroupId::ALL, id, None);
            }
        }
        let mut unmeasured_parents: Vec<_> =
            self.0.values().map(|group| group.parents.len()).collect();
        let mut ready =
            Vec::from_iter(self[GroupId::ALL].parents.is_empty().then_some(GroupId::ALL));
        while let Some(parent) = ready.pop() {
            for child in self[parent].children.clone() {
                self[child].depth = self[child].depth.max(self[parent].depth + 1);
                unmeasured_parents[child.0] -= 1;
                if unmeasured_parents[child.0] == 0 {
                    ready.push(child);
                }
            }
        }
        self.cycle(|id| unmeasured_parents[id.0] > 0).map_or(Ok(()), Err)
    }

    /// A group that could not be measured has such a parent too, so climbing ends in a cycle.
    fn cycle(&self, is_stuck: impl Fn(GroupId) -> bool) -> Option<Error> {
        let mut path = IndexSet::new();
        let mut group = self.names().map(|(id, _)| id).find(|&id| is_stuck(id))?;
        let mut culprit = None;
        while path.insert(group) {
            let (&parent, location) = self[group].parents.iter().find(|(id, _)| is_stuck(**id))?;
            culprit = location.as_ref().map(|location| (group, location)).or(culprit);
            group = parent;
        }
        let (child, location) = culprit?;
        let error = Error::new(format!("the group {} is its own descendant", self.name(child)));
        Some(error.help("groups cannot form a cycle: remove this line").at(location))
    }

    /// A group's own hosts, then those of its descendants, breadth first.
    pub fn hosts(&self, id: GroupId) -> IndexSet<HostId> {
        let groups = reachable([id], |id| self[id].children.iter().copied());
        groups.into_iter().flat_map(|id| self[id].hosts.iter().copied()).collect()
    }

    /// `groups` and their ancestors.
    pub fn lineage(&self, groups: impl IntoIterator<Item = GroupId>) -> IndexSet<GroupId> {
        reachable(groups, |id| self[id].parents.keys().copied())
    }

    /// The groups that have hosts, of their own or of their descendants, with their names.
    pub fn inhabited(&self) -> Vec<(GroupId, String)> {
        let lineage =
            self.lineage(self.names().map(|(id, _)| id).filter(|&id| !self[id].hosts.is_empty()));
        let names = self.names().filter(|(id, _)| lineage.contains(id));
        names.map(|(id, name)| (id, name.to_owned())).collect()
    }

    /// The sets of variables that `groups` and their ancestors have, the one that wins first.
    pub fn by_precedence(&self, groups: &[GroupId]) -> Vec<(GroupId, Origin)> {
        let mut scopes = Vec::new();
        for id in self.lineage(groups.iter().copied()) {
            let filled = self[id].vars.iter().filter(|(_, scope)| !scope.is_empty());
            scopes.extend(filled.map(|(&origin, _)| (id, origin)));
        }
        scopes.sort_by_key(|&(id, origin)| {
            let tier = (origin != Origin::Inventory, id != GroupId::ALL, origin);
            let priority = self[id].priority.unwrap_or(DEFAULT_PRIORITY);
            Reverse((tier, self[id].depth, priority, self.name(id)))
        });
        scopes
    }
}

fn reachable<I: Iterator<Item = GroupId>>(
    start: impl IntoIterator<Item = GroupId>,
    neighbours: impl Fn(GroupId) -> I,
) -> IndexSet<GroupId> {
    let mut found = IndexSet::from_iter(start);
    let mut next = 0;
    while let Some(&id) = found.get_index(next) {
        found.extend(neighbours(id));
        next += 1;
    }
    found
}

impl Index<GroupId> for Hierarchy {
    type Output = Group;

    fn index(&self, id: GroupId) -> &Group {
        &self.0[id.0]
    }
}

impl IndexMut<GroupId> for Hierarchy {
    fn index_mut(&mut self, id: GroupId) -> &mut Group {
        &mut self.0[id.0]
    }
}
