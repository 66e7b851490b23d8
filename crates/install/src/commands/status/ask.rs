//! Asking an installed cluster about its health.

use cluster::{Cluster, Finding};
use engine::{Hosts, Outcome};
use futures::future::join_all;
use host::HostName;
use jiff::Timestamp;
use phases::{Admin, History, Install, Intent, Owner, Stored, status};
use resources::{Condition, Health, Probe};

use super::Check;
use crate::{commands::certificates::Listing, execution, session::Session};

/// Each host's checks in the inventory's order, and then the cluster's.
pub(super) async fn all(session: &Session<'_>, cluster: &Cluster) -> Result<Vec<Check>, Outcome> {
    let strangers = Owner::of(cluster, &Default::default()).objections(&cluster.hosts);
    if !strangers.is_empty() {
        let check = |it: Finding| {
            Check::new(
                it.host.as_ref(),
                "to be this cluster's",
                Health::Down(format!("it {}", it.message)),
            )
        };
        return Ok(strangers.into_iter().map(check).collect());
    }
    let stored = session.secrets(cluster).await?;
    let Some(admin) = Admin::stored(cluster, &stored) else {
        return Ok(vec![Check::unknown(
            None,
            "its API",
            "no master has the administrator's certificate",
        )]);
    };
    let hosts = &session.hosts(&cluster.config, &admin);
    let gates =
        phases::gates(cluster, &[]).map_err(|it| execution::internal(&it, session.reporter))?;
    let of_hosts = cluster.hosts.iter().flat_map(|host| {
        let (name, probe) = (&host.name, hosts.probes.get(&host.name));
        gates.health(name).iter().map(move |it| ask(Some(name), &**it, probe))
    });
    let (api, nodes) =
        (hosts.cluster.as_ref(), status::of_nodes(cluster, &stored, Timestamp::now()));
    let members = status::etcd_members(cluster, &History::of(cluster, &stored));
    let (of_hosts, etcd, of_nodes, components, certificates) = tokio::join!(
        join_all(of_hosts),
        etcd(cluster, hosts),
        join_all(nodes.iter().map(|it| ask(None, &**it, api))),
        components(cluster, stored, api),
        Listing::read(session, cluster, api, pki::RENEWAL_DAYS),
    );
    let others = [
        etcd,
        Check::new(None, "etcd's members to be the inventory's", members),
        Check::new(None, "no certificate to be near its end", certificates.health()),
    ];
    Ok(of_hosts.into_iter().chain(others).chain(of_nodes).chain(components).collect())
}

async fn ask(host: Option<&HostName>, condition: &dyn Condition, probe: Option<&Probe>) -> Check {
    Check::new(host, condition.name(), Health::of(condition, probe).await)
}

async fn etcd(cluster: &Cluster, hosts: &Hosts) -> Check {
    let probe = cluster.etcd_members().find_map(|host| hosts.probes.get(&host.name));
    ask(None, &status::etcd_agrees(cluster), probe).await
}

async fn components(cluster: &Cluster, stored: Stored, api: Option<&Probe>) -> Vec<Check> {
    // A member that is away, or one too many, has a check of its own.
    let intent = Intent { reshapes_etcd: true, ..Intent::preview(None) };
    let wanted = Install::new(cluster, stored, &intent, Timestamp::now())
        .map_err(|refusals| refusals.iter().take(1).map(Finding::sentence).collect())
        .and_then(|it| status::of_components(&it).map_err(|error| error.to_string()));
    match wanted {
        Ok(wanted) => join_all(wanted.iter().map(|it| ask(None, &**it, api))).await,
        Err(why) => vec![Check::unknown(None, "its components to be ready", why)],
    }
}
