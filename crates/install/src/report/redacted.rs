//! Events and findings as they may be shown and logged.

use cluster::Finding;
use engine::{Event, Fault, Status};
use secret::{scrub, scrub_document, scrub_foreign};

/// Diffs are left alone here: they redact themselves when they are displayed.
pub(super) fn event(event: &mut Event) {
    match event {
        Event::Change { change, .. } => change.detail = scrub(&change.detail).into_owned(),
        Event::Waiting { reason: text, .. } | Event::Warning { message: text, .. } => {
            *text = scrub_foreign(text);
        }
        Event::StepFinished {
            status: Status::Failed(fault) | Status::Unreachable(fault), ..
        } => {
            let Fault { cause, subject, command, output, help } = fault;
            let texts = [subject, command, output, help].into_iter().flatten().chain([cause]);
            texts.for_each(|text| *text = scrub_foreign(text));
        }
        Event::PhaseQueued { .. } | Event::StepStarted { .. } | Event::StepFinished { .. } => {}
    }
}

pub(super) fn finding(finding: Finding) -> Finding {
    let help = finding.help.as_deref().map(|help| scrub(help).into_owned());
    Finding { message: scrub_document(&finding.message), help, ..finding }
}
