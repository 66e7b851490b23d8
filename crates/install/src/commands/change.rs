//! The commands that change a cluster, and their dry runs.

use std::{
    io::{self, IsTerminal as _},
    path::PathBuf,
};

use cluster::Finding;
use engine::Outcome;
use host::quote;
use operations::{Command, Request, Selection};
use runner::{Prepared, Report, Runner, SavedPlan};

use super::interruptible;
use crate::{
    cli::{Consent, Format, Options},
    input,
    report::{Reporter, Style, print},
};

/// The options that only `apply` has.
#[derive(Default)]
pub struct Detail {
    pub diff: bool,
    pub timings: bool,
    pub saved_plan: Option<PathBuf>,
}

/// Without a `request`, resumes the last unfinished run.
pub async fn run(
    options: &Options,
    request: Option<Request>,
    consent: Consent,
    Detail { diff, timings, saved_plan }: Detail,
) -> Outcome {
    let style = if consent.dry_run { Style::Plan { diff } } else { Style::Apply { diff } };
    let reporter = Reporter::new(options, style).timed(timings);
    let admit = |request: &Request| admit(options, request, consent, &reporter);
    let input =
        request.iter().try_for_each(admit).and_then(|()| input::load(options, true, &reporter));
    let Ok(input) = input else { return reporter.finish(input.err(), None).outcome };
    let mut runner = Runner::new(&input, &reporter);
    reporter.log_to(runner.log_path());
    let work = async {
        let mut request = match request {
            Some(request) => request,
            None => match runner.last_unfinished().await? {
                Some(request) => admit(&request).map(|()| request)?,
                None => return Ok(()),
            },
        };
        let reviewed = saved_plan.as_deref().map(SavedPlan::read).transpose();
        let reviewed = reviewed.map_err(|it| <dyn Report>::refuse(&reporter, [*it]))?;
        if let Some(SavedPlan { selection, .. }) = &reviewed {
            request.selection = Selection { adopts: request.selection.adopts, ..selection.clone() };
        }
        request.selection.extra_vars = input.extra_vars();
        if consent.dry_run {
            runner.plan(request).await?.preview(&reporter).await;
            return Ok(());
        }
        let ask = async |prepared: &Prepared| {
            if consent.yes { Ok(()) } else { reporter.aside(ask(options, prepared)).await }
        };
        runner.perform(request, reviewed.as_ref(), ask).await
    };
    let stopped = interruptible(work).await.err();
    let resume = runner.resumable().map(|it| resume_command(options, &it.selection.extra_vars));
    let summary = reporter.finish(stopped, resume);
    let outcome = summary.outcome;
    runner.close(summary);
    outcome
}

/// Refuses a command that needs confirmation when there is neither `--yes` nor a terminal.
fn admit(
    options: &Options,
    request: &Request,
    consent: Consent,
    reporter: &Reporter,
) -> Result<(), Outcome> {
    let can_ask = io::stdin().is_terminal() && options.output == Format::Text;
    if matches!(request.command, Command::Apply | Command::Restore(_)) && !request.needs_consent() {
        reporter.expect_all_phases();
    } else if request.needs_consent() && !(consent.yes || consent.dry_run || can_ask) {
        let message = format!("`{}` asks first, and has no terminal to ask on", request.command);
        reporter.finding(
            Finding::error("usage", message)
                .help("see what it does with --dry-run, and then give --yes"),
        );
        return Err(Outcome::BadInput);
    }
    Ok(())
}

async fn ask(options: &Options, prepared: &Prepared) -> Result<(), Outcome> {
    let preview = Reporter::new(options, Style::Plan { diff: false });
    prepared.preview(&preview).await;
    preview.finish(None, None).outcome.into_result()?;
    eprint!("\n{} Type yes to go on: ", prepared.operation.question);
    let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
    if matches!(answer, Ok(Some(Ok(answer))) if answer.trim() == "yes") {
        return Ok(());
    }
    print("Nothing was changed.\n");
    Err(Outcome::Interrupted)
}

/// The command that continues this run. The values of `-e` may be secrets, and are left out.
pub fn resume_command(options: &Options, extra_vars: &[String]) -> String {
    let is_set = |name| Some(format!("{name}={} ", quote(&std::env::var(name).ok()?)));
    let mut command = String::from_iter(inventory::settings::VARIABLES.iter().filter_map(is_set));
    command += &format!("{} resume", quote(&crate::handover::own_name()));
    let mut add = |flag: &str, value: &str| command += &format!(" {flag} {}", quote(value));
    options.inventory.iter().for_each(|path| add("-i", &path.to_string_lossy()));
    options.user.iter().for_each(|user| add("-u", user));
    options.private_key.iter().for_each(|path| add("--private-key", &path.to_string_lossy()));
    options.ssh_common_args.iter().for_each(|arguments| add("--ssh-common-args", arguments));
    options
        .vault_password_file
        .iter()
        .for_each(|path| add("--vault-password-file", &path.to_string_lossy()));
    options.vault_id.iter().for_each(|id| add("--vault-id", &id.to_string()));
    let questions = [
        (options.ask_pass, " -k"),
        (options.ask_become_pass, " -K"),
        (options.ask_vault_pass, " --ask-vault-pass"),
    ];
    command.extend(questions.into_iter().filter(|(is_asked, _)| *is_asked).map(|(_, flag)| flag));
    let files: Vec<_> = options.extra_vars.iter().filter(|it| it.starts_with('@')).collect();
    if !files.is_empty() && files.len() == options.extra_vars.len() {
        return command
            + &String::from_iter(files.iter().map(|file| format!(" -e {}", quote(file))));
    }
    // Unquoted, so that a shell refuses the line until the values are filled in.
    command.extend(extra_vars.iter().map(|name| format!(" -e {}=<value>", quote(name))));
    command
}
