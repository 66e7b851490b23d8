//! `plan` and `check`, which read the hosts and take no lock.

use std::process::ExitCode;

use engine::{Notation, Outcome};
use operations::{Request, Selection};
use runner::{Report, Runner, offline};

use super::{export, interruptible};
use crate::{
    cli::{self, Options, Plan},
    exit, input,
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
    let (report, selection): (&dyn Report, _) = (reporter, Selection::from(plan.scope));
    let input = input::load(options, !plan.offline, report)?;
    plan.out
        .as_deref()
        .map(export::check)
        .transpose()
        .map_err(|finding| report.refuse([*finding]))?;
    let mut runner = Runner::new(&input, report);
    reporter.log_to(runner.log_path());
    let prepared = match plan.offline {
        true => offline::plan(input, &selection, report)?,
        false => runner.plan(Request { selection, ..Request::default() }).await?,
    };
    if let Some(notation) = plan.graph {
        let notation = match notation {
            cli::Notation::Dot => Notation::Dot,
            cli::Notation::Mermaid => Notation::Mermaid,
        };
        prepared.operation.stages.iter().for_each(|stage| print(stage.graph.draw(notation)));
        return Ok(());
    }
    if let Some(folder) = &plan.out {
        export::write(folder, prepared.operation.steps())
            .map_err(|finding| report.refuse([*finding]))?;
    }
    prepared.preview(report).await;
    Ok(())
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
