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
    /// Merges the masters' lists. A master that is being removed has an older one than the rest.
    pub async fn read(masters: impl Iterator<Item = Probe>) -> Result<Self> {
        let (path, mut all) = (&FILE.path(), Self::default());
        let entries = try_join_all(masters.map(async |master| master.file(path).await)).await?;
        for entry in entries.iter().filter(|entry| entry.exists) {
            let unreadable =
                |why| Error::verdict(format!("cannot read the masters' {path}: {why}"));
            all.merge(parse(&entry.content).map_err(unreadable)?);
        }
        Ok(all)
    }

    /// Where two masters differ on one run, the one that has it past its destructive part is right.
    fn merge(&mut self, other: Self) {
        self.runs.extend(other.runs);
        self.runs.sort_by_key(|run| (run.started, run.request.needs_consent()));
        self.runs.dedup_by_key(|run| run.started);
    }

    pub(crate) async fn store(&self, masters: &[Actor]) -> Result<()> {
        let text =
            serde_json::to_string_pretty(self).map_err(|why| Error::verdict(why.to_string()))?;
        let script = if self.runs.is_empty() { FILE.remove() } else { FILE.write(text + "\n") };
        try_join_all(masters.iter().map(|master| master.run(script.clone()))).await.map(drop)
    }

    /// Adds `run`, in the place of its own entry or an earlier attempt's. An earlier run that
    /// lapses is dropped too: the operator has moved on, and must type that command again.
    pub(crate) fn begin(&mut self, run: &Record) {
        self.runs.retain(|it| it.request != run.request && it.started != run.started);
        self.runs.retain(|it| !it.request.lapses());
        self.runs.push(run.clone());
    }

    /// Drops this run, and every earlier one that it covers.
    pub(crate) fn finish(&mut self, run: &Record) {
        self.runs.retain(|it| it.started != run.started && !run.request.covers(&it.request));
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

    fn run(second: i64, command: Command) -> Record {
        let mut run = Record::new(Request { command, ..Request::default() });
        run.started = jiff::Timestamp::from_second(second).unwrap();
        run
    }

    fn commands(list: &Unfinished) -> Vec<Command> {
        list.runs.iter().map(|it| it.request.command.clone()).collect()
    }

    #[test]
    fn a_destructive_run_is_not_resumed_once_another_has_begun() {
        let mut list = Unfinished::default();
        list.begin(&run(1, Command::Uninstall));
        list.begin(&run(2, Command::Apply));
        assert_eq!(commands(&list), [Command::Apply]);
    }

    #[test]
    fn a_rotation_is_still_resumed_after_an_apply() {
        let (of, asked) = (operations::Rotated::Ca, jiff::Timestamp::UNIX_EPOCH);
        let rotate = Command::Rotate(operations::Rotate { of, asked, has_begun: false });
        let (mut list, apply) = (Unfinished::default(), run(2, Command::Apply));
        list.begin(&run(1, rotate.clone()));
        list.begin(&apply);
        list.finish(&apply);
        assert_eq!(commands(&list), [rotate]);
    }

    #[test]
    fn a_master_with_an_older_list_hides_no_run_and_repeats_no_restore() {
        let restore = |is_swapped| {
            Command::Restore(operations::Restore { file: "a".into(), identity: None, is_swapped })
        };
        let of = |runs| Unfinished { format: FORMAT, runs };
        let mut list = of(vec![run(1, Command::Apply)]);
        list.merge(of(vec![run(1, Command::Apply), run(2, restore(false))]));
        list.merge(of(vec![run(2, restore(true))]));
        assert_eq!(commands(&list), [Command::Apply, restore(true)]);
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
