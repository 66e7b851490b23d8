//! Runs the programs that stand in for an inventory or a password file, or that a variable needs.

use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, Instant};

use subprocess::{Exec, ExitStatus, Job, Redirection};

use crate::{Error, MAX_FILE_BYTES, MAX_PROGRAM_TIME, file};

/// The most of a program's last words that an error shows.
const COMPLAINT_CHARS: usize = 300;

/// The mode is not enough: every file on a Windows share is executable.
pub(crate) fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
        && file::head(path, 16).is_ok_and(|head| is_script(&head) || head.starts_with(b"\x7fELF"))
}

pub(crate) fn is_script(text: &[u8]) -> bool {
    let line = text.split(|&byte| byte == b'\n').next().unwrap_or_default();
    line.strip_prefix(b"#!").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"/"))
}

/// A run that ended by itself.
pub(crate) struct Output {
    pub stdout: Vec<u8>,
    pub failure: Option<Error>,
}

impl Output {
    pub fn checked(self) -> Result<Vec<u8>, Error> {
        self.failure.map_or(Ok(self.stdout), Err)
    }
}

pub(crate) enum Terminal {
    /// The program may prompt, and the user sees its complaints.
    Shared,
    Withheld,
}

pub(crate) fn run(path: &Path, arguments: &[&str], terminal: Terminal) -> Result<Output, Error> {
    run_within(MAX_PROGRAM_TIME, path, arguments, terminal)
}

fn run_within(
    time: Duration,
    path: &Path,
    arguments: &[&str],
    terminal: Terminal,
) -> Result<Output, Error> {
    let command = format!("{} {}", path.display(), arguments.join(" "));
    let command = command.trim_end();
    // A bare name would be looked up on PATH.
    let exec = Exec::cmd(Path::new(".").join(path)).args(arguments).stdout(Redirection::Pipe);
    let exec = match terminal {
        Terminal::Shared => exec,
        Terminal::Withheld => exec.stdin(Redirection::Null).stderr(Redirection::Pipe),
    };
    let mut job = exec.start().map_err(|cause| {
        Error::new(format!("cannot run {}: {cause}", path.display()))
            .help("see that its #! line names an installed program, and ends in LF, not CRLF")
    })?;

    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let ended = wait(&mut job, time, &mut stdout, &mut stderr);
    let fault = |what: String| Error::new(format!("{command} {what}{}", complaint(&stderr)));
    let status = ended.map_err(|cause| {
        // It may have ended since, and dropping the job waits for it either way.
        let _ = job.kill();
        fault(unfinished(&cause, time))
    })?;
    Ok(Output { stdout, failure: (!status.success()).then(|| fault(format!("failed ({status})"))) })
}

/// What a program on `PATH` prints for this input. If it fails, the error is all its complaints.
pub fn output_of(program: &str, arguments: &[String], input: &str) -> Result<String, String> {
    let exec = Exec::cmd(program).args(arguments).stdin(input.as_bytes().to_vec());
    let started = exec.stdout(Redirection::Pipe).stderr(Redirection::Pipe).start();
    let mut job = started.map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => format!("there is no `{program}` on this machine's PATH"),
        _ => format!("cannot run {program}: {cause}"),
    })?;
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    match wait(&mut job, MAX_PROGRAM_TIME, &mut stdout, &mut stderr) {
        Ok(status) if status.success() => Ok(String::from_utf8_lossy(&stdout).into_owned()),
        Ok(status) if stderr.is_empty() => Err(format!("{program} failed ({status})")),
        Ok(_) => Err(String::from_utf8_lossy(&stderr).into_owned()),
        Err(cause) => {
            let _ = job.kill();
            Err(format!("{program} {}", unfinished(&cause, MAX_PROGRAM_TIME)))
        }
    }
}

fn unfinished(cause: &io::Error, time: Duration) -> String {
    match cause.kind() {
        ErrorKind::TimedOut => format!("did not finish in {} seconds", time.as_secs()),
        ErrorKind::FileTooLarge => format!("printed more than {} MiB", MAX_FILE_BYTES >> 20),
        _ => format!("could not be read ({cause})"),
    }
}

fn wait(
    job: &mut Job,
    time: Duration,
    stdout: &mut Vec<u8>,
    stderr: &mut Vec<u8>,
) -> io::Result<ExitStatus> {
    let start = Instant::now();
    let mut pipes = job.communicate()?.limit_time(time).limit_size(MAX_FILE_BYTES + 1);
    pipes.read_to(&mut *stdout, &mut *stderr)?;
    if stdout.len() + stderr.len() > MAX_FILE_BYTES {
        return Err(ErrorKind::FileTooLarge.into());
    }
    job.wait_timeout(time.saturating_sub(start.elapsed()))?.ok_or(ErrorKind::TimedOut.into())
}

/// The last line of `stderr`, to end a message with.
fn complaint(stderr: &[u8]) -> String {
    let stderr = String::from_utf8_lossy(stderr);
    stderr.trim_end().lines().next_back().map_or_else(String::new, |line| {
        let printable = line.trim().chars().filter(|c| !c.is_control());
        ": ".chars().chain(printable.take(COMPLAINT_CHARS)).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_never_ends_is_stopped() {
        for script in ["exec sleep 3600", "exec sleep 3600 >&- 2>&-"] {
            let (time, shell) = (Duration::from_millis(20), Path::new("/bin/sh"));
            let error = run_within(time, shell, &["-c", script], Terminal::Withheld).err().unwrap();
            assert!(error.message.contains("did not finish"), "{error}");
        }
    }
}
