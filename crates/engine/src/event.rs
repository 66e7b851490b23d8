//! The one stream from which progress, the log, JSON output and the summary are all made.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use resources::{Change, Error, Name};
use serde::Serialize;

use crate::StepId;

pub type Events = Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// How many steps of a phase are to be run.
    PhaseQueued { phase: &'static str, steps: usize },
    StepStarted {
        #[serde(flatten)]
        step: StepId,
        /// The step that this one waited for: its last predecessor in the graph to finish.
        #[serde(skip)]
        after: Option<StepId>,
    },
    /// A change that was made or, in a plan, would be.
    Change {
        #[serde(flatten)]
        step: StepId,
        resource: Name,
        #[serde(flatten)]
        change: Change,
    },
    Waiting {
        #[serde(flatten)]
        step: StepId,
        reason: String,
    },
    /// Something that the run leaves as it is, though it is not as desired.
    Warning {
        #[serde(flatten)]
        step: StepId,
        message: String,
    },
    StepFinished {
        #[serde(flatten)]
        step: StepId,
        #[serde(flatten)]
        status: Status,
        seconds: f64,
    },
}

impl Event {
    pub fn finished(step: StepId, status: Status, started: Instant) -> Self {
        Self::StepFinished { step, status, seconds: seconds_since(started) }
    }
}

pub(crate) fn seconds_since(start: Instant) -> f64 {
    seconds(start.elapsed())
}

/// To the millisecond.
pub fn seconds(time: Duration) -> f64 {
    time.as_millis() as f64 / 1000.0
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Status {
    Ok,
    Changed,
    Failed(Fault),
    Unreachable(Fault),
    /// Not run, because of the step named.
    Blocked {
        by: String,
    },
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Fault {
    pub cause: String,
    /// The resource that was being observed or changed.
    pub subject: Option<String>,
    pub command: Option<String>,
    /// The command's output, or a wait's evidence.
    pub output: Option<String>,
    pub help: Option<String>,
}

impl Fault {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), ..Self::default() }
    }
}

impl Status {
    pub fn of_error(error: Error, subject: Option<Name>) -> Self {
        let mut fault = Fault {
            subject: subject.map(|name| name.to_string()),
            ..Fault::new(error.to_string())
        };
        match error {
            Error::Host(error) => {
                fault.help = error.help().map(str::to_owned);
                match error {
                    host::Error::Connect { .. }
                    | host::Error::TooManyLogins(_)
                    | host::Error::Lost(_) => {
                        return Self::Unreachable(fault);
                    }
                    host::Error::Failed(failure) => {
                        (fault.command, fault.output) =
                            (Some(failure.command), Some(failure.output))
                    }
                    _ => {}
                }
            }
            Error::Verdict { evidence, .. } => fault.output = Some(evidence),
            Error::ApiUnavailable(_) | Error::ApiRefused { .. } => {}
        }
        fault.output.take_if(|output| output.trim().is_empty());
        Self::Failed(fault)
    }
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        Self::of_error(error, None)
    }
}
