//! Asking an installed cluster about its health.

use cluster::{Cluster, Finding};
use engine::{Hosts, Outcome};
use futures::future::join_all;
use host::HostName;
use jiff::Timestamp;
use live::{History, Live, Owner};
use phases::etcd::backups;
use resources::{Condition, Health, Probe};
use runner::Session;

use super::{Check, conditions};
use crate::{certificates::Listing, versions};

/// Each host's checks in the inventory's order, and then the cluster's.
pub async fn all(session: &Session<'_>, cluster: &Cluster) -> Result<Vec<Check>, Outcome> {
    let strangers = Owner::of(cluster, &Default::default()).objections(&cluster.hosts);
    if !strangers.is_empty() {
        let check = |it: Finding| {
            let health = Health::Down(format!("it {}", it.message));
            Check::new(it.host.as_ref(), "to be this cluster's", health)
        };
        return Ok(strangers.into_iter().map(check).collect());
    }
    let live = session.live(cluster).await?;
    let Some(hosts) = &session.with_api(cluster, &live) else {
        let why = "no master has the administrator's certificate";
        return Ok(vec![Check::unknown(None, "its API", why)]);
    };
    let gates =
        operations::gates(cluster, &live).map_err(|it| session.report.refusal(it.into()))?;
    let backed_up = &backups::last_succeeded();
    let of_hosts = cluster.hosts.iter().flat_map(|host| {
        let (name, probe) = (&host.name, hosts.probes.get(&host.name));
        let own = gates.health(name).iter().map(|it| &**it);
        let own = own.chain(host.roles.etcd.then_some(backed_up as &dyn Condition));
        own.map(move |it| ask(Some(name), it, probe))
    });
    let providers = cluster.masters().filter_map(|host| {
        let (answers, name) = (distros::provider_answers(cluster, host, false)?, &host.name);
        Some(async move { ask(Some(name), &answers, hosts.probes.get(name)).await })
    });
    let (api, nodes) =
        (hosts.cluster.as_ref(), conditions::of_nodes(cluster, &live, Timestamp::now()));
    let members = conditions::etcd_members(cluster, &History::of(cluster, &live));
    let (of_hosts, providers, etcd, of_nodes, components, certificates) = tokio::join!(
        join_all(of_hosts),
        join_all(providers),
        etcd(cluster, hosts),
        join_all(nodes.iter().map(|it| ask(None, &**it, api))),
        components(cluster, &live, api),
        Listing::read(session, cluster, api, pki::RENEWAL_DAYS),
    );
    let others = [
        etcd,
        Check::new(None, "etcd's members to be the inventory's", members),
        Check::new(None, "one release", versions::are_alike(cluster, &live)),
        Check::new(None, "no certificate to be near its end", certificates.health()),
    ];
    let held = conditions::virtual_address(cluster)
        .map(|it| Check::new(None, "one host to hold the virtual address", it));
    Ok(of_hosts
        .into_iter()
        .chain(providers)
        .chain(others)
        .chain(held)
        .chain(of_nodes)
        .chain(components)
        .collect())
}

async fn ask(host: Option<&HostName>, condition: &dyn Condition, probe: Option<&Probe>) -> Check {
    Check::new(host, condition.name(), Health::of(condition, probe).await)
}

async fn etcd(cluster: &Cluster, hosts: &Hosts) -> Check {
    let probe = cluster.etcd_members().find_map(|host| hosts.probes.get(&host.name));
    ask(None, &conditions::etcd_agrees(cluster), probe).await
}

async fn components(cluster: &Cluster, live: &Live, api: Option<&Probe>) -> Vec<Check> {
    let wanted = crate::desired_steps(cluster, live).and_then(|it| Ok(addons::serving(&it)?));
    let added = addons::additions::workloads(cluster);
    let added = added.iter().map(|it| ask(None, it, api));
    match wanted {
        Ok(wanted) => join_all(wanted.iter().map(|it| ask(None, it, api)).chain(added)).await,
        Err(why) => vec![Check::unknown(None, "its components to be ready", why.to_string())],
    }
}
