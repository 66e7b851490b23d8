//! Finding the run that `resume` continues.

use cluster::{Finding, HostConfig};
use engine::{Outcome, StepName};
use operations::Request;

use crate::{Access, Runner, Session, journal::Record};

const FIND: StepName = StepName::new(phases::INITIALIZE, "find the last run");

impl Runner<'_> {
    /// Looks on the masters, and in the bastion's journal for a run that never reached them.
    pub async fn last_unfinished(&self) -> Result<Option<Request>, Outcome> {
        let Self { input, report, journal, .. } = self;
        let masters = Vec::from_iter(input.config.hosts.iter().filter(|host| host.roles.master));
        // The run may be the removal of a dead master, so no master is required yet.
        let access =
            Access { optional: masters.iter().map(|it| it.name().clone()).collect(), holder: None };
        let session = Session::open(input, &masters, access, *report).await?;
        let unfinished = async { Ok(session.unfinished(&input.config).await?) };
        let on_hosts = report.step(FIND, None, unfinished).await?.runs.pop();
        // A destructive command is resumed only if the masters list it. Another bastion may have
        // repaired the cluster since, which this bastion's journal would not show.
        let is_safe = |run: &Record| !run.request.command.runbook().needs().consent;
        let on_bastion =
            journal.last().ok().flatten().filter(|it| !it.is_finished() && is_safe(it));
        // If both list the same run, `max_by_key` takes the last: the masters' record.
        let Some(mut run) = on_bastion.into_iter().chain(on_hosts).max_by_key(|run| run.started)
        else {
            let unasked = session.missed.iter().map(|(host, cause)| {
                Finding::error("connection", format!("may know of an unfinished run: {cause}"))
                    .on(host)
            });
            let is_absent = |it: &&HostConfig| !session.surveys.contains_key(it.name());
            if report.unless(unasked).is_err() || masters.iter().any(is_absent) {
                return Err(Outcome::Unreachable);
            }
            report.finding(
                Finding::note("resume", "there is no unfinished run")
                    .help("`install apply` starts a new one"),
            );
            return Ok(None);
        };
        let (selection, given) = (&mut run.request.selection, input.extra_vars());
        let missing = Vec::from_iter(
            selection.extra_vars.iter().filter(|name| !given.contains(name)).map(String::as_str),
        );
        if !missing.is_empty() {
            let message = format!("the unfinished run set {} with -e", missing.join(", "));
            let help = "give them again; their values are not recorded";
            return Err(report.refuse([Finding::error("resume", message).help(help)]));
        }
        selection.extra_vars = given;
        let message = format!(
            "continuing the run that {} began at {:.0}: {}",
            run.by, run.started, run.request.command
        );
        report.finding(Finding::note("resume", message));
        Ok(Some(run.request))
    }
}
