//! `apply`, `resume` and `plan`.

use std::process::ExitCode;

use cluster::{Cluster, Finding};
use engine::{
    Hosts, Mode, Notation, Outcome, StepId, StepName,
    journal::{Journal, Record, Renewal, Selection},
};
use phases::{Adoption, INITIALIZE, Intent};
use resources::system::Cache;

use super::{export, interruptible};
use crate::{
    cli::{self, Options, Plan, Scope},
    execution::{self, Executor},
    exit, health_check,
    input::{Input, Selected},
    offline,
    report::{Reporter, Style, print},
    runs::{self, resume_command, save},
    session::{Access, Session, step},
};

const RECORD: StepName = StepName::new(INITIALIZE, "record the run");

/// Without a scope, that of the last unfinished run.
pub async fn apply(
    options: &Options,
    scope: Option<Scope>,
    reporter: Reporter,
    mut intent: Intent,
) -> ExitCode {
    let Ok(input) = Input::load(options, true, &reporter) else {
        return exit::code(reporter.finish(Some(Outcome::BadInput), None).outcome);
    };
    let journal = runs::journal(&input.config);
    let mut record = Record::new(runs::operator(), Selection::default());
    reporter.log_to(journal.log_path(&record));
    let mut begun = false;
    let work = async {
        record.selection = match scope {
            Some(scope) => selection(&input, scope, &intent),
            None => match last_unfinished(&input, &journal, &reporter).await? {
                Some(selection) => selection,
                None => return Ok(()),
            },
        };
        let selected = input.select(&record.selection, &reporter)?;
        begun = true;
        save(&journal, &record);
        intent.renewal = record.selection.renewal;
        intent.adoption =
            if record.selection.adopts { Adoption::Allowed } else { Adoption::Refused };
        let access = Access::locked(runs::holder(&record));
        let session = Session::open(&input, &input.involved(&selected), access, &reporter).await?;
        let cluster = session.cluster(&input.settled(&session)?)?;
        converge(options, &session, &cluster, &selected, (&record, &intent)).await
    };
    let stopped = interruptible(work).await.err();
    let summary = reporter
        .finish(stopped, begun.then(|| resume_command(options, &record.selection.extra_vars)));
    let outcome = summary.outcome;
    if outcome == Outcome::Locked {
        // It was never under way, and its record would hide that of the run that was.
        if let Err(error) = journal.forget(&record) {
            tracing::warn!("cannot write the journal: {error}");
        }
    } else if begun {
        record.summary = Some(summary);
        save(&journal, &record);
    }
    exit::code(outcome)
}

/// An apply on hosts that are locked.
pub(super) async fn converge(
    options: &Options,
    session: &Session<'_>,
    cluster: &Cluster,
    selected: &Selected,
    (record, intent): (&Record, &Intent),
) -> Result<(), Outcome> {
    let reporter = session.reporter;
    let install = health_check::run(session, cluster, Cache::Kept, selected, intent).await?;
    let graph = execution::graph(install.steps(), reporter)?;
    let hosts = session.hosts(&cluster.config, install.admin());
    let executor = Executor::new(options, (cluster, &install.history().strays), hosts, reporter)?;
    if !graph.steps().any(|step| selected.includes(step.id())) {
        return Ok(());
    }
    let masters = session.masters(&cluster.config);
    let begin = async {
        let mut unfinished = runs::unfinished(&masters).await?;
        runs::claim(session, &cluster.hosts).await?;
        unfinished.begin(record);
        runs::store(&masters, &unfinished).await?;
        Ok(unfinished)
    };
    let selected = |step: &StepId| selected.includes(step);
    let (unfinished, seen) = tokio::join!(
        step(reporter, RECORD, None, begin),
        executor.glance(&graph, &selected, reporter)
    );
    let mut unfinished = unfinished?;
    executor.prepare(Mode::Apply, &graph, &selected, reporter).execute(seen).await;
    if reporter.outcome() == Outcome::Done {
        unfinished.finish(record);
        if let Err(error) = runs::store(&masters, &unfinished).await {
            reporter.findings([Finding::warning(
                "record",
                format!("the masters still list this run as unfinished: {error}"),
            )]);
        }
    }
    Ok(())
}

pub async fn plan(options: &Options, plan: Plan, renewal: Option<Renewal>) -> ExitCode {
    let style = if plan.graph.is_some() { Style::Quiet } else { Style::Plan { diff: plan.diff } };
    let (reporter, exit_code) = (Reporter::new(options, style), plan.exit_code);
    let stopped = interruptible(preview(options, plan, renewal, &reporter)).await.err();
    let summary = reporter.finish(stopped, None);
    if exit_code && summary.outcome == Outcome::Done && summary.changed > 0 {
        exit::CHANGES.into()
    } else {
        exit::code(summary.outcome)
    }
}

async fn preview(
    options: &Options,
    plan: Plan,
    renewal: Option<Renewal>,
    reporter: &Reporter,
) -> Result<(), Outcome> {
    let intent = Intent::preview(renewal);
    let input = Input::load(options, !plan.offline, reporter)?;
    let record = Record::new(runs::operator(), selection(&input, plan.scope, &intent));
    let selected = input.select(&record.selection, reporter)?;
    plan.out
        .as_deref()
        .map(export::check)
        .transpose()
        .map_err(|finding| reporter.refuse([*finding]))?;
    reporter.log_to(runs::journal(&input.config).log_path(&record));

    let (session, cluster);
    let (mode, install, hosts) = if plan.offline {
        cluster = Cluster::assumed(input.config).map_err(|findings| reporter.refuse(findings))?;
        (Mode::Offline, offline::install(&cluster, &intent, reporter)?, Hosts::default())
    } else {
        session = input.connect_to_look(&selected, reporter).await?;
        cluster = session.cluster(&input.settled(&session)?)?;
        let install =
            health_check::run(&session, &cluster, Cache::Discarded, &selected, &intent).await?;
        let hosts = session.hosts(&cluster.config, install.admin());
        (Mode::Plan, install, hosts)
    };
    let graph = execution::graph(install.steps(), reporter)?;
    if let Some(notation) = plan.graph {
        print(graph.draw(match notation {
            cli::Notation::Dot => Notation::Dot,
            cli::Notation::Mermaid => Notation::Mermaid,
        }));
        return Ok(());
    }
    if let Some(folder) = &plan.out {
        export::write(folder, graph.steps().filter(|step| selected.includes(step.id())))
            .map_err(|finding| reporter.refuse([*finding]))?;
    }
    reporter.describe(&cluster, graph.steps());
    let executor = Executor::new(options, (&cluster, &[]), hosts, reporter)?;
    let selected = |step: &StepId| selected.includes(step);
    let seen = executor.glance(&graph, &selected, reporter).await;
    executor.prepare(mode, &graph, &selected, reporter).execute(seen).await;
    Ok(())
}

fn selection(input: &Input, Scope { phases, from, limit }: Scope, intent: &Intent) -> Selection {
    let (renewal, adopts) = (intent.renewal, intent.adoption == Adoption::Allowed);
    Selection { phases, from, limit, extra_vars: input.extra_vars(), renewal, adopts }
}

/// The masters know of every run that reached them; the journal also of those that did not.
async fn last_unfinished(
    input: &Input,
    journal: &Journal,
    reporter: &Reporter,
) -> Result<Option<Selection>, Outcome> {
    let masters: Vec<_> = input.config.hosts.iter().filter(|host| host.roles.master).collect();
    let session = Session::open(input, &masters, Access::default(), reporter).await?;
    if session.connections.len() < masters.len() {
        return Err(Outcome::Unreachable);
    }
    let on_hosts =
        step(reporter, RECORD, None, async { Ok(runs::unfinished(&session.connections).await?) })
            .await?
            .runs
            .pop();
    let on_bastion = journal.last().ok().flatten().filter(|run| !run.is_finished());
    // Another command may have left the apply with which it ends.
    let (on_bastion, other) = match on_bastion {
        Some(Record { command: Some(command), .. }) => (None, Some(command)),
        apply => (apply, None),
    };
    let Some(run) = on_hosts.into_iter().chain(on_bastion).max_by_key(|run| run.started) else {
        if let Some(command) = other {
            let finding =
                Finding::error("resume", format!("the unfinished run is `install {command}`"));
            return Err(reporter.refuse([finding.help("that command continues it")]));
        }
        reporter.findings([Finding::note("resume", "there is no unfinished run")
            .help("`install apply` starts a new one")]);
        return Ok(None);
    };
    let given = input.extra_vars();
    let missing: Vec<_> = run
        .selection
        .extra_vars
        .iter()
        .filter(|name| !given.contains(name))
        .map(String::as_str)
        .collect();
    if !missing.is_empty() {
        let finding = Finding::error(
            "resume",
            format!("the unfinished run set {} with -e", missing.join(", ")),
        );
        return Err(
            reporter.refuse([finding.help("give them again; their values are not recorded")])
        );
    }
    reporter.findings([Finding::note(
        "resume",
        format!("continuing the run that {} began at {:.0}", run.by, run.started),
    )]);
    Ok(Some(Selection { extra_vars: given, ..run.selection }))
}
