//! `plan` and `check`, which read the hosts and take no lock.

use std::{
    io::{self, BufWriter, Write as _},
    process::ExitCode,
};

use cluster::Finding;
use engine::{Notation, Outcome};
use operations::{Request, Selection};
use runner::{Prepared, Report, Runner, SavedPlan, offline};

use super::{export, interruptible};
use crate::{
    cli::{self, Options, Plan},
    exit, input,
    private_file::{self, Destination},
    report::{Reporter, Style, print},
};

pub async fn plan(options: &Options, plan: Plan) -> ExitCode {
    let style = if plan.graph.is_some() { Style::Quiet } else { Style::Plan { diff: plan.diff } };
    let (reporter, exit_code) = (Reporter::new(options, style), plan.exit_code);
    reporter.expect_all_phases();
    let stopped = interruptible(preview(options, plan, &reporter)).await.err();
    let summary = reporter.finish(stopped, None);
    if exit_code && summary.outcome == Outcome::Done && summary.changed > 0 {
        exit::CHANGES.into()
    } else {
        exit::code(summary.outcome)
    }
}

async fn preview(options: &Options, plan: Plan, reporter: &Reporter) -> Result<(), Outcome> {
    let (report, selection): (&dyn Report, _) = (reporter, Selection::from(plan.scope.clone()));
    let input = input::load(options, !plan.offline, report)?;
    plan.out
        .as_deref()
        .map(export::check)
        .transpose()
        .map_err(|finding| report.refuse([*finding]))?;
    if plan.save.as_deref().is_some_and(private_file::is_stream) {
        return Err(report.refuse([Finding::error(
            "usage",
            "--save needs a file: the plan's text goes to standard output",
        )]));
    }
    let saved = plan.save.clone().map(Destination::Replaced);
    let unwritable = |file: &Destination, error: io::Error| {
        Finding::error("saved_plan", format!("cannot write {file}: {error}"))
    };
    saved
        .iter()
        .try_for_each(|it| it.check().map_err(|why| report.refuse([unwritable(it, why)])))?;
    let mut runner = Runner::new(&input, report);
    reporter.log_to(runner.log_path());
    if plan.offline {
        let prepared = offline::plan(input, &selection, report)?;
        return show(&plan, &prepared, report).await;
    }
    let prepared =
        runner.plan(Request { selection: selection.clone(), ..Request::default() }).await?;
    let Some(file) = saved else { return show(&plan, &prepared, report).await };
    export(&plan, &prepared, report)?;
    let saved = SavedPlan::make(&input, selection, &prepared, report).await?;
    let written = file.write(|file| {
        let mut file = BufWriter::new(file);
        serde_json::to_writer_pretty(&mut file, &saved)?;
        writeln!(file).and_then(|()| file.flush())
    });
    written.map_err(|error| report.fail(unwritable(&file, error)))
}

async fn show(plan: &Plan, prepared: &Prepared, report: &dyn Report) -> Result<(), Outcome> {
    if let Some(notation) = plan.graph {
        let notation = match notation {
            cli::Notation::Dot => Notation::Dot,
            cli::Notation::Mermaid => Notation::Mermaid,
        };
        prepared.operation.stages.iter().for_each(|stage| print(stage.graph.draw(notation)));
        return Ok(());
    }
    export(plan, prepared, report)?;
    prepared.preview(report).await;
    Ok(())
}

fn export(plan: &Plan, prepared: &Prepared, report: &dyn Report) -> Result<(), Outcome> {
    let Some(folder) = &plan.out else { return Ok(()) };
    export::write(folder, prepared.operation.steps()).map_err(|finding| report.refuse([*finding]))
}

pub async fn check(
    options: &Options,
    is_offline: bool,
    limit: Option<String>,
) -> Result<(), Outcome> {
    let (reporter, selection) =
        (Reporter::new(options, Style::Check), Selection { limit, ..Selection::default() });
    let work = async {
        let input = input::load(options, !is_offline, &reporter)?;
        if is_offline {
            input.select(&selection, &reporter)?;
            return offline::rehearse(input, &reporter).await;
        }
        Runner::new(&input, &reporter)
            .plan(Request { selection, ..Request::default() })
            .await
            .map(drop)
    };
    reporter.finish(interruptible(work).await.err(), None).outcome.into_result()
}
