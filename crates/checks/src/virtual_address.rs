//! A virtual address that could not be reached, or would be taken from its owner.

use std::net::SocketAddrV4;

use cluster::{Cluster, Finding, Host, variables::VIRTUAL_ADDRESS};

use crate::{Problem, Subject};

/// Until the cluster has the address, the first host that may hold it looks for another owner.
pub(crate) fn asked(cluster: &Cluster, host: &Host) -> Option<SocketAddrV4> {
    let address = cluster.config.api.virtual_address?;
    let first = || cluster.hosts.iter().find(|it| cluster.may_hold_address(it));
    let is_new = || cluster.hosts.iter().all(|it| it.survey.virtual_address != Some(address));
    (cluster.may_hold_address(host) && first()?.name == host.name && is_new())
        .then(|| SocketAddrV4::new(address, cluster.config.api.port))
}

/// Masters and balancers cannot hand the address over, since for a while neither would have it.
pub(crate) fn moved(cluster: &Cluster, live: &live::Live) -> Option<Finding> {
    let address = cluster.config.api.virtual_address?;
    let has_it = |it: &&Host| it.survey.virtual_address == Some(address);
    let leaver = live.leaver.as_ref().and_then(|it| it.host());
    let holder = cluster.hosts.iter().chain(leaver).find(has_it)?;
    let message =
        format!("holds the virtual address {address}, and would leave it to no host that does");
    let help = "it cannot move between [masters] and [lb]; add another host of the same kind first";
    (!cluster.hosts.iter().filter(has_it).any(|it| cluster.may_hold_address(it)))
        .then(|| Finding::error("installed_api", message).help(help).on(&holder.name))
}

pub(crate) fn usable(&Subject { cluster, host, seen }: &Subject) -> Vec<Problem> {
    let Some(address) = cluster.config.api.virtual_address else { return Vec::new() };
    let link = host.link().filter(|_| cluster.may_hold_address(host)).map(|it| it.network);
    let message = match link {
        _ if host.survey.facts.addresses.iter().any(|it| it.network.addr() == address) => {
            format!("has {address} as an address of its own")
        }
        Some(link)
            if !link.contains(&address)
                || [link.network(), link.broadcast()].contains(&address) =>
        {
            format!("is on {}, where no host can have {address}", link.trunc())
        }
        _ if asked(cluster, host).is_some_and(|it| !seen.blocked.contains(&it)) => {
            format!("is answered at {address}, so another machine has it")
        }
        _ => return Vec::new(),
    };
    let help =
        format!("set {VIRTUAL_ADDRESS} to a free address on the link that its holders share");
    vec![Problem::error(message, help)]
}
