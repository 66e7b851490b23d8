//! What each command does.

mod certificates;
mod converge;
mod etcd;
mod export;
mod gather;
mod inspect;
mod lists;
mod manual;
mod remove;
mod sections;
mod status;
mod uninstall;
mod variables;

use std::process::ExitCode;

use engine::{
    Outcome,
    journal::{self, Renewal},
};
use phases::{Adoption, Intent};
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    cli::{Certs, Cli, Command, Etcd, Plan, Scope},
    exit,
    report::{Reporter, Style},
    task::Task,
};

pub async fn run(Cli { command, options }: Cli) -> ExitCode {
    let quietly = || Reporter::new(&options, Style::Quiet);
    let plainly = || Reporter::new(&options, Style::Apply { diff: false });
    let intent = |adoption, renewal| Intent { adoption, renewal, ..Intent::default() };
    let result = match command {
        Command::Apply { scope, dry_run: false, diff, timings, adopt } => {
            let reporter = Reporter::new(&options, Style::Apply { diff }).timed(timings);
            return converge::apply(&options, Some(scope), reporter, intent(adopt.into(), None))
                .await;
        }
        Command::Apply { scope, dry_run: true, diff, .. } => {
            return converge::plan(&options, Plan { scope, diff, ..Plan::default() }, None).await;
        }
        Command::Resume => {
            return converge::apply(&options, None, plainly(), intent(Adoption::Refused, None))
                .await;
        }
        Command::Plan(plan) => return converge::plan(&options, plan, None).await,
        Command::Certs(Certs::Renew { all, ca, dry_run, adopt }) => {
            let renewal = Some(match (ca, all) {
                (true, _) => Renewal::Authorities,
                (_, true) => Renewal::All,
                _ => Renewal::Due,
            });
            return if dry_run {
                converge::plan(&options, Plan::default(), renewal).await
            } else {
                converge::apply(
                    &options,
                    Some(Scope::default()),
                    plainly(),
                    intent(adopt.into(), renewal),
                )
                .await
            };
        }
        Command::Certs(Certs::Check { days }) => {
            return interruptible(certificates::check(&options, days, &quietly()))
                .await
                .unwrap_or_else(exit::code);
        }
        Command::Etcd(Etcd::Backup { file }) => {
            interruptible(etcd::backup(&options, &file, &quietly())).await
        }
        Command::Etcd(Etcd::Restore { file, consent, adopt }) => {
            Task::run(&options, journal::Command::Restore, consent, async |task| {
                etcd::restore(task, &file, adopt.into()).await
            })
            .await
        }
        Command::Remove { host, drain_timeout, consent } => {
            Task::run(&options, journal::Command::Remove, consent, async |task| {
                remove::remove(task, &host, drain_timeout).await
            })
            .await
        }
        Command::Uninstall(consent) => {
            Task::run(&options, journal::Command::Uninstall, consent, uninstall::uninstall).await
        }
        Command::Gather { file } => interruptible(gather::gather(&options, file, &quietly())).await,
        Command::Images => lists::images(&options, &quietly()),
        Command::Check { offline, limit } => inspect::check(&options, offline, limit).await,
        Command::Status => interruptible(status::status(&options, &quietly())).await,
        Command::Kubeconfig { out } => {
            interruptible(inspect::kubeconfig(&options, out.as_deref(), &quietly())).await
        }
        Command::Inventory { show_secrets } => lists::inventory(&options, show_secrets, &quietly()),
        Command::Phases => lists::phases(options.output),
        Command::Variables { names } => variables::variables(&names, options.output, &quietly()),
        Command::Completions { shell } => manual::completions(shell),
        Command::ManPage => manual::page(&quietly()),
    };
    exit::code(result.err().unwrap_or(Outcome::Done))
}

/// Ctrl-C drops the work, which is safe at any instant: the hosts finish the commands that they
/// have begun, and their locks end with the connections.
pub async fn interruptible<T>(
    work: impl Future<Output = Result<T, Outcome>>,
) -> Result<T, Outcome> {
    let (Ok(mut interrupt), Ok(mut terminate)) =
        (signal(SignalKind::interrupt()), signal(SignalKind::terminate()))
    else {
        return work.await;
    };
    tokio::select! {
        result = work => result,
        _ = interrupt.recv() => Err(Outcome::Interrupted),
        _ = terminate.recv() => Err(Outcome::Interrupted),
    }
}
