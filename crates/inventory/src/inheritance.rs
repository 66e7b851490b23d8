//! The limits on what groups multiply: a few lines can put every host in thousands of groups, or
//! give each of them a large value.

use std::collections::HashMap;

use crate::hierarchy::GroupId;
use crate::scope::Scope;
use crate::{Error, Host, Inventory, MAX_EXPANDED_BYTES, MAX_MEMBERSHIPS};

/// What being in some groups comes to, with their ancestors.
#[derive(Clone, Copy)]
struct Inherited {
    memberships: usize,
    bytes: usize,
}

impl Inherited {
    fn from(inventory: &Inventory, groups: &[GroupId]) -> Self {
        let hierarchy = &inventory.groups;
        let lineage = hierarchy.lineage(groups.iter().copied());
        let scopes = lineage.iter().flat_map(|&id| hierarchy[id].vars.values());
        Self {
            memberships: lineage.iter().map(|&id| hierarchy[id].parent_count().max(1)).sum(),
            bytes: scopes.map(Scope::weight).sum(),
        }
    }
}

pub(crate) fn check(inventory: &Inventory) -> Result<(), Error> {
    let (mut memberships, mut bytes) = (0, 0_usize);
    for (id, _) in inventory.groups.names() {
        memberships += Inherited::from(inventory, &[id]).memberships;
        if let Some(line) = inventory.groups[id].link().filter(|_| memberships > MAX_MEMBERSHIPS) {
            return Err(too_many_memberships().at(line));
        }
    }
    let mut by_groups = HashMap::new();
    for host in &inventory.hosts {
        let inherited = *by_groups
            .entry(&host.groups)
            .or_insert_with(|| Inherited::from(inventory, &host.groups));
        memberships += inherited.memberships;
        if memberships > MAX_MEMBERSHIPS {
            return Err(too_many_memberships().at(&host.location));
        }
        let own = host.vars.weight() + inventory.extra_vars.weight();
        bytes = bytes.saturating_add(own + inherited.bytes);
        if bytes > MAX_EXPANDED_BYTES {
            return Err(too_much_for_all_hosts(inventory, host));
        }
    }
    Ok(())
}

fn too_many_memberships() -> Error {
    Error::new(format!(
        "the inventory has more than {MAX_MEMBERSHIPS} memberships of groups, with the inherited ones"
    ))
    .help("put each host in fewer groups, or nest the groups less deeply")
}

fn too_much_for_all_hosts(inventory: &Inventory, host: &Host) -> Error {
    let error = Error::new(format!(
        "the variables of all hosts together expand to more than {} GiB",
        MAX_EXPANDED_BYTES >> 30
    ));
    match inventory.vars(host).max_by_key(|var| var.weight()) {
        Some(largest) => error
            .help(format!(
                "a group's variable counts once for each host; the largest is {}",
                largest.name
            ))
            .at(&largest.location),
        None => error.at(&host.location),
    }
}
