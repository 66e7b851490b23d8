//! What must be true of a running cluster before an operation begins.

use cluster::{Cluster, Host, variables::DISABLE_CHECK};
use engine::Graph;
use resources::api::{ApiCondition, Ready, Rollout, full_name, items, none_of};

use crate::{Given, Refusal, Requirement, gates, shared::roll::is_mid_turn};

/// Whatever `status` needs of hosts and components. A run that was cut short is not held to it.
pub(crate) fn health(given: &Given, all: &Graph) -> Result<Vec<Requirement>, Refusal> {
    health_of(given, |_| None, addons::serving(all.steps())?.into_iter())
}

/// `as_it_runs` gives the cluster at a host's own release, if that has other servers.
pub(crate) fn health_of<'a>(
    given: &Given,
    as_it_runs: impl Fn(&Host) -> Option<&'a Cluster>,
    components: impl Iterator<Item = Rollout>,
) -> Result<Vec<Requirement>, Refusal> {
    let Given { spec, live, .. } = *given;
    if given.is_resumed || spec.hosts.iter().any(|it| is_mid_turn(live, it)) {
        return Ok(Vec::new());
    }
    let help = "mend it first; `install status` shows all that is down";
    let older = spec.hosts.iter().find_map(&as_it_runs).map(|it| gates(it, live)).transpose()?;
    let gates = gates(spec, live)?;
    let mut required = Vec::new();
    for host in &spec.hosts {
        let of = |it: &_| Requirement {
            host: Some(host.name.clone()),
            ..Requirement::shared(checks::CLUSTER_HEALTH, std::sync::Arc::clone(it), help)
        };
        let gates = as_it_runs(host).and(older.as_ref()).unwrap_or(&gates);
        required.extend(gates.health(&host.name).iter().map(of));
    }
    required.extend(components.map(|it| Requirement::new(checks::CLUSTER_HEALTH, it, help)));
    let added = addons::additions::workloads(spec).into_iter().map(Ready::if_present);
    required.extend(added.map(|it| Requirement::new(cluster::ADDITIONS_CHECK, it, help)));
    Ok(required)
}

/// That a running cluster would take the operator's manifests and charts.
pub(crate) fn additions(Given { spec, live, selected, .. }: &Given) -> Vec<Requirement> {
    if !live.has_api(spec) || !selected.has_phase(addons::ADDITIONS) {
        return Vec::new();
    }
    let of = |(accepted, location)| Requirement {
        location: Some(location),
        ..Requirement::new(cluster::ADDITIONS_CHECK, accepted, "correct the object")
    };
    addons::additions::acceptance(spec).into_iter().map(of).collect()
}

/// That no claim has its data on an NFS export which the nodes are about to give up.
pub(crate) fn volumes(Given { spec, live, .. }: &Given) -> Option<Requirement> {
    addons::storage::old_export_is_unused(spec, live).map(unless_saved)
}

/// The same for a node that is about to be erased.
pub(crate) fn volumes_on(spec: &Cluster, node: &str) -> Option<Requirement> {
    addons::storage::node_is_unused(spec, node).map(unless_saved)
}

fn unless_saved(unused: ApiCondition) -> Requirement {
    let check = checks::STORED_VOLUMES;
    let help = format!(
        "copy their data and delete the claims; if it is saved or has been moved, add {check} to {DISABLE_CHECK}"
    );
    Requirement::new(check, unused, help)
}

pub(crate) fn budgets(spec: &Cluster) -> Requirement {
    let path = format!("/apis/{}/poddisruptionbudgets", distros::of(spec).traits().evictions);
    let allow = ApiCondition::new("each disruption budget to allow a drain", path, |list| {
        let never_allows = |budget: &&serde_json::Value| {
            let count = |name| budget["status"][name].as_u64().unwrap_or_default();
            count("expectedPods") > 0 && count("desiredHealthy") >= count("expectedPods")
        };
        let names = Vec::from_iter(items(list).iter().filter(never_allows).map(full_name));
        none_of(names.iter().map(String::as_str), "every pod is needed by")
    });
    Requirement::new(
        checks::DISRUPTION_BUDGETS,
        allow,
        "add a replica, or let the budget spare one",
    )
}
