//! The bastion's records of runs. None is needed to converge: the hosts are the truth.

use std::{
    env, fs,
    io::{self, Write as _},
    os::unix::fs::DirBuilderExt as _,
    path::{Path, PathBuf},
    process,
};

use cluster::Config;
use engine::{Outcome, Summary};
use jiff::Timestamp;
use operations::Request;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The format version of a record, and of the masters' list of unfinished runs.
pub(crate) const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub started: Timestamp,
    /// Who started the run: the user, machine and process.
    pub by: String,
    #[serde(flatten)]
    pub request: Request,
    /// When the backup that the run reads was made, by which `resume` knows the file again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) backup_made: Option<Timestamp>,
    /// Absent while the run lasts, and if it was killed.
    pub summary: Option<Summary>,
}

impl Record {
    /// The record of a run that is starting.
    pub fn new(request: Request) -> Self {
        let user = env::var("SUDO_USER").or_else(|_| env::var("USER")).map(|user| user + "@");
        let machine = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
        let by =
            format!("{}{}, process {}", user.unwrap_or_default(), machine.trim(), process::id());
        Self {
            format: FORMAT,
            started: Timestamp::now(),
            by,
            request,
            backup_made: None,
            summary: None,
        }
    }

    /// The lock holder's description, which another run shows when it finds the lock taken.
    pub fn holder(&self) -> String {
        format!("{}, since {:.0}", self.by, self.started)
    }

    pub fn is_finished(&self) -> bool {
        self.summary.as_ref().is_some_and(|summary| summary.outcome == Outcome::Done)
    }
}

/// One cluster's folder on the bastion: a log for each run, and a record for each that changes it.
pub struct Journal(PathBuf);

impl Journal {
    /// The folder is named after the cluster's first master.
    pub fn of(config: &Config) -> Self {
        let in_home = || env::home_dir().unwrap_or_default().join(".local/state");
        let state = env::var_os("XDG_STATE_HOME")
            .filter(|path| !path.is_empty())
            .map_or_else(in_home, PathBuf::from);
        let first = config.hosts.first().map(|host| host.name().as_str()).unwrap_or_default();
        Self(state.join("install").join(first.replace('/', "_").trim_start_matches('.')))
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

pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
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
