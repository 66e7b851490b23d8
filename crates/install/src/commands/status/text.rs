//! `status` in words.

use engine::journal::Record;
use resources::Health;

use super::Check;
use crate::{cli::Options, report::phase_table, runs::resume_command};

pub(super) fn runs(options: &Options, last: Option<&Record>, unfinished: &[Record]) -> String {
    let mut text = last.map_or("No run is recorded on this machine.\n".to_owned(), |run| {
        let Record { started, by, command, summary, .. } = run;
        let command = command.map_or("apply".to_owned(), |it| it.to_string());
        match summary {
            None => format!(
                "The last run, {command}, begun at {started:.0} by {by}, is running or was killed.\n"
            ),
            Some(summary) => {
                format!("Last run: {command} at {started:.0}, by {by}\n\n{}", phase_table(summary))
            }
        }
    });
    if let Some(Record { started, by, selection, .. }) = unfinished.last() {
        let command = resume_command(options, &selection.extra_vars);
        text += &format!(
            "\nThe run begun at {started:.0} by {by} is unfinished. To continue: {command}\n"
        );
    }
    text
}

/// A line for each problem, and one for each host that has none.
pub(super) fn health(installed: Option<bool>, checks: &[Check]) -> String {
    let mut text = String::from(if installed == Some(false) {
        "\nThe cluster is not installed.\n"
    } else {
        "\n"
    });
    let place = |check: &Check| check.host.as_ref().map_or("cluster".into(), ToString::to_string);
    let width = checks.iter().map(|it| place(it).len()).max().unwrap_or_default();
    for checks in checks.chunk_by(|a, b| a.host == b.host) {
        let problems = checks.iter().filter_map(|Check { name, health, .. }| match health {
            Health::Up => None,
            Health::Down(why) => Some(format!("needs {name}: {why}")),
            Health::Unknown(error) => Some(format!("unknown, and needs {name}: {error}")),
        });
        let mut lines = Vec::from_iter(problems);
        if lines.is_empty() {
            lines.push("healthy".to_owned());
        }
        text.extend(
            checks.iter().zip(lines).map(|(it, line)| format!("{:width$}  {line}\n", place(it))),
        );
    }
    text
}
