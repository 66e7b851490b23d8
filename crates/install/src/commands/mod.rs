//! What each command does.

mod change;
mod export;
mod files;
mod init;
mod lists;
mod manual;
mod plan;
mod sections;
mod status;
mod variables;
mod version;

use std::process::ExitCode;

use change::Detail;
use engine::Outcome;
use jiff::Timestamp;
use operations::{
    Command as Change, Reboot, Remove, Request, Restart, Restore, Rotate, Selection, Upgrade,
};
use tokio::signal::unix::{SignalKind, signal};
use trust::Renewal;

use crate::{
    cli::{Adopt, Certs, Cli, Command, Consent, Etcd, Turns},
    exit,
    report::{Reporter, Style},
};

pub async fn run(Cli { command, options }: Cli) -> ExitCode {
    let (options, quiet) = (&options, &Reporter::new(&options, Style::Quiet));
    let change = async |command, selection, consent, detail| {
        // Boxed, or each of the commands below would have this large future on the stack.
        Box::pin(change::run(options, Some(Request { command, selection }), consent, detail))
            .await
            .into_result()
    };
    let whole = async |command, consent| {
        change(command, Selection::default(), consent, Detail::default()).await
    };
    let in_turns = async |command, Turns { limit, consent, .. }| {
        change(command, Selection { limit, ..Selection::default() }, consent, Detail::default())
            .await
    };
    let adopting = |Adopt { adopt }, selection| Selection { adopts: adopt, ..selection };
    let result = match command {
        Command::Apply { scope, dry_run, diff, timings, adopt, plan: saved_plan } => {
            let (selection, detail) =
                (adopting(adopt, scope.into()), Detail { diff, timings, saved_plan });
            change(Change::Apply, selection, Consent { dry_run, yes: true }, detail).await
        }
        Command::Certs(Certs::Renew { all, ca, dry_run, adopt }) => {
            let renewal = Some(match (ca, all) {
                (true, _) => Renewal::Authorities,
                (_, true) => Renewal::All,
                _ => Renewal::Due,
            });
            let selection = adopting(adopt, Selection { renewal, ..Selection::default() });
            change(Change::Apply, selection, Consent { dry_run, yes: true }, Detail::default())
                .await
        }
        Command::Etcd(Etcd::Restore { file, identity, consent, adopt }) => {
            // Record absolute paths, so that `resume` finds the files from any directory.
            let in_full = |path| std::path::absolute(&path).unwrap_or(path);
            let is_here = file.as_os_str() != "-" && runner::backup::on_host(&file).is_none();
            let (file, identity) =
                (if is_here { in_full(file) } else { file }, identity.map(in_full));
            let restore = Change::Restore(Restore { file, identity, is_swapped: false });
            change(restore, adopting(adopt, Selection::default()), consent, Detail::default()).await
        }
        Command::Remove { host, drain_timeout, consent } => {
            whole(Change::Remove(Remove { host, drain_seconds: drain_timeout }), consent).await
        }
        Command::Upgrade { turns, control_plane_only } => {
            in_turns(Change::Upgrade(Upgrade { pace: turns.pace(), control_plane_only }), turns)
                .await
        }
        Command::Reboot { turns, update: updates, if_needed: only_if_needed } => {
            let reboot =
                Reboot { pace: turns.pace(), asked: Timestamp::now(), updates, only_if_needed };
            in_turns(Change::Reboot(reboot), turns).await
        }
        Command::Restart(turns) => {
            in_turns(
                Change::Restart(Restart { pace: turns.pace(), asked: Timestamp::now() }),
                turns,
            )
            .await
        }
        Command::Rotate { what: of, consent } => {
            whole(Change::Rotate(Rotate { of, asked: Timestamp::now(), has_begun: false }), consent)
                .await
        }
        Command::Version => interruptible(version::version(options, quiet)).await,
        Command::Uninstall(consent) => whole(Change::Uninstall, consent).await,
        Command::Verify { dry_run } => whole(Change::Verify, Consent { dry_run, yes: true }).await,
        Command::Resume(consent) => {
            change::run(options, None, consent, Detail::default()).await.into_result()
        }
        Command::Plan(plan) => return plan::plan(options, plan).await,
        Command::Check { offline, limit } => plan::check(options, offline, limit).await,
        Command::Status => interruptible(status::status(options, quiet)).await,
        Command::Certs(Certs::Check { days }) => {
            return interruptible(status::certificates(options, days, quiet))
                .await
                .unwrap_or_else(exit::code);
        }
        Command::Etcd(Etcd::Backup { file, encrypt_to }) => {
            interruptible(files::backup(options, &file, &encrypt_to, quiet)).await
        }
        Command::Gather { file } => interruptible(files::gather(options, file, quiet)).await,
        Command::Init(answers) => init::init(options, answers, quiet).await,
        Command::Kubeconfig { out, person, ssh_user: _ } => {
            interruptible(files::kubeconfig(options, out.as_deref(), person, quiet)).await
        }
        Command::Images => lists::images(options, quiet),
        Command::Inventory { show_secrets } => lists::inventory(options, show_secrets, quiet),
        Command::Phases => lists::phases(options.output),
        Command::Variables { names } => variables::variables(&names, options.output, quiet),
        Command::Completions { shell } => manual::completions(shell),
        Command::ManPage => manual::page(quiet),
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
