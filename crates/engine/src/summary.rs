//! The event stream, added up.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use crate::{Event, Status, event::seconds_since};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Done,
    StepFailed,
    BadInput,
    CheckFailed,
    Unreachable,
    Locked,
    /// A saved plan no longer holds.
    Stale,
    Interrupted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub outcome: Outcome,
    /// Resources changed, or that a plan would change.
    pub changed: usize,
    /// Steps that failed, on unreachable hosts too.
    pub failed: usize,
    pub unreachable: usize,
    pub blocked: usize,
    pub seconds: f64,
    pub phases: Vec<PhaseSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PhaseSummary {
    pub phase: String,
    pub status: PhaseStatus,
    pub changed: usize,
    /// From its first step's start to its last one's end. Phases overlap.
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PhaseStatus {
    Ok,
    Changed,
    Failed,
    /// Some of its steps were blocked or interrupted.
    Unfinished,
    NotRun,
}

pub struct Tally {
    started: Instant,
    phases: Vec<Phase>,
    unreachable: usize,
    blocked: usize,
}

#[derive(Default)]
struct Phase {
    name: &'static str,
    steps: usize,
    done: usize,
    failed: usize,
    changed: usize,
    first: Option<Instant>,
    seconds: f64,
}

impl Tally {
    /// `phases` gives the summary its first rows. Others follow as they are met.
    pub fn new(phases: impl IntoIterator<Item = &'static str>) -> Self {
        let mut tally =
            Self { started: Instant::now(), phases: Vec::new(), unreachable: 0, blocked: 0 };
        tally.expect(phases);
        tally
    }

    /// Adds a row for each of `phases` that has none yet.
    pub fn expect(&mut self, phases: impl IntoIterator<Item = &'static str>) {
        for name in phases {
            if self.phases.iter().all(|phase| phase.name != name) {
                self.phases.push(Phase { name, ..Phase::default() });
            }
        }
    }

    pub fn record(&mut self, event: &Event) {
        let name = match event {
            Event::PhaseQueued { phase, .. } => phase,
            Event::StepStarted { step, .. }
            | Event::Change { step, .. }
            | Event::Waiting { step, .. }
            | Event::Warning { step, .. }
            | Event::StepFinished { step, .. } => step.name.phase,
        };
        self.expect([name]);
        let Some(phase) = self.phases.iter_mut().find(|phase| phase.name == name) else { return };
        match event {
            Event::PhaseQueued { steps, .. } => phase.steps += steps,
            Event::StepStarted { .. } => phase.first = phase.first.or(Some(Instant::now())),
            Event::Change { .. } => phase.changed += 1,
            Event::StepFinished { status: Status::Blocked { .. }, .. } => return self.blocked += 1,
            Event::StepFinished { status: Status::Ok | Status::Changed, .. } => phase.done += 1,
            Event::StepFinished { status, .. } => {
                phase.failed += 1;
                self.unreachable += usize::from(matches!(status, Status::Unreachable(_)));
            }
            Event::Waiting { .. } | Event::Warning { .. } => {}
        }
        phase.seconds = phase.first.map_or(0.0, seconds_since);
    }

    /// `stopped` is why the run was cut short, if it was.
    pub fn summary(&self, stopped: Option<Outcome>) -> Summary {
        let failed = self.phases.iter().map(|phase| phase.failed).sum();
        let outcome = match (self.unreachable, failed) {
            (0, 0) => Outcome::Done,
            (0, _) => Outcome::StepFailed,
            _ => Outcome::Unreachable,
        };
        Summary {
            outcome: stopped.unwrap_or(outcome),
            changed: self.phases.iter().map(|phase| phase.changed).sum(),
            failed,
            unreachable: self.unreachable,
            blocked: self.blocked,
            seconds: seconds_since(self.started),
            phases: self.phases.iter().map(Phase::summary).collect(),
        }
    }
}

impl Phase {
    fn summary(&self) -> PhaseSummary {
        let status = match self {
            Self { failed: 1.., .. } => PhaseStatus::Failed,
            Self { first: None, .. } => PhaseStatus::NotRun,
            Self { done, steps, .. } if done < steps => PhaseStatus::Unfinished,
            Self { changed: 1.., .. } => PhaseStatus::Changed,
            _ => PhaseStatus::Ok,
        };
        PhaseSummary {
            phase: self.name.to_owned(),
            status,
            changed: self.changed,
            seconds: self.seconds,
        }
    }
}

impl Outcome {
    pub fn into_result(self) -> Result<(), Self> {
        if self == Self::Done { Ok(()) } else { Err(self) }
    }
}
