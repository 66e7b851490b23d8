//! The `install` command: arguments, progress and reports.

mod cli;
mod commands;
mod exit;
mod handover;
mod input;
mod mistakes;
mod private_file;
mod report;

use std::{env, process::ExitCode};

use clap::Parser as _;

fn main() -> ExitCode {
    if let Some(code) = host::answer_ssh() {
        return code;
    }
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let cli = match cli::Cli::try_parse_from(cli::names_first(env::args_os().collect())) {
        Ok(cli) => cli,
        Err(error) if handover::is_ours(&arguments, &error) => mistakes::explain(error).exit(),
        Err(error) => return handover::exec(&arguments).unwrap_or_else(|| error.exit()),
    };
    match tokio::runtime::Runtime::new() {
        Ok(runtime) => {
            let code = runtime.block_on(commands::run(cli));
            // An interrupted run does not wait for keys that are still being generated.
            runtime.shutdown_background();
            match report::output_error() {
                Some(error) => {
                    eprintln!("error: cannot write the output: {error}");
                    if code == ExitCode::SUCCESS { ExitCode::FAILURE } else { code }
                }
                None => code,
            }
        }
        Err(error) => {
            eprintln!("error: cannot start: {error}");
            ExitCode::FAILURE
        }
    }
}
