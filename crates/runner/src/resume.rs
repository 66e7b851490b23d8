//! Finding the run that `resume` continues.

use cluster::{Finding, HostConfig};
use engine::{Outcome, StepName};
use operations::{Command, Request};

use crate::{Access, Runner, Session, journal::Record};

const FIND: StepName = StepName::new(phases::INITIALIZE, "find the last run");

impl Runner<'_> {
    /// Looks on the masters, and in the bastion's journal for a run that never reached them.
    pub async fn last_unfinished(&mut self) -> Result<Option<Request>, Outcome> {
        let Self { input, report, journal, .. } = &*self;
        let masters = Vec::from_iter(input.config.hosts.iter().filter(|host| host.roles.master));
        // The run may be the removal of a dead master, so no master is required yet.
        let access =
            Access { optional: masters.iter().map(|it| it.name().clone()).collect(), holder: None };
        let session = Session::open(input, &masters, access, *report).await?;
        let unfinished = async { Ok(session.unfinished(&input.config).await?) };
        let on_hosts = report.step(FIND, None, unfinished).await?.runs.pop();
        let on_bastion = journal.last().ok().flatten().filter(|it| !it.is_finished());
        let Some(mut run) = choose(on_hosts, on_bastion).map_err(|it| report.refuse([*it]))? else {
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
        Ok(Some(self.continues.insert(run).request.clone()))
    }
}

/// A command that needs consent is continued only if the masters list it: another bastion may
/// have repaired the cluster since. An apply that its checks refused does not hide it.
fn choose(
    on_masters: Option<Record>,
    on_bastion: Option<Record>,
) -> Result<Option<Record>, Box<Finding>> {
    let is_newer = |it: &Record| on_masters.as_ref().is_none_or(|other| other.started < it.started);
    match on_bastion.filter(is_newer) {
        Some(Record { request, .. }) if request.needs_consent() => {
            let message = format!(
                "this machine's last run, `{}`, did not end well, and the masters do not list it as unfinished",
                request.command
            );
            Err(Finding::error("resume", message)
                .help("if it is still wanted, run that command again")
                .into())
        }
        Some(run) if on_masters.as_ref().is_none_or(|it| it.request.command == Command::Apply) => {
            Ok(Some(run))
        }
        _ => Ok(on_masters),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_masters_alone_vouch_for_a_destructive_run() {
        let run = |second, command| {
            let mut run = Record::new(Request { command, ..Request::default() });
            run.started = jiff::Timestamp::from_second(second).unwrap();
            Some(run)
        };
        let chosen = |masters, bastion| Some(choose(masters, bastion).ok()??.started.as_second());
        assert_eq!(chosen(run(1, Command::Apply), run(2, Command::Apply)), Some(2));
        assert_eq!(chosen(run(1, Command::Uninstall), run(2, Command::Apply)), Some(1));
        assert_eq!(chosen(run(1, Command::Uninstall), run(1, Command::Uninstall)), Some(1));
        assert_eq!(chosen(run(2, Command::Apply), run(1, Command::Uninstall)), Some(2));
        assert!(choose(None, run(1, Command::Uninstall)).is_err());
    }
}
