//! `upgrade`: takes the cluster to the inventory's release: etcd, then the masters, then the nodes.

mod fetch;
mod journey;
mod leg;
mod openshift;
mod requirements;
mod running;
mod turn;
mod way_back;

use std::collections::HashSet;

use cluster::{Finding, Host, Product, Release};
use distros::Intent;
use engine::Graph;
use phases::network;
use serde::{Deserialize, Serialize};

use self::{
    journey::{Hop, Journey},
    leg::Leg,
};
use crate::{
    Given, Needs, Operation, Pace, PackageMoves, Refusal, Runbook, desired,
    shared::{installed::unless_bare, roll::is_mid_turn},
};

const PHASE: &str = "upgrade";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Upgrade {
    pub pace: Pace,
    pub control_plane_only: bool,
}

impl Runbook for Upgrade {
    fn name(&self) -> String {
        PHASE.into()
    }

    fn needs(&self) -> Needs<'_> {
        Needs {
            consent: true,
            every_host: true,
            packages: PackageMoves::ToNewestPatch,
            ..Needs::default()
        }
    }

    fn operation(&self, given: &Given) -> Result<Operation, Refusal> {
        let Given { spec, live, .. } = *given;
        Refusal::unless_none(unless_bare(PHASE, spec.hosts.iter()))?;
        let journey = Journey::of(spec, live)?;
        Refusal::unless_none(checks::conflicts_at_any_release(spec, live))?;
        let legs = journey.hops.iter().map(|hop| self.leg(given, &journey, hop));
        let legs = legs.collect::<Result<Vec<_>, _>>()?;
        let (Some(first), Some(last)) = (legs.first(), legs.last()) else {
            return Err(Refusal::Internal("an upgrade has no hop".into()));
        };
        Refusal::unless_none(checks::members_and_versions(&first.hop.spec, live))?;
        let moves_masters = journey.from.is_before(last.hop.version);
        Refusal::unless_none(left_out_of_control_plane(given).filter(|_| moves_masters))?;
        let release = spec.config.release;
        let installed = Release::of(release.deployment).rfind(|it| it.minor <= journey.from.minor);
        let installed = installed.unwrap_or(release);
        let is_under_way = given.is_resumed || last.interrupted().is_some();

        let mut operation = Operation {
            credentials: Some(last.context.trust.admin.credentials()),
            findings: vec![itinerary(&journey, &legs)],
            more_images: legs.iter().flat_map(Leg::images).collect(),
            ..Operation::default()
                .asking(format!("The cluster will be upgraded to {}.", last.hop.version))
        };
        // They held when it began, and the API may be down until it has gone on.
        if !is_under_way {
            operation.requirements.extend(requirements::all(given, &journey, last, installed)?);
            operation.requirements.extend(crate::shared::requirements::volumes(given));
            operation.findings.extend(openshift::lost_settings(last));
        }
        for leg in &legs {
            operation = operation.converge(leg.fetch())?;
        }
        operation = last.mend(operation)?;
        let has_begun = journey.has_begun || last.interrupted().is_some();
        // Another would be no way back, and could push out the one that is.
        if moves_masters && !(is_under_way && has_begun) {
            let (step, way_back) =
                way_back::back_up(given, &first.context, installed, journey.from)?;
            operation.findings.push(way_back);
            operation = operation.converge([step])?;
        }
        operation = first.certify(last, operation)?;
        if release.product == Product::Kubernetes {
            let operation = legs.iter().try_fold(operation, |it, leg| leg.travel(it))?;
            return Ok(finish(given, last, operation));
        }

        let settings = spec.config.upgrades;
        let mut running = (moves_masters && !has_begun).then_some(installed);
        if moves_masters {
            operation = operation.converge([openshift::prepare(&last.context, installed)])?;
        }
        for leg in &legs {
            let before = running.filter(|_| settings.migrates_before);
            operation = operation.converge(before.and_then(|it| openshift::storage(spec, it)))?;
            operation = leg.travel(operation.converge(openshift::one_leader(leg, installed))?)?;
            running = Some(leg.hop.spec.config.release);
        }
        if !(moves_masters || is_under_way || !last.hosts.is_empty()) {
            let names_no_patch = last.hop.version.patch.is_none();
            operation.findings.extend(names_no_patch.then(|| openshift::errata(spec)));
            return Ok(finish(given, last, operation));
        }
        // The migration is last, since it fails while the catalog's API is away.
        finish(given, last, operation.converge(openshift::policy(spec))?)
            .converge(openshift::storage(spec, release).filter(|_| settings.migrates_after))
    }
}

impl Upgrade {
    fn leg<'a>(
        &self,
        given: &Given<'a>,
        journey: &'a Journey,
        hop: &'a Hop,
    ) -> Result<Leg<'a>, Refusal> {
        let Given { spec, live, selected, is_preview, now, .. } = *given;
        let intent = Intent { upgrade: journey.kind, is_preview, ..Intent::default() };
        let context = desired::context(&hop.spec, live, intent, now)?;
        let takes_turn = |host: &&Host| {
            let Some(has) = running::programs(spec, live, host) else { return false };
            // A master that is no node has no package by which its patch release is known.
            let has = if has.patch.is_none() && has.minor == journey.from.minor {
                journey.from
            } else {
                has
            };
            let is_asked = selected.hosts.contains(&host.name)
                && (host.roles.is_control_plane() || !self.control_plane_only);
            hop.moves_nodes && is_asked && (has.is_before(hop.version) || is_mid_turn(live, host))
        };
        Ok(Leg {
            hop,
            hosts: hop.spec.hosts.iter().filter(takes_turn).collect(),
            all: Graph::new(phases::steps(&context)?)?.into(),
            context,
            pace: self.pace,
            is_last: hop.version.minor == spec.config.release.minor,
        })
    }
}

fn itinerary(journey: &Journey, legs: &[Leg]) -> Finding {
    if journey.kind.is_none() && legs.iter().all(|it| it.hosts.is_empty()) {
        return Finding::note(PHASE, format!("the hosts have {} already", journey.from));
    }
    let describe = |leg: &Leg| {
        let turns = leg.roll().batches(leg.hosts.iter().copied()).len();
        match leg.hosts.len() {
            0 => format!("{} for the control plane", leg.hop.version),
            hosts => format!(
                "{} for the control plane and the kubelets ({hosts} hosts, {turns} turns)",
                leg.hop.version
            ),
        }
    };
    let hops = Vec::from_iter(legs.iter().map(describe)).join(", then ");
    Finding::note(PHASE, format!("from {} to {hops}", journey.from))
}

fn left_out_of_control_plane<'a>(
    &Given { spec, selected, .. }: &Given<'a>,
) -> impl Iterator<Item = Finding> + 'a {
    let others = spec
        .hosts
        .iter()
        .filter(|it| (it.roles.master || it.roles.etcd) && !selected.hosts.contains(&it.name));
    others.map(|host| {
        let finding = Finding::error(
            PHASE,
            "is outside --limit, and the control plane must be upgraded first and whole",
        );
        finding
            .help("run `install upgrade --control-plane-only`, and then name the nodes")
            .on(&host.name)
    })
}

/// All that the earlier stages have left: DNS, the components, and the inventory's other changes.
fn finish(
    &Given { spec, live, selected, .. }: &Given,
    last: &Leg,
    mut operation: Operation,
) -> Operation {
    let turned: HashSet<_> = last.hosts.iter().map(|it| &it.name).collect();
    let is_behind = |it: &Host| {
        running::programs(spec, live, it).is_some_and(|it| it.is_before(last.hop.version))
            && !turned.contains(&it.name)
    };
    let is_whole = spec.is_complete()
        && selected.hosts.len() == spec.hosts.len()
        && !spec.hosts.iter().any(is_behind);
    let rest =
        Finding::note(PHASE, "other hosts may be on an older release, and `apply` refuses those");
    operation.afterwards.extend(
        (!is_whole)
            .then(|| rest.help("run `install upgrade` without --limit or --control-plane-only")),
    );
    let is_done = last.has_done();
    operation.advance(&last.all, move |it| !is_done(it) && (is_whole || it.name == network::DNS))
}
