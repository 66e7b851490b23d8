//! Running system tools, with failures that name the command and say what it printed.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Builds a [`Command`] from a program and arguments of any string or path types.
macro_rules! cmd {
    ($program:expr $(, $argument:expr)* $(,)?) => {{
        let mut command = std::process::Command::new($program);
        $(command.arg($argument);)*
        command
    }};
}
pub(crate) use cmd;

pub(crate) trait Run {
    /// Runs quietly and returns the trimmed standard output.
    fn read(&mut self) -> Result<String>;

    /// Runs quietly.
    fn run(&mut self) -> Result<()> {
        self.read().map(drop)
    }
}

impl Run for Command {
    fn read(&mut self) -> Result<String> {
        let output =
            self.stdin(Stdio::null()).output().with_context(|| format!("cannot run {self:?}"))?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{self:?} ended with {}\n{stderr}", output.status);
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}
