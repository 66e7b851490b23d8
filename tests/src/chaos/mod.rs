//! Installs of Kubernetes that are disturbed, and must end as an undisturbed one does.

mod faults;
mod secrets;
mod state;

use std::{collections::BTreeSet, fmt};

use fastrand::Rng;
pub use faults::Fault;
use serde_json::Value;
pub use state::picture;

use crate::{Installer, Run, Running, TestLab, retry};

/// In the proxy's address of the inventories that are used here.
pub const PASSWORD: &str = "hunter2";

/// One install, over as many runs as its faults make of it.
pub struct Trial<'a> {
    lab: &'a TestLab,
    install: &'a Installer,
    random: Rng,
    runs: Vec<Run>,
    /// Each cluster CA that any host has had after any run.
    authorities: BTreeSet<String>,
    processes: secrets::Processes,
}

impl<'a> Trial<'a> {
    pub fn new(lab: &'a TestLab, install: &'a Installer, seed: u64) -> Self {
        let (random, processes) = (Rng::with_seed(seed), secrets::Processes::watch());
        Self { lab, install, random, runs: Vec::new(), authorities: BTreeSet::new(), processes }
    }

    /// Resumes, and checks all that must hold afterwards. Returns how the runs ended.
    pub fn finish(mut self) -> Endings {
        // A host that was cut off keeps its lock for a minute.
        let last = retry("the lock", 90, || self.start().wait().ok_if(|run| run.code != Some(5)));
        self.keep(last.exits(0));
        self.install.json("plan").exits(0).changes_nothing();
        self.install.run("status").exits(0);
        self.install.run("resume").exits(0).says("there is no unfinished run");
        assert_eq!(self.authorities.len(), 1, "more than one CA");
        state::assert_tidy(self.lab);
        secrets::assert_none_shown(self.lab, self.install, &self.runs, self.processes.seen());
        Endings(self.runs.iter().map(|run| run.code).collect())
    }

    fn start(&self) -> Running {
        let command = if self.runs.is_empty() { "apply --diff" } else { "resume" };
        self.install.spawn(&format!("{command} --output json"))
    }

    /// A run that has just made a few changes, and at most this many.
    fn under_way(&mut self, changes: usize) -> Running {
        let (mut running, changes) = (self.start(), self.random.usize(1..=changes));
        let is_due = |run: &Run| run.events("change").len() >= changes;
        assert!(running.until(is_due), "it ended before the fault\n{}", running.wait());
        running
    }

    fn keep(&mut self, run: Run) {
        assert!(!run.stderr.contains("panicked"), "{run}");
        self.runs.push(run);
        self.authorities.extend(state::authorities(self.lab));
    }

    fn any_host(&mut self) -> &'a str {
        let hosts = self.lab.hosts();
        hosts[self.random.usize(..hosts.len())].label()
    }
}

/// Each run's exit code; none for one that was killed.
pub struct Endings(Vec<Option<i32>>);

impl fmt::Display for Endings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let codes = Vec::from_iter(self.0.iter().flatten());
        write!(f, "{} killed, then exit codes {codes:?}", self.0.len() - codes.len())
    }
}

fn step_of(event: &Value) -> String {
    format!("{}/{} on {}", event["phase"], event["step"], event["host"])
}
