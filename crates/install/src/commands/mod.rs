//! What each command does.

mod converge;
mod export;
mod inspect;
mod lists;
mod status;
mod variables;

use std::process::ExitCode;

use engine::Outcome;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    cli::{Cli, Command, Plan},
    exit,
    report::{Reporter, Style},
};

pub async fn run(Cli { command, options }: Cli) -> ExitCode {
    let quietly = || Reporter::new(&options, Style::Quiet);
    let result = match command {
        Command::Apply { scope, dry_run: false, diff } => {
            return converge::apply(&options, Some(scope), diff).await;
        }
        Command::Apply { scope, dry_run: true, diff } => {
            return converge::plan(&options, Plan { scope, diff, ..Plan::default() }).await;
        }
        Command::Resume => return converge::apply(&options, None, false).await,
        Command::Plan(plan) => return converge::plan(&options, plan).await,
        Command::Check { offline, limit } => inspect::check(&options, offline, limit).await,
        Command::Status => interruptible(status::status(&options, &quietly())).await,
        Command::Kubeconfig => interruptible(inspect::kubeconfig(&options, &quietly())).await,
        Command::Inventory => lists::inventory(&options, &quietly()),
        Command::Phases => lists::phases(options.output),
        Command::Variables { names } => variables::variables(&names, options.output, &quietly()),
    };
    exit::code(result.err().unwrap_or(Outcome::Done))
}

/// Ctrl-C drops the work, which is safe at any instant: the hosts finish the commands that they
/// have begun, and their locks end with the connections.
async fn interruptible<T>(work: impl Future<Output = Result<T, Outcome>>) -> Result<T, Outcome> {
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
