//! `rotate`: replaces keys in three rounds: trust the new, move everyone, drop the old. A round is
//! an apply with the masters' record at that round, and then what must happen before the next.

mod rounds;
mod words;

use cluster::{Config, Finding, Host, Product};
use distros::Intent;
use engine::{Step, StepName};
use jiff::Timestamp;
use live::{Rotated, Rotations};
use phases::nodes;
use serde::{Deserialize, Serialize};
use trust::rotation::{self, ROTATE};

use crate::{
    Command, Given, Needs, Operation, Refusal, Requirement, Runbook, apply, desired,
    shared::{installed::unless_bare, requirements},
};

const ADVANCE: StepName = StepName::new(ROTATE, "end the round");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rotate {
    pub of: Rotated,
    /// When it was asked for, by which `resume` knows a rotation that has ended.
    pub asked: Timestamp,
    /// A round is over, so all that is left is to finish what the masters' record has.
    pub has_begun: bool,
}

impl Runbook for Rotate {
    fn name(&self) -> String {
        format!("{ROTATE} {}", self.of)
    }

    fn needs(&self) -> Needs<'_> {
        Needs {
            consent: !self.has_begun,
            every_host: true,
            skips_checks: self.has_begun,
            ..Needs::default()
        }
    }

    fn objection(&self, config: &Config) -> Option<Finding> {
        if (self.of, config.release.product) == (Rotated::Encryption, Product::OpenShift) {
            let message = "install does not encrypt OpenShift's Secrets, so it has no such key";
            return Some(Finding::error(ROTATE, message));
        }
        let flag = own_flag(self.of, config)?;
        Some(Finding::error(
            ROTATE,
            format!("the inventory sets --{flag}, so those keys are not install's to replace"),
        ))
    }

    fn operation(&self, given: &Given) -> Result<Operation, Refusal> {
        let Given { spec, live, now, .. } = *given;
        Refusal::unless_none(unless_bare(ROTATE, spec.hosts.iter()))?;
        if self.of == Rotated::Ca && spec.hosts.iter().any(|it| it.survey.is_inherited()) {
            let message = "the cluster is adopted, and what openshift-ansible's CAs signed for its own components would stop working";
            let help = "`install certs renew --ca` extends the CAs, and keeps their keys";
            return Err(Box::new(Finding::error(ROTATE, message).help(help)).into());
        }
        let (found, words) = (Rotations::read(spec, live)?, words::of(self.of, spec));
        let question = if self.has_begun { String::new() } else { words.question.into() };
        let is_new = found.round_of(self.of).is_none();
        if is_new && (self.has_begun || found.asked == Some(self.asked)) {
            return Ok(Operation::default().asking(question));
        }
        let mut record = match &found.unfinished {
            None => rotation::begin(self.of, spec, &desired::keys(spec, now), live, now)?,
            Some(other) if is_new => return Err(Box::new(rotation::unfinished(other.of)).into()),
            Some(_) => found,
        };
        record.asked = record.asked.filter(|_| !is_new).or(Some(self.asked));
        let live = &record.stored_in(spec, live);
        let in_round = &Given { live, ..*given };
        let context = &apply::context(in_round, Intent::default())?;
        let mut operation = apply::converge_to(in_round, context)?;
        // They would tell the operator to do what this run is doing.
        operation.findings.retain(|it| ![trust::CHECK, ROTATE].contains(&it.id));
        if let Some(all) = operation.stages.first().filter(|_| is_new) {
            operation.requirements.extend(requirements::health(given, &all.graph)?);
        }
        operation.requirements.extend(self.requirements(given));
        if let Some(rotation) = &record.unfinished {
            operation.findings.extend((!self.has_begun).then(|| words.itinerary(rotation)));
            operation = operation.converge(rounds::steps(context, rotation)?)?;
        }
        let mut next = record.next_round();
        next.asked = Some(self.asked);
        if next.unfinished.is_some() {
            operation.then = Some(Command::Rotate(Self { has_begun: true, ..self.clone() }));
        } else {
            next.encrypted_since =
                (self.of == Rotated::Encryption).then_some(now).or(next.encrypted_since);
            operation.afterwards.extend(words::afterwards(self.of, spec));
        }
        let advance = |it: &Host| Step::on(&it.name, ADVANCE).with_all(next.on_disk());
        operation.asking(question).converge(spec.masters().map(advance))
    }
}

impl Rotate {
    /// Of the keys that nodes and pods hold.
    fn requirements(&self, given: &Given) -> Vec<Requirement> {
        if ![Rotated::Ca, Rotated::ServiceAccounts].contains(&self.of) {
            return Vec::new();
        }
        let help = "a node that is left out would be cut off";
        let listed = Requirement::new(ROTATE, nodes::no_other_node(given.spec), help);
        vec![listed, requirements::budgets(given.spec)]
    }
}

/// A flag with which the inventory puts keys of its own in the place of these.
pub(crate) fn own_flag(of: Rotated, config: &Config) -> Option<&String> {
    let own: &[&str] = match of {
        Rotated::Ca => &[
            "client-ca-file",
            "requestheader-client-ca-file",
            "root-ca-file",
            "cluster-signing-cert-file",
        ],
        Rotated::ServiceAccounts => &[
            "service-account-key-file",
            "service-account-signing-key-file",
            "service-account-private-key-file",
        ],
        Rotated::Encryption => &["encryption-provider-config"],
        Rotated::Passwords => &[],
    };
    let mut flags =
        config.api.server_arguments.0.keys().chain(config.api.controller_arguments.0.keys());
    flags.find(|it| own.contains(&it.as_str()))
}
