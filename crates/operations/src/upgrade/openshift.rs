//! What only an upgrade of OpenShift has: the hops that exist, and the work on what the API stores.

use cluster::{
    Cluster, Finding, Host, Release, Version,
    variables::{CONTAINERIZED, IMAGE_TAG, KEEP_CONSTRAINTS, PKG_VERSION, RELEASE},
};
use distros::{Context, Migration};
use engine::{Step, StepName};
use host::sh;
use live::{Live, services::ETCD_CONTAINER};
use resources::{
    Action, Name,
    api::{Labelled, Listed, NothingProvisioned},
    system::Task,
};
use serde_json::json;

use super::{PHASE, journey::refusal, leg::Leg, running};
use crate::Requirement;

const PREPARE: StepName = StepName::new(PHASE, "prepare");
const LEADER: StepName = StepName::new(PHASE, "one leader");
const TAKE_OVER: StepName = StepName::new(PHASE, "take over");
const POLICY: StepName = StepName::new(PHASE, "policy");
const STORAGE: StepName = StepName::new(PHASE, "migrate");

/// Refuses a hop that there is no way for. `oldest` is the oldest version on any host.
pub(super) fn is_possible(
    spec: &Cluster,
    live: &Live,
    oldest: Version,
    target: Version,
) -> Result<(), Box<Finding>> {
    let (release, tag) = (spec.config.release, spec.config.software.tag());
    if oldest.minor == target.minor {
        // A host that has an image does not pull its tag again.
        let keeps_images = tag.parse().is_ok_and(|it: Version| it != target);
        return match oldest.is_before(target) && keeps_images {
            true => Err(refusal(
                format!("the packages would go to {target}, and the images would be {tag}"),
                format!("set {IMAGE_TAG}=v{target}"),
            )),
            false => Ok(()),
        };
    }
    let Some(previous) = release.previous().filter(|it| it.minor <= oldest.minor) else {
        let next = Release::of(release.deployment).find(|it| it.minor > oldest.minor);
        return Err(refusal(
            format!("a host runs {oldest}, and OpenShift goes one release at a time"),
            format!("first upgrade with {RELEASE}={}", next.unwrap_or(release).version()),
        ));
    };
    let leaves_units = previous.units().is_some() && release.units().is_none();
    // From 3.10 such a host has etcd's package, and only a node has a turn in which to change over.
    let is_in_container = |it: &&Host| !it.roles.node && live.file(it, ETCD_CONTAINER).is_some();
    let Some(host) = spec.etcd_members().filter(|_| leaves_units).find(is_in_container) else {
        return Ok(());
    };
    let message = format!("runs etcd in a container, which in {release} only a node can");
    let help = format!("first replace it with a host that has {CONTAINERIZED}=false");
    Err(refusal(message, help).on(&host.name).into())
}

/// The settings that the hosts which have yet to begin their move to static pods would lose by it.
pub(super) fn lost_settings(leg: &Leg) -> Vec<Finding> {
    let (context, check) = (&leg.context, checks::KEPT_SETTINGS);
    let is_checked = |it: &&&Host| leg.awaits_pods(it) && !it.config.disables(check);
    let hosts = leg.hosts.iter().filter(is_checked);
    hosts.flat_map(|it| distros::to_pods::lost(context, it, check)).collect()
}

/// Tells the masters of an adopted cluster that its SDN and components are now ours to change.
pub(super) fn taken_over(context: &Context) -> Vec<Step> {
    let Some(mut record) = context.adopted.clone() else { return Vec::new() };
    record.upgraded = context.upgraded();
    let write = |it: &Host| {
        Step::on(&it.name, TAKE_OVER).with(phases::certificates::adoption_record(&record))
    };
    context.cluster.masters().map(write).collect()
}

/// Why an upgrade within a minor release may find nothing to move.
pub(super) fn errata(spec: &Cluster) -> Finding {
    let release = spec.config.release.version();
    Finding::note(PHASE, format!("the inventory names no patch release of {release}"))
        .help(format!("to get errata, name one in {PKG_VERSION} and {IMAGE_TAG}"))
}

fn on_a_master(spec: &Cluster, release: &Release) -> Option<(host::HostName, Migration)> {
    Some((spec.masters().next()?.name.clone(), distros::of(spec).migration(release)?))
}

/// Of a cluster whose masters all still run `installed`.
pub(super) fn requirements(spec: &Cluster, installed: &Release) -> Vec<Requirement> {
    let (config, mut all) = (&spec.config, Vec::new());
    if let Some((master, migration)) = on_a_master(spec, installed)
        && config.upgrades.keeps_constraints
    {
        let help = format!(
            "an upgrade resets them: move your edits to constraints of your own, or set {KEEP_CONSTRAINTS}=false"
        );
        let unedited = Requirement::new(checks::CONSTRAINTS, migration.unedited, help);
        all.push(Requirement { host: Some(master), ..unedited });
    }
    let has_etcd = |it: &Release| it.components.ansible_broker_has_etcd;
    if has_etcd(installed)
        && !has_etcd(config.release)
        && config.hosted.ansible_broker.on().is_some()
    {
        all.push(Requirement::new(
            checks::BROKER_RECORDS,
            NothingProvisioned("ansible-service-broker"),
            "the new broker starts without the old one's records, and could not deprovision them; do so first",
        ));
    }
    all
}

/// Has the API of `release` write every object anew, in the form that the next release can read.
pub(super) fn storage(spec: &Cluster, release: &Release) -> Option<Step> {
    on_a_master(spec, release).map(|(master, it)| Step::on(&master, STORAGE).with(it.storage))
}

pub(super) fn policy(spec: &Cluster) -> Option<Step> {
    let found = on_a_master(spec, spec.config.release);
    found.map(|(master, it)| Step::on(&master, POLICY).with(it.policy))
}

/// Stops the controllers that would lead beside the new release's, whose lease they do not see. The
/// first master keeps its own until its turn, unless another has had one.
pub(super) fn one_leader(leg: &Leg, installed: &Release) -> Vec<Step> {
    let Context { cluster, live, .. } = &leg.context;
    let is_blind = |it: &Release| it.units().is_some_and(|it| it.leases_in_endpoints);
    if !is_blind(installed) || is_blind(cluster.config.release) {
        return Vec::new();
    }
    let is_old = |it: &&Host| {
        running::programs(cluster, live, it).is_some_and(|it| it.minor == installed.minor)
    };
    let in_order = leg.roll().batches(cluster.masters()).concat();
    let spared = usize::from(in_order.iter().all(is_old));
    let stop = |master: &Host| {
        let unit = installed.master_units().pop()?;
        let stop = sh!("systemctl stop {}", unit);
        let task =
            Task::always(Name::new("service", unit), Action::Update, "stop until its turn", stop);
        Some(Step::on(&master.name, LEADER).with(task))
    };
    in_order.into_iter().filter(is_old).skip(spared).filter_map(stop).collect()
}

/// What pods need of the API while the masters are of both `installed` and the inventory's release.
pub(super) fn prepare(&Context { cluster, .. }: &Context, installed: &Release) -> Step {
    let gets_pods = installed.units().is_some() && cluster.layout().static_pods;
    // The new masters place pods by labels that the old release did not give its nodes.
    let labelled = |host: &Host| {
        let labels = host.config.node.as_ref()?.group.labels.clone();
        // Pods may select a label of 3.9's inventory that no group has.
        Some(Labelled { node: host.node_name.clone(), labels, leaves_others: gets_pods })
    };
    let nodes = cluster.nodes().filter(|_| installed.units().is_some());
    // An old master does not know that a role can grant a security context constraint.
    let privileged = json!({
        "apiVersion": "security.openshift.io/v1",
        "kind": "SecurityContextConstraints",
        "metadata": { "name": "privileged" },
        "users": distros::PRIVILEGED_ACCOUNTS.map(|it| format!("system:serviceaccount:{it}")),
    });
    Step::on_cluster(PREPARE)
        .with_all(nodes.filter_map(labelled))
        .with_all(gets_pods.then(|| Listed::new(privileged, "users")))
}
