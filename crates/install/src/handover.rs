//! This program shares its name with coreutils' `install`, and often comes first on `PATH`.
//! Calls that are plainly not ours go to the next one, so that `make install` keeps working.

use std::{
    env,
    ffi::OsString,
    os::unix::{fs::PermissionsExt as _, process::CommandExt as _},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use clap::CommandFactory as _;

use crate::{cli::Cli, mistakes};

const SHARED_NAME: &str = "install";

/// A package gives the program another name, under which nothing is handed over.
pub fn own_name() -> String {
    let called = PathBuf::from(env::args_os().next().unwrap_or_default());
    called.file_name().map_or(SHARED_NAME.into(), |name| name.to_string_lossy().into_owned())
}

/// Whether a call that could not be parsed, with `error`, was meant for this program.
pub fn is_ours(arguments: &[OsString], error: &clap::Error) -> bool {
    let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let words: Vec<&str> = words.iter().map(|word| &**word).collect();
    let mut options = words.iter().take_while(|word| **word != "--");
    // Skip leading options that both programs have, since they do not tell the two apart.
    let leading = words.iter().take_while(|word| ["-v", "--verbose", "-b"].contains(word)).count();
    match &words[leading..] {
        _ if own_name() != SHARED_NAME || options.any(|word| is_our_option(word)) => true,
        [] | ["-h" | "--help" | "-V" | "--version"] | ["help", ..] => true,
        [first, ..] if first.starts_with('-') => false,
        // A copy needs a source and a destination.
        [_] => true,
        [first, ..] if leading == 0 && Cli::command().find_subcommand(first).is_some() => true,
        [first, ..] => {
            let is_word = first.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
            let is_command =
                Cli::command().find_subcommand(first).is_some() || mistakes::has_suggestion(error);
            is_word && is_command && Path::new(first).symlink_metadata().is_err()
        }
    }
}

/// Whether only this program has the option, in any of its commands.
fn is_our_option(word: &str) -> bool {
    /// Options of coreutils' `install` that one of our commands has, or may get.
    const SHARED: [&str; 9] =
        ["backup", "directory", "group", "help", "mode", "owner", "strip", "verbose", "version"];
    fn has(command: &clap::Command, name: &str) -> bool {
        command.get_arguments().any(|argument| argument.get_long() == Some(name))
            || command.get_subcommands().any(|command| has(command, name))
    }
    match word.strip_prefix("--").and_then(|rest| rest.split('=').next()) {
        Some(name) => !SHARED.contains(&name) && has(&Cli::command(), name),
        None => word.starts_with("-i") || word.starts_with("-e"),
    }
}

/// Returns only if there is no other `install`, or it could not be started.
pub fn exec(arguments: &[OsString]) -> Option<ExitCode> {
    let next = next()?;
    let error = Command::new(&next).args(arguments).exec();
    eprintln!("install: cannot run {}: {error}", next.display());
    Some(ExitCode::from(126))
}

/// Going strictly down `PATH` keeps two copies of this program from calling each other for ever.
fn next() -> Option<PathBuf> {
    let this = env::current_exe().and_then(|path| path.canonicalize()).ok()?;
    let mut found: Vec<(PathBuf, PathBuf)> = Vec::new();
    for path in env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(SHARED_NAME)) {
        let runs = path
            .metadata()
            .is_ok_and(|about| about.is_file() && about.permissions().mode() & 0o111 != 0);
        if let Some(real) = path
            .canonicalize()
            .ok()
            .filter(|real| runs && found.iter().all(|(_, known)| known != real))
        {
            found.push((path, real));
        }
    }
    let after = found.iter().position(|(_, real)| *real == this).map_or(0, |place| place + 1);
    found.into_iter().nth(after).map(|(path, _)| path)
}
