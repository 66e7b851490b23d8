//! Whether a process needs a restart, judged by the checksums recorded on the host when it started.

use std::collections::HashSet;

use host::{Output, Script, Words, sh};

use super::{FILES, WayBack};
use crate::{Probe, Result, Rewritten, batch::Question};

/// The files that a process reads when it starts.
pub(super) struct Inputs {
    process: String,
    pub(super) paths: Vec<String>,
}

/// The inputs that are as they were when the process started.
#[derive(Clone, Default)]
pub struct Unchanged(HashSet<String>);

pub(crate) struct Starts;

impl Question for Starts {
    type Answer = Unchanged;

    fn script(&self, processes: &[String]) -> Script {
        sh!("check_inputs {}", Words(processes)).using(FILES)
    }

    fn answers(&self, _: &[String], output: &Output) -> Vec<Result<Unchanged>> {
        let unchanged = |line: &str| line.strip_suffix(": OK").map(str::to_owned);
        let of_one = |lines: &str| Ok(Unchanged(lines.lines().filter_map(unchanged).collect()));
        output.text().split('\x0c').map(of_one).collect()
    }
}

impl Inputs {
    pub(super) fn of(process: &str) -> Self {
        Self { process: process.to_owned(), paths: Vec::new() }
    }

    pub(super) async fn observe(&self, probe: &Probe) -> Result<Unchanged> {
        if self.paths.is_empty() {
            return Ok(Unchanged::default());
        }
        probe.unchanged_inputs(&self.process).await
    }

    /// Why the process needs a restart, if it does.
    pub(super) fn stale(&self, unchanged: &Unchanged, rewritten: &Rewritten) -> Option<String> {
        let mut stale = self
            .paths
            .iter()
            .filter(|path| rewritten.contains(*path) || !unchanged.0.contains(*path));
        let first = stale.next()?;
        Some(match stale.count() {
            0 => format!("for {first}"),
            more => format!("for {first} and {more} more"),
        })
    }

    /// Whether one of those that have changed is a unit's file.
    pub(super) fn has_stale_unit(&self, unchanged: &Unchanged) -> bool {
        self.paths.iter().any(|it| it.starts_with("/etc/systemd/") && !unchanged.0.contains(it))
    }

    /// A way back that puts back the inputs. If any had changed, or the test `also` passes, it then
    /// runs `restart`.
    pub(super) fn way_back(&self, also: Script, restart: Script) -> WayBack {
        let paths = Words(&self.paths);
        let undo = sh!("put_back {}", paths)
            .then(sh!("was_put_back {}", paths).or(also).if_so(restart.then(self.record())));
        let keep = sh!("keep_inputs {} {}", self.process, paths);
        WayBack::new(keep, undo)
    }

    pub(super) fn record(&self) -> Script {
        sh!("record_inputs {} {}", self.process, Words(&self.paths)).using(FILES)
    }
}
