//! What the commands that destroy something share: they show it, ask, and then do it.

use std::{
    io::{self, IsTerminal as _},
    sync::OnceLock,
};

use cluster::{Cluster, Finding, Host};
use engine::{
    Graph, Mode, Outcome, StepId, StepName,
    journal::{Command, Journal, Record, Selection},
};

use crate::{
    cli::{Consent, Format, Options},
    commands::interruptible,
    execution::Executor,
    input::Input,
    report::{Reporter, Style, print},
    runs,
    session::{Access, Session, step},
};

const CLAIM: StepName = StepName::new(phases::INITIALIZE, "claim the hosts");

pub struct Task<'a> {
    pub options: &'a Options,
    pub reporter: Reporter,
    pub input: Input,
    pub record: Record,
    consent: Consent,
    /// Set once it has begun to change the cluster.
    journal: OnceLock<Journal>,
}

/// A graph's steps of some phases, or all of them. It runs only if those before it succeeded.
pub struct Stage<'a>(pub &'a Graph, pub Option<&'a [&'static str]>);

impl Stage<'_> {
    fn has(&self, step: &StepId) -> bool {
        self.1.is_none_or(|phases| phases.contains(&step.name.phase))
    }
}

impl<'a> Task<'a> {
    pub async fn run(
        options: &'a Options,
        command: Command,
        consent: Consent,
        work: impl AsyncFnOnce(&Self) -> Result<(), Outcome>,
    ) -> Result<(), Outcome> {
        let style = if consent.dry_run {
            Style::Plan { diff: false }
        } else {
            Style::Apply { diff: false }
        };
        let reporter = Reporter::of_task(options, style);
        let mut task = None;
        let work = async {
            let can_ask = io::stdin().is_terminal() && options.output == Format::Text;
            if !(consent.yes || consent.dry_run || can_ask) {
                let finding = Finding::error(
                    "usage",
                    "this command asks first, and has no terminal to ask on",
                );
                return Err(reporter.refuse([
                    finding.help("see what it does with --dry-run, and then give --yes")
                ]));
            }
            let input = Input::load(options, true, &reporter)?;
            let mut record = Record::new(runs::operator(), Selection::default());
            record.command = Some(command);
            reporter.log_to(runs::journal(&input.config).log_path(&record));
            let (reporter, journal) = (reporter.clone(), OnceLock::new());
            work(task.insert(Self { options, reporter, input, record, consent, journal })).await
        };
        let summary = reporter.finish(interruptible(work).await.err(), None);
        let outcome = summary.outcome;
        if let Some(Self { mut record, journal, .. }) = task
            && let Some(journal) = journal.get()
        {
            record.summary = Some(summary);
            runs::save(journal, &record);
        }
        outcome.into_result()
    }

    /// A dry run takes no lock.
    pub fn access(&self) -> Access {
        if self.consent.dry_run {
            Access::default()
        } else {
            Access::locked(runs::holder(&self.record))
        }
    }

    pub async fn claim(
        &self,
        session: &Session<'_>,
        hosts: impl IntoIterator<Item = &Host>,
    ) -> Result<(), Outcome> {
        step(&self.reporter, CLAIM, None, async { Ok(runs::claim(session, hosts).await?) }).await
    }

    /// Whether to go on. A dry run ends here.
    pub async fn is_agreed(
        &self,
        question: &str,
        cluster: &Cluster,
        executor: &Executor,
        stages: &[Stage<'_>],
    ) -> Result<bool, Outcome> {
        let show = async |reporter: &Reporter| {
            for stage in stages {
                reporter.describe(cluster, stage.0.steps().filter(|step| stage.has(step.id())));
                executor.run(Mode::Plan, stage.0, &|step| stage.has(step), reporter).await;
            }
        };
        if self.consent.dry_run {
            show(&self.reporter).await;
            return Ok(false);
        }
        let ask = async {
            let preview = Reporter::of_task(self.options, Style::Plan { diff: false });
            show(&preview).await;
            match preview.finish(None, None).outcome {
                Outcome::Done => eprint!("\n{question} Type yes to go on: "),
                outcome => return Err(outcome),
            }
            let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
            if matches!(answer, Ok(Some(Ok(answer))) if answer.trim() == "yes") {
                return Ok(true);
            }
            print("Nothing was changed.\n");
            Err(Outcome::Interrupted)
        };
        if self.consent.yes { Ok(true) } else { self.reporter.aside(ask).await }
    }

    pub async fn perform(&self, executor: &Executor, stages: &[Stage<'_>]) -> Result<(), Outcome> {
        runs::save(self.journal.get_or_init(|| runs::journal(&self.input.config)), &self.record);
        let before = self.reporter.setbacks();
        for stage in stages {
            executor.run(Mode::Apply, stage.0, &|step| stage.has(step), &self.reporter).await;
            if self.reporter.setbacks() > before {
                self.reporter.findings([Finding::note(
                    "unfinished",
                    "the same command continues from here",
                )]);
                return Err(self.reporter.outcome());
            }
        }
        Ok(())
    }
}
