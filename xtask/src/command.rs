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

    /// Runs with this process's output, after announcing itself.
    fn show(&mut self) -> Result<()>;
}

impl Run for Command {
    fn read(&mut self) -> Result<String> {
        let line = line(self);
        let output =
            self.stdin(Stdio::null()).output().with_context(|| format!("cannot run `{line}`"))?;
        let stderr = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`{line}` ended with {}\n{stderr}", output.status);
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn show(&mut self) -> Result<()> {
        let line = line(self);
        eprintln!("$ {line}");
        let status = self.status().with_context(|| format!("cannot run `{line}`"))?;
        ensure!(status.success(), "`{line}` ended with {status}");
        Ok(())
    }
}

fn line(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
