//! The commands that change a cluster. Each is one file that turns the wanted cluster and the
//! installed one into an [`Operation`], which the runner then shows or performs.
//!
//! To add one, implement [`Runbook`] for its arguments, and give it a row in [`Command`].

// No I/O and no clock.
#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]

mod apply;
mod reboot;
mod remove;
mod renew;
mod restart;
mod restore;
mod rotate;
mod shared;
mod uninstall;
mod upgrade;
mod verify;

use std::fmt;

pub use apply::Apply;
use cluster::Finding;
use live::FOREIGN_CLUSTER;
pub use live::Rotated;
pub use reboot::Reboot;
pub use remove::Remove;
pub use restart::Restart;
pub use restore::Restore;
pub use rotate::Rotate;
use serde::{Deserialize, Serialize};
pub use shared::{
    backup::{self, Backup},
    desired,
    gates::gates,
    installed::as_installed,
    operation::*,
    roll::{Batch, Pace},
    selection::{Selected, Selection},
};
pub use uninstall::Uninstall;
pub use upgrade::Upgrade;
pub use verify::Verify;

/// A command with its arguments, as the journal keeps it for `resume`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "snake_case")]
pub enum Command {
    #[default]
    Apply,
    Reboot(Reboot),
    Remove(Remove),
    Restart(Restart),
    Restore(Restore),
    Rotate(Rotate),
    Uninstall,
    Upgrade(Upgrade),
    Verify,
}

impl Command {
    pub fn runbook(&self) -> &dyn Runbook {
        match self {
            Self::Apply => &Apply,
            Self::Reboot(it) => it,
            Self::Remove(it) => it,
            Self::Restart(it) => it,
            Self::Restore(it) => it,
            Self::Rotate(it) => it,
            Self::Uninstall => &Uninstall,
            Self::Upgrade(it) => it,
            Self::Verify => &Verify,
        }
    }

    /// Its runbook's operation, behind the guards that every command gets.
    pub fn operation(&self, given: &Given) -> Result<Operation, Refusal> {
        let needs = self.runbook().needs();
        let refusal = |host: &cluster::Host| {
            let finding =
                Finding::error(FOREIGN_CLUSTER, "carries a cluster that install did not build");
            finding.help("take it over with `install apply --adopt` first").on(&host.name)
        };
        let others = given.spec.hosts.iter().filter(|it| it.survey.awaits_adoption());
        Refusal::unless_none(others.filter(|_| !needs.handles_adoption).map(refusal))?;
        let operation = self.runbook().operation(given)?;
        if needs.consent == operation.question.is_empty() {
            return Err(Refusal::Internal(format!(
                "`{self}` must set both `consent` and `asking`"
            )));
        }
        Ok(operation)
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.runbook().name())
    }
}

/// What a run was asked to do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    #[serde(default)]
    pub command: Command,
    pub selection: Selection,
}

impl Request {
    /// Whether it asks first, because it destroys or interrupts something.
    pub fn needs_consent(&self) -> bool {
        self.command.runbook().needs().consent
    }

    /// Whether it is given up once another run begins. The cluster stays in a rotation's round.
    pub fn lapses(&self) -> bool {
        self.needs_consent() && !matches!(self.command, Command::Rotate(_))
    }

    /// Whether `earlier` can be dropped from the unfinished runs once this request has finished.
    pub fn covers(&self, earlier: &Self) -> bool {
        match (&self.command, &earlier.command) {
            (Command::Uninstall, _) => true,
            (Command::Rotate(this), Command::Rotate(that)) => this.of == that.of,
            (_, Command::Rotate(_)) => false,
            (Command::Apply | Command::Restore(_), _) => self.selection.covers(&earlier.selection),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests;
