//! Records of runs. Neither kind is needed to converge: the hosts are the truth.

use std::{
    fs,
    io::{self, Write as _},
    os::unix::fs::DirBuilderExt as _,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{Outcome, Summary};

/// The version of both formats.
const FORMAT: u32 = 1;

/// What a run was asked to do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub phases: Vec<String>,
    pub from: Option<String>,
    pub limit: Option<String>,
    /// The names given with `-e`. Their values may be secrets, and are not kept.
    pub extra_vars: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renewal: Option<Renewal>,
    /// It was given `--adopt`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub adopts: bool,
}

/// Which certificates a run renews, wherever they are. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Renewal {
    Due,
    All,
    Authorities,
}

impl Selection {
    fn covers(&self, other: &Self) -> bool {
        let all_phases = self.phases.is_empty() && self.from.is_none();
        (all_phases || (self.phases == other.phases && self.from == other.from))
            && (self.limit.is_none() || self.limit == other.limit)
            && self.renewal >= other.renewal
    }
}

/// A command other than an apply that changes a cluster. It is continued by running it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Command {
    #[strum(to_string = "etcd restore")]
    Restore,
    Remove,
    Uninstall,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub started: Timestamp,
    /// User, machine and process.
    pub by: String,
    /// Absent for an apply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<Command>,
    pub selection: Selection,
    /// Absent while the run lasts, and if it was killed.
    pub summary: Option<Summary>,
}

impl Record {
    pub fn new(by: String, selection: Selection) -> Self {
        Self {
            format: FORMAT,
            started: Timestamp::now(),
            by,
            command: None,
            selection,
            summary: None,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.summary.as_ref().is_some_and(|summary| summary.outcome == Outcome::Done)
    }
}

/// The runs that began and did not finish, oldest first. The masters keep it.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    pub fn parse(bytes: &[u8]) -> io::Result<Self> {
        parse(bytes)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    pub fn begin(&mut self, run: &Record) {
        self.runs.retain(|earlier| earlier.selection != run.selection);
        self.runs.push(run.clone());
    }

    /// Forgets this run, and every earlier one whose work it included.
    pub fn finish(&mut self, run: &Record) {
        self.runs.retain(|earlier| !run.selection.covers(&earlier.selection));
    }
}

/// One cluster's folder on the bastion: a log for each run, and a record for each that changes it.
pub struct Journal(PathBuf);

impl Journal {
    pub fn new(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn log_path(&self, run: &Record) -> io::Result<PathBuf> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
        Ok(self.0.join(format!("{}.log", run.started.strftime("%Y%m%dT%H%M%S%.3fZ"))))
    }

    pub fn save(&self, run: &Record) -> io::Result<()> {
        let path = self.log_path(run)?.with_extension("json");
        let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
        serde_json::to_writer_pretty(&mut draft, run)?;
        draft.write_all(b"\n")?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(path).map(drop)?)
    }

    /// Removes the record of a run. Its log stays.
    pub fn forget(&self, run: &Record) -> io::Result<()> {
        fs::remove_file(self.log_path(run)?.with_extension("json"))
    }

    pub fn last(&self) -> io::Result<Option<Record>> {
        let entries = match fs::read_dir(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            entries => entries?,
        };
        let records = entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|path| path.extension() == Some("json".as_ref()));
        let read = |path: &Path| {
            fs::read(path)
                .and_then(|bytes| parse(&bytes))
                .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))
        };
        records.max().as_deref().map(read).transpose()
    }
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    match serde_json::from_slice::<Versioned>(bytes)?.format {
        FORMAT => Ok(serde_json::from_slice(bytes)?),
        other => {
            Err(io::Error::other(format!("it has format {other}, which a newer install wrote")))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_narrower_run_does_not_finish_a_wider_one() {
        let everything = Record::new("a".into(), Selection::default());
        let one_host =
            Record::new("a".into(), Selection { limit: Some("n1".into()), ..Selection::default() });
        let mut unfinished = Unfinished::default();
        unfinished.begin(&everything);
        unfinished.begin(&one_host);
        unfinished.finish(&one_host);
        assert_eq!(
            unfinished.runs.iter().map(|run| &run.selection).collect::<Vec<_>>(),
            [&everything.selection]
        );
        unfinished.begin(&one_host);
        unfinished.finish(&everything);
        assert!(unfinished.runs.is_empty());
    }

    #[test]
    fn format_1_stays_readable() {
        let stored = br#"{"format":1,"runs":[{"format":1,"started":"2026-01-02T03:04:05Z","by":"root@bastion, process 7",
            "selection":{"phases":["etcd"],"from":null,"limit":"masters","extra_vars":["a"]},
            "summary":{"outcome":"step_failed","changed":1,"failed":1,"unreachable":0,"blocked":2,"seconds":1.5,
            "phases":[{"phase":"etcd","status":"failed","changed":1,"seconds":1.0}]}}]}"#;
        let run = &Unfinished::parse(stored).unwrap().runs[0];
        assert_eq!((run.selection.limit.as_deref(), run.is_finished()), (Some("masters"), false));
        assert!(Unfinished::parse(br#"{"format":2}"#).unwrap_err().to_string().contains("newer"));
    }
}
