//! This program shares its name with coreutils' `install`, and often comes first on `PATH`.
//! Calls that are plainly not ours go to the next one, so that `make install` keeps working.

use std::{
    env,
    ffi::OsString,
    os::unix::{fs::PermissionsExt as _, process::CommandExt as _},
    path::PathBuf,
    process::{Command, ExitCode},
};

use clap::CommandFactory as _;

use crate::cli::Cli;

const SHARED_NAME: &str = "install";

/// A package gives the program another name, under which nothing is handed over.
pub fn own_name() -> String {
    let called = PathBuf::from(env::args_os().next().unwrap_or_default());
    called.file_name().map_or(SHARED_NAME.into(), |name| name.to_string_lossy().into_owned())
}

pub fn is_ours(arguments: &[OsString]) -> bool {
    let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let names_inventory =
        words.iter().any(|word| word.starts_with("-i") || word.starts_with("--inventory"));
    match words.as_slice() {
        [] => true,
        _ if own_name() != SHARED_NAME => true,
        [only] if ["-h", "--help", "-V", "--version"].contains(&&**only) => true,
        [first, ..] => {
            names_inventory || first == "help" || Cli::command().find_subcommand(&**first).is_some()
        }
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
