//! The masters' list of unfinished runs, from which any bastion can resume one.

use futures::future::try_join_all;
use resources::{Actor, Error, Probe, Result, system::StateFile};
use serde::{Deserialize, Serialize};

use crate::journal::{FORMAT, Record, parse};

const FILE: StateFile = StateFile("unfinished.json");

/// Oldest first.
#[derive(Serialize, Deserialize)]
pub struct Unfinished {
    format: u32,
    pub runs: Vec<Record>,
}

impl Default for Unfinished {
    fn default() -> Self {
        Self { format: FORMAT, runs: Vec::new() }
    }
}

impl Unfinished {
    /// Reads the list from the first master that has the file.
    pub async fn read(masters: impl Iterator<Item = Probe>) -> Result<Self> {
        let path = &FILE.path();
        let entries = try_join_all(masters.map(async |master| master.file(path).await)).await?;
        let Some(entry) = entries.iter().find(|entry| entry.exists) else {
            return Ok(Self::default());
        };
        parse(&entry.content)
            .map_err(|error| Error::verdict(format!("cannot read the masters' {path}: {error}")))
    }

    pub(crate) async fn store(&self, masters: &[Actor]) -> Result<()> {
        let script = match self.runs.as_slice() {
            [] => FILE.remove(),
            _ => FILE.write(serde_json::to_string_pretty(self).unwrap_or_default() + "\n"),
        };
        try_join_all(masters.iter().map(|master| master.run(script.clone()))).await.map(drop)
    }

    /// Adds `run`, replacing an earlier attempt at the same request or this run's own entry.
    pub(crate) fn begin(&mut self, run: &Record) {
        self.runs
            .retain(|earlier| earlier.request != run.request && earlier.started != run.started);
        self.runs.push(run.clone());
    }

    /// Drops this run, and every earlier one that it covers.
    pub(crate) fn finish(&mut self, run: &Record) {
        self.runs.retain(|earlier| !run.request.covers(&earlier.request));
    }
}

#[cfg(test)]
mod tests {
    use operations::{Command, Remove, Request, Selection};

    use super::*;

    #[test]
    fn a_narrower_run_does_not_finish_a_wider_one() {
        let limit = Selection { limit: Some("n1".into()), ..Selection::default() };
        let remove = Command::Remove(Remove { host: "n2".into(), drain_seconds: 9 });
        let everything = Record::new(Request::default());
        let mut unfinished = Unfinished::default();
        unfinished.begin(&everything);
        for request in [
            Request { selection: limit, ..Request::default() },
            Request { command: remove, ..Request::default() },
        ] {
            let mut narrower = Record::new(request);
            narrower.started += std::time::Duration::from_secs(1);
            unfinished.begin(&narrower);
            let stored: Unfinished = parse(&serde_json::to_vec(&unfinished).unwrap()).unwrap();
            assert_eq!(stored.runs[1].request, narrower.request);
            unfinished.finish(&narrower);
            assert_eq!(
                Vec::from_iter(unfinished.runs.iter().map(|it| &it.request)),
                [&everything.request]
            );
        }
        unfinished.finish(&everything);
        assert!(unfinished.runs.is_empty());
    }

    #[test]
    fn format_1_stays_readable() {
        let stored = br#"{"format":1,"runs":[{"format":1,"started":"2026-01-02T03:04:05Z","by":"root@bastion, process 7",
            "selection":{"phases":["etcd"],"from":null,"limit":"masters","extra_vars":["a"]},
            "summary":{"outcome":"step_failed","changed":1,"failed":1,"unreachable":0,"blocked":2,"seconds":1.5,
            "phases":[{"phase":"etcd","status":"failed","changed":1,"seconds":1.0}]}}]}"#;
        let run = &parse::<Unfinished>(stored).unwrap().runs[0];
        assert_eq!(
            (run.request.selection.limit.as_deref(), run.is_finished()),
            (Some("masters"), false)
        );
        assert_eq!(run.request.command, Command::Apply);
        assert!(
            parse::<Unfinished>(br#"{"format":2}"#).err().unwrap().to_string().contains("newer")
        );
    }
}
