//! Findings as text and as JSON.

use cluster::{Finding, Severity};
use console::style;
use engine::{Fault, StepId};
use inventory::{Location, Source};
use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic};
use serde_json::{Value, json};

use super::line::Line;

pub(super) fn json(finding: &Finding) -> Value {
    let at = finding.location.as_ref();
    json!({
        "id": finding.id,
        "severity": finding.severity.to_string(),
        "message": finding.sentence(),
        "help": finding.help,
        "host": finding.host,
        "file": at.map(|at| &at.source.name),
        "line": at.map(|at| at.line),
    })
}

pub(super) fn log(finding: &Finding) {
    let at = finding.location.as_ref().map(|at| format!("{at}: ")).unwrap_or_default();
    tracing::info!("{}: {at}{}", finding.severity, finding.sentence());
}

pub(super) fn of_fault(step: &StepId, fault: &Fault) -> Finding {
    let host = step.host.clone();
    Finding {
        help: fault.help.clone(),
        host,
        ..Finding::error("connection", format!("cannot be checked: {}", fault.cause))
    }
}

pub(super) fn count(findings: &[Finding]) -> String {
    let count = |severity| {
        runner::plural(
            findings.iter().filter(|finding| finding.severity == severity).count(),
            &severity.to_string(),
        )
    };
    format!(
        "{}, {}, {}.\n",
        count(Severity::Error),
        count(Severity::Warning),
        count(Severity::Note)
    )
}

pub(super) fn text(finding: &Finding) -> String {
    let label = style(finding.severity).for_stderr().bold();
    let label = match finding.severity {
        Severity::Error => label.red(),
        Severity::Warning => label.yellow(),
        Severity::Note => label.cyan(),
    };
    let mut text = format!("{label}: {}\n", finding.sentence());
    match &finding.location {
        Some(at) if finding.is_error() => {
            text += &snippet(at).unwrap_or_else(|| format!("  at {at}\n"))
        }
        Some(at) => text += &format!("  at {at}\n"),
        None => {}
    }
    text.extend(finding.help.as_ref().map(|help| format!("  help: {help}\n")));
    text
}

/// The line at fault alone, unless it may hold a secret or would fill the screen.
fn snippet(at: &Location) -> Option<String> {
    let source = Line::of(at)?;
    let line = source.text.as_str();
    if at.source.is_secret || at.source.name == Source::ARGUMENT
        // Only the first line is searched for secrets.
        || at.text().trim_end().contains(['\n', '\r'])
        || addons::schema().may_hold_secret(line)
    {
        return None;
    }
    let diagnostic =
        MietteDiagnostic::new("").with_label(LabeledSpan::underline(source.span.clone()));
    let report = miette::Report::new(diagnostic).with_source_code(source);
    let theme = if console::colors_enabled_stderr() {
        GraphicalTheme::unicode()
    } else {
        GraphicalTheme::unicode_nocolor()
    };
    let mut drawn = String::new();
    GraphicalReportHandler::new_themed(theme)
        .with_context_lines(0)
        .render_report(&mut drawn, report.as_ref())
        .ok()?;
    // miette's first line is the message, which ours has said already.
    Some(
        drawn
            .lines()
            .skip_while(|line| !line.contains('╭'))
            .map(|line| format!("{line}\n"))
            .collect(),
    )
}
