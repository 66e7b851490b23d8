//! What variables have asked of this machine. A run renders an inventory several times, and must
//! get one answer.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::DirBuilder;
use std::io::{self, Write as _};
use std::os::unix::fs::DirBuilderExt as _;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fmt, mem};

use aws_lc_rs::digest::{Context, SHA256, digest};
use tempfile::NamedTempFile;

use crate::{Error, Inventory, Value};

type Answer = Result<String, String>;

#[derive(Default)]
pub struct Lookups {
    answers: Mutex<HashMap<Vec<String>, Answer>>,
    /// A hash of each text that was read.
    consulted: Mutex<BTreeSet<Vec<u8>>>,
    /// Made up for the `password` lookup, and not yet in their files.
    new_passwords: Mutex<BTreeMap<PathBuf, String>>,
    wanted_files: Mutex<BTreeSet<PathBuf>>,
}

/// Leaves out the answers, which are often passwords.
impl fmt::Debug for Lookups {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lookups").finish_non_exhaustive()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Lookups {
    /// Makes an answer part of [`Inventory::digest`].
    pub fn note(&self, question: &str, answer: impl AsRef<[u8]>) {
        let sums = [question.as_bytes(), answer.as_ref()].map(|it| digest(&SHA256, it));
        lock(&self.consulted).insert([sums[0].as_ref(), sums[1].as_ref()].concat());
    }

    /// Asks only the first time, whatever comes of it.
    pub fn once(&self, question: &[&str], ask: impl FnOnce() -> Answer) -> Answer {
        let question = Vec::from_iter(question.iter().map(|&word| word.to_owned()));
        if let Some(known) = lock(&self.answers).get(&question) {
            return known.clone();
        }
        let answer = ask();
        lock(&self.answers).entry(question).or_insert(answer).clone()
    }

    /// The password that `file` is to hold: `proposed`, unless it was given one earlier.
    pub fn new_password(&self, file: PathBuf, proposed: String) -> String {
        lock(&self.wanted_files).insert(file.clone());
        lock(&self.new_passwords).entry(file).or_insert(proposed).clone()
    }

    /// Before the inventory is read again with the real facts, which may name other files.
    pub fn forget_wanted_files(&self) {
        lock(&self.wanted_files).clear();
    }

    pub fn unwritten_files(&self) -> Vec<PathBuf> {
        lock(&self.wanted_files).iter().cloned().collect()
    }

    /// To be called before any host is given a password, so that none is ever lost.
    pub fn write_new_passwords(&self) -> Result<(), Error> {
        let (wanted, passwords) =
            (mem::take(&mut *lock(&self.wanted_files)), lock(&self.new_passwords));
        for (file, password) in passwords.iter().filter(|(file, _)| wanted.contains(*file)) {
            write(file, password).map_err(|cause| {
                Error::new(format!("cannot write the password file {}: {cause}", file.display()))
            })?;
        }
        Ok(())
    }
}

impl Inventory {
    /// Makes a file's content part of [`Self::digest`], under a name that holds in any checkout.
    pub fn note_file(&self, path: &Path, content: impl AsRef<[u8]>) {
        let home = self.hosts().first().and_then(|host| host.file.as_deref()?.parent());
        let whole = std::path::absolute(path).unwrap_or_default();
        let name = home.and_then(|home| whole.strip_prefix(home).ok()).unwrap_or(path);
        self.lookups.note(&name.to_string_lossy(), content);
    }

    /// Follows from the hosts, groups and values, and from all that the variables have looked up
    /// so far. Comments, layout and paths make no difference. It is as secret as the values are.
    pub fn digest(&self) -> Vec<u8> {
        let mut sum = Context::new(&SHA256);
        let mut add =
            |name: &str, value: Value| sum.update(format!("{name}\0{value}\0").as_bytes());
        for name in BTreeSet::from_iter(self.group_names()) {
            // Unsorted, since the first master has work of its own.
            add(name, self.group(name).iter().map(|host| host.name.as_str()).collect());
        }
        // The releases 3.1 and 3.10 are one number.
        let written = |var: &crate::Var| match var.value.is_f64() {
            true => var.text.as_str().into(),
            false => var.value.clone(),
        };
        self.listed_hosts(written).for_each(|(name, vars)| add(name, vars));
        lock(&self.lookups.consulted).iter().for_each(|answer| sum.update(answer));
        sum.finish().as_ref().to_vec()
    }
}

/// Whole or not at all, for its owner alone, and never over a file that another run has just made.
fn write(file: &Path, password: &str) -> io::Result<()> {
    let folder = file.parent().ok_or(io::ErrorKind::InvalidFilename)?;
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    writeln!(draft, "{password}")?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(file)?;
    std::fs::File::open(folder)?.sync_all()
}
