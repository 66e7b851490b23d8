//! Events and summaries in words.

use std::path::Path;

use cluster::Finding;
use console::style;
use engine::{Event, Fault, Outcome, PhaseStatus, Status, StepId, Summary};
use resources::{Action, Change, Name};
use runner::plural;

/// How much of a failed command's output is shown: the last lines of a pod's two newest containers.
/// The log has it all.
const OUTPUT_LINES: usize = 32;

/// `all` includes what only the log wants.
pub(super) fn line(event: &Event, all: bool) -> Option<String> {
    Some(match event {
        Event::PhaseQueued { .. } => return None,
        Event::StepStarted { step, .. } => all.then(|| format!("{step}: started"))?,
        Event::Change { step, resource, change } => {
            format!("{step}: {}", self::change(resource, change))
        }
        Event::Waiting { step, reason } => format!("{step}: waiting for {reason}"),
        Event::Warning { step, message } => {
            format!("{}: {step}: {message}", style("warning").yellow().bold())
        }
        Event::StepFinished { step, status, seconds } => match status {
            Status::Failed(fault) | Status::Unreachable(fault) => self::fault(step, fault),
            Status::Blocked { by } => all.then(|| format!("{step}: blocked by {by}"))?,
            Status::Ok if !all && *seconds < 2.0 => return None,
            Status::Ok | Status::Changed => format!("{step}: done in {seconds:.1} s"),
        },
    })
}

pub(super) fn change(resource: &Name, change: &Change) -> String {
    let (mark, lead) = match change.action {
        Action::Create => (style("+").green(), ""),
        Action::Update => (style("~").yellow(), ""),
        Action::Restart => (style("!").magenta(), "restart "),
        Action::Delete => (style("-").red(), "delete "),
        Action::Unknown => (style("?").cyan(), "known after apply, "),
    };
    let mut text = format!("{mark} {resource}");
    if !change.detail.is_empty() {
        text += &format!(": {lead}{}", change.detail);
    }
    if change.disruptive {
        text += &style(" (disruptive)").red().to_string();
    }
    for line in change.diff.as_ref().map(ToString::to_string).unwrap_or_default().lines() {
        let line = match line.chars().next() {
            Some('+') => style(line).green(),
            Some('-') => style(line).red(),
            _ => style(line).dim(),
        };
        text += &format!("\n        {line}");
    }
    text
}

fn fault(step: &StepId, fault: &Fault) -> String {
    let mut text = format!("{}: {step}: {}", style("error").for_stderr().red().bold(), fault.cause);
    text.extend(fault.subject.as_ref().map(|subject| format!("\n  for:     {subject}")));
    text.extend(fault.command.as_ref().map(|command| format!("\n  command: {command}")));
    let output: Vec<_> = fault.output.iter().flat_map(|output| output.lines()).collect();
    for (index, line) in output[output.len().saturating_sub(OUTPUT_LINES)..].iter().enumerate() {
        text += &format!(
            "\n  {:9}{}",
            if index == 0 { "output:" } else { "" },
            console::truncate_str(line, 400, "…")
        );
    }
    text.extend(fault.help.as_ref().map(|help| format!("\n  help:    {help}")));
    text
}

pub fn phase_table(summary: &Summary) -> String {
    let mut text = format!(
        "{}\n",
        style(format!("{:20}{:12}{:>7}{:>10}", "PHASE", "STATUS", "CHANGES", "TIME")).bold()
    );
    for phase in &summary.phases {
        let status = match phase.status {
            PhaseStatus::Ok => style("ok").green(),
            PhaseStatus::Changed => style("changed").yellow(),
            PhaseStatus::Failed => style("failed").red(),
            PhaseStatus::Unfinished => style("unfinished").red(),
            PhaseStatus::NotRun => style("not run").dim(),
        };
        text += &match phase.status {
            PhaseStatus::NotRun => format!("{:20}{status}\n", phase.phase),
            _ => {
                format!("{:20}{status:12}{:7}{:8.1} s\n", phase.phase, phase.changed, phase.seconds)
            }
        };
    }
    text
}

/// The closing message of a run.
pub(super) struct Closing<'a> {
    pub(super) summary: &'a Summary,
    pub(super) failures: &'a [String],
    pub(super) unsupported: Vec<&'a Finding>,
    pub(super) resume: Option<&'a str>,
    pub(super) log: Option<&'a Path>,
}

impl Closing<'_> {
    pub(super) fn of_apply(&self) -> String {
        let Summary { changed, seconds, outcome, .. } = *self.summary;
        if matches!(outcome, Outcome::BadInput | Outcome::Stale) {
            return "Nothing was changed.\n".to_owned();
        }
        let verdict = match outcome {
            Outcome::Done => "Done",
            Outcome::Interrupted => "Interrupted",
            _ => "Failed",
        };
        format!(
            "\n{}\n{verdict}: {} in {seconds:.1} s.\n{}",
            phase_table(self.summary),
            plural(changed, "change"),
            self.details()
        )
    }

    pub(super) fn of_plan(&self) -> String {
        let verdict = match (self.summary.outcome, self.summary.changed) {
            (Outcome::BadInput, _) => return String::new(),
            (Outcome::Done, 0) => {
                "No changes: the hosts are as the inventory describes.".to_owned()
            }
            (Outcome::Done, changed) => format!("Plan: {}.", plural(changed, "change")),
            (_, changed) => {
                format!("The plan is incomplete: {} so far.", plural(changed, "change"))
            }
        };
        format!("{verdict}\n{}", self.details())
    }

    fn details(&self) -> String {
        let mut text: String =
            self.failures.iter().map(|failure| format!("  {failure}\n")).collect();
        if self.summary.blocked > 0 {
            text += &format!(
                "  {} depended on that and did not run\n",
                plural(self.summary.blocked, "step")
            );
        }
        text.extend(
            self.unsupported.iter().map(|finding| format!("Left out: {}\n", finding.message)),
        );
        text.extend(self.log.map(|log| format!("Log: {}\n", log.display())));
        text.extend(self.resume.map(|command| format!("To continue: {}\n", style(command).bold())));
        text
    }
}
