//! One stream of events and findings, shown as live progress, plain lines or JSON, and logged.

mod finding;
mod impact;
mod line;
mod live;
mod log;
mod output;
mod plan;
mod redacted;
mod text;
mod timings;

use std::{
    collections::HashSet,
    io::{self, IsTerminal as _, Write as _},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use cluster::{Cluster, Finding, Severity};
use engine::{Event, Events, Outcome, Status, Summary, Tally, Timeline};
pub use output::{output_error, print, print_verbatim};
use runner::Report;
use serde_json::{Value, json};
pub use text::phase_table;

use crate::cli::{Format, Options};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Apply {
        diff: bool,
    },
    Plan {
        diff: bool,
    },
    /// Findings only.
    Check,
    /// Errors only, on stderr, for a command that prints something else.
    Quiet,
}

#[derive(Clone)]
pub struct Reporter(Arc<Mutex<State>>);

struct State {
    style: Style,
    json: bool,
    verbose: bool,
    started: Instant,
    tally: Tally,
    timeline: Option<Timeline>,
    live: Option<live::Live>,
    plan: plan::Plan,
    findings: Vec<Finding>,
    /// The checks run again when a saved plan is applied, and would repeat themselves.
    said: HashSet<String>,
    /// A line for each step that failed.
    failures: Vec<String>,
    log: Option<PathBuf>,
}

impl Reporter {
    pub fn new(options: &Options, style: Style) -> Self {
        let (json, verbose) =
            (options.output == Format::Json && style != Style::Quiet, options.verbose > 0);
        let is_live = matches!(style, Style::Apply { .. } | Style::Plan { .. })
            && !json
            && !verbose
            && io::stdout().is_terminal();
        Self(Arc::new(Mutex::new(State {
            style,
            json,
            verbose,
            started: Instant::now(),
            tally: Tally::new([phases::INITIALIZE]),
            timeline: None,
            live: is_live.then(live::Live::new).flatten(),
            plan: plan::Plan::default(),
            findings: Vec::new(),
            said: HashSet::new(),
            failures: Vec::new(),
            log: None,
        })))
    }

    /// Has the summary list every phase, even those that do not run.
    pub fn expect_all_phases(&self) {
        self.state().tally.expect(phases::PHASES.iter().map(|phase| phase.name));
    }

    /// With `--timings`, the run ends with its critical path.
    pub fn timed(self, is_timed: bool) -> Self {
        self.state().timeline = is_timed.then(Timeline::default);
        self
    }

    /// Hides the progress bars while `work` uses the terminal.
    pub async fn aside<T>(&self, work: impl Future<Output = T>) -> T {
        let was_live = self.state().live.take().is_some();
        let result = work.await;
        self.state().live = was_live.then(live::Live::new).flatten();
        result
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn log_to(&self, path: io::Result<PathBuf>) {
        let verbose = self.state().verbose;
        match path.and_then(|path| log::start(&path, verbose).map(|()| path)) {
            Err(error) => self.finding(
                Finding::warning("log", format!("this run has no log: {error}"))
                    .help("set XDG_STATE_HOME"),
            ),
            Ok(path) => {
                let mut state = self.state();
                state.findings.iter().for_each(finding::log);
                state.log = Some(path);
            }
        }
    }

    /// `resume` is the command that would continue the run.
    pub fn finish(&self, stopped: Option<Outcome>, resume: Option<String>) -> Summary {
        let mut state = self.state();
        state.live = None;
        state.timings();
        let summary = state.tally.summary(stopped);
        let resume = resume.filter(|_| !matches!(summary.outcome, Outcome::Done | Outcome::Locked));
        for page in state.plan.pages() {
            log::text(&page);
            if matches!(state.style, Style::Plan { .. }) && !state.json {
                print(page);
            }
        }
        log::text(&format!("{:?}\n{}", summary.outcome, phase_table(&summary)));
        let unsupported: Vec<_> = state
            .findings
            .iter()
            .filter(|finding| finding.id == Finding::UNSUPPORTED && !finding.is_error())
            .collect();
        let closing = text::Closing {
            summary: &summary,
            failures: &state.failures,
            unsupported,
            resume: resume.as_deref(),
            log: state.log.as_deref(),
        };
        print(match (state.style, state.json) {
            (Style::Quiet, _) => String::new(),
            (Style::Check, true) => format!(
                "{}\n",
                json!({ "findings": state.findings.iter().map(finding::json).collect::<Vec<_>>() })
            ),
            (Style::Check, false) => finding::count(&state.findings),
            (_, true) => tagged(
                "summary",
                json!(summary),
                json!({ "resume": resume, "log": state.log.as_ref().map(|path| path.to_string_lossy()) }),
            ),
            (Style::Apply { .. }, false) => closing.of_apply(),
            (Style::Plan { .. }, false) => closing.of_plan(),
        });
        summary
    }
}

impl Report for Reporter {
    fn events(&self) -> Events {
        let reporter = self.clone();
        Arc::new(move |event| reporter.state().event(event))
    }

    fn finding(&self, finding: Finding) {
        self.state().finding(finding);
    }

    fn warn(&self, finding: Finding) {
        let mut state = self.state();
        if state.style == Style::Quiet {
            let finding = redacted::finding(finding);
            finding::log(&finding);
            state.error(&finding::text(&finding));
        } else {
            state.finding(finding);
        }
    }

    fn describe(&self, cluster: &Cluster, steps: Vec<engine::StepId>) {
        self.state().plan.describe(cluster, steps);
    }

    fn summary(&self) -> Summary {
        self.state().tally.summary(None)
    }
}

impl State {
    fn event(&mut self, mut event: Event) {
        redacted::event(&mut event);
        self.tally.record(&event);
        if let Some(timeline) = &mut self.timeline {
            timeline.record(&event, self.started.elapsed());
        }
        // A plan is logged whole when it ends. The log of an apply has every diff.
        let is_planned = matches!(self.style, Style::Plan { .. })
            && match &event {
                Event::Change { .. } | Event::StepStarted { .. } => true,
                // A step that took no time is not worth a line in the log.
                Event::StepFinished { status: Status::Ok | Status::Changed, seconds, .. } => {
                    *seconds < 0.05
                }
                _ => false,
            };
        let line = (!is_planned).then(|| text::line(&event, true)).flatten();
        line.iter().for_each(|line| log::text(line));
        let diff = matches!(self.style, Style::Apply { diff: true } | Style::Plan { diff: true });
        if let Event::Change { change, .. } = &mut event {
            change.diff.take_if(|_| !diff);
        }
        if let Some(live) = &mut self.live {
            live.event(&event);
        }
        if let Event::StepFinished {
            step,
            status: Status::Failed(fault) | Status::Unreachable(fault),
            ..
        } = &event
        {
            let subject =
                fault.subject.as_ref().map(|subject| format!("{subject}: ")).unwrap_or_default();
            self.failures.push(format!("{step}: {subject}{}", fault.cause));
            match self.style {
                Style::Check if step.name.phase == phases::INITIALIZE => {
                    return self.finding(finding::of_fault(step, fault));
                }
                Style::Check => return,
                _ if !self.json => return self.error(&line.unwrap_or_default()),
                _ => {}
            }
        }
        if self.json && self.style != Style::Check {
            print(format!("{}\n", json!(event)));
        }
        match (self.style, event) {
            (Style::Plan { .. }, event) => self.plan.record(event),
            (Style::Check | Style::Quiet, _) => {}
            _ if self.json => {}
            // With progress bars, print only warnings, unless diffs were asked for.
            (Style::Apply { .. }, event)
                if self.live.is_none() || diff || matches!(event, Event::Warning { .. }) =>
            {
                let stamped = text::line(&event, false).map(|line| {
                    format!("[{:6.1}s] {line}\n", self.started.elapsed().as_secs_f64())
                });
                self.beside_live(|| stamped.into_iter().for_each(print));
            }
            (Style::Apply { .. }, _) => {}
        }
    }

    fn timings(&mut self) {
        let Some(timeline) = self.timeline.take().filter(|it| !it.critical_path().is_empty())
        else {
            return;
        };
        let trace = self.log.as_ref().map(|log| timings::write_trace(&timeline, log)).transpose();
        let trace = trace.unwrap_or_else(|error| {
            self.finding(Finding::warning("log", format!("cannot write the trace: {error}")));
            None
        });
        print(if self.json {
            tagged("timings", timings::json(&timeline, trace.as_deref()), json!({}))
        } else {
            timings::text(&timeline, trace.as_deref())
        });
    }

    fn finding(&mut self, finding: Finding) {
        let finding = redacted::finding(finding);
        if !self.said.insert(finding::json(&finding).to_string()) {
            return;
        }
        finding::log(&finding);
        match (self.style, self.json) {
            (Style::Check, true) => {}
            (_, true) => print(tagged("finding", finding::json(&finding), json!({}))),
            (Style::Quiet, _) if finding.severity != Severity::Error => {}
            _ => self.error(&finding::text(&finding)),
        }
        self.findings.push(finding);
    }

    fn error(&self, text: &str) {
        self.beside_live(|| {
            drop(writeln!(io::stderr(), "{}", secret::scrub_distinctive(text.trim_end())))
        });
    }

    fn beside_live(&self, write: impl FnOnce()) {
        match &self.live {
            Some(live) => live.suspend(write),
            None => write(),
        }
    }
}

/// A line of JSON output that is not one of the engine's events.
fn tagged(event: &str, fields: Value, more: Value) -> String {
    let parts = [json!({ "event": event }), fields, more];
    let all: serde_json::Map<_, _> = parts
        .iter()
        .filter_map(Value::as_object)
        .flatten()
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    format!("{}\n", Value::Object(all))
}
