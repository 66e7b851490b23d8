//! Timing work, and printing it as a row of a table.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wait4::Wait4 as _;

const RUNS: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost {
    pub time: Duration,
    /// In the program and in the kernel. Other work on the machine changes it less than `time`.
    pub processor: Duration,
    /// The most that one process held, in bytes.
    pub memory: u64,
}

/// The command must succeed. What it printed comes second.
pub fn once(command: &mut Command) -> Result<(Cost, String)> {
    exiting(0, command)
}

/// The same for a command that must end with `code`.
pub fn exiting(code: i32, command: &mut Command) -> Result<(Cost, String)> {
    let output = tempfile::NamedTempFile::new()?;
    command
        .stdin(Stdio::null())
        .stdout(output.as_file().try_clone()?)
        .stderr(output.as_file().try_clone()?);
    let started = Instant::now();
    let ended = command.spawn()?.wait4()?;
    let (time, processor) = (started.elapsed(), ended.rusage.utime + ended.rusage.stime);
    let cost = Cost { time, processor, memory: ended.rusage.maxrss };
    let said = String::from_utf8_lossy(&fs::read(output)?).into_owned();
    ensure!(ended.status.code() == Some(code), "{command:?} ended with {}\n{said}", ended.status);
    Ok((cost, said))
}

pub fn median<T: Ord>(work: impl FnMut() -> Result<T>) -> Result<T> {
    let mut all = std::iter::repeat_with(work).take(RUNS).collect::<Result<Vec<_>>>()?;
    all.sort();
    Ok(all.swap_remove(RUNS / 2))
}

pub fn time(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let started = Instant::now();
    work().map(|()| started.elapsed())
}

pub fn row(work: &str, time: Duration) {
    println!("| {work} | {:.2} s | |", time.as_secs_f64());
}

impl Cost {
    pub fn row(self, work: &str) {
        println!("| {work} | {:.2} s | {} MB |", self.time.as_secs_f64(), self.memory / 1_000_000);
    }
}
