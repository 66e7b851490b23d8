//! Files that the master's settings name: on the bastion, and on the masters.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    fs::{self, File},
    io::Read as _,
    path::{Path, PathBuf},
};

use inventory::Value;
use serde::Serialize;

use super::fields::{Field, Hidden, Reading};
use crate::variables::*;

const MASTER: &str = "/etc/origin/master";
pub(super) const DATA: &str = "/var/lib/origin";
/// What the masters' pods mount.
const VISIBLE: [&str; 4] = [MASTER, DATA, "/etc/pki", "/usr/libexec/kubernetes/kubelet-plugins"];
const MAX_MIB: usize = 4;

/// An absolute path without `.` or `..`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct MasterPath(String);

impl MasterPath {
    pub(super) fn of(name: &str) -> Self {
        Self(format!("{MASTER}/{name}"))
    }

    /// A relative path starts at the master's folder, as it does for Origin.
    pub(super) fn within(value: &Value, folders: &[&str]) -> Reading<Self> {
        let given = String::read(value)?;
        let path = Path::new(MASTER).join(&given).components().collect::<PathBuf>();
        let path = Self(path.to_string_lossy().into_owned());
        if given.split('/').any(|part| part == "..")
            || given.contains('\\')
            || given.ends_with('/')
            || path.0.len() > 200
        {
            return Err("must be a file's path of at most 200 bytes, without `..` or `\\`".into());
        }
        if !folders.iter().any(|folder| path.is_in(folder)) {
            return Err(format!(
                "is out of reach of the API's pod: it must be in {}",
                folders.join(" or ")
            ));
        }
        Ok(path)
    }

    pub(super) fn is_in(&self, folder: &str) -> bool {
        self.0.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    }

    /// Whether writing here could destroy a key or a setting of the master.
    pub(super) fn is_taken(&self) -> bool {
        let ends = [
            ".crt",
            ".key",
            ".kubeconfig",
            ".env",
            ".txt",
            "/htpasswd",
            "/master-config.yaml",
            "/scheduler.json",
            "/recycler_pod.yaml",
            "secrets.yaml",
        ];
        !(self.is_in(MASTER) || self.is_in(DATA)) || ends.iter().any(|end| self.0.ends_with(end))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Field for MasterPath {
    fn read(value: &Value) -> Reading<Self> {
        Self::within(value, &VISIBLE)
    }
}

/// The files that a master reads when it starts, beside those that every cluster has.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// Made from the inventory, each with its content.
    pub supplied: BTreeMap<MasterPath, Hidden>,
    named: BTreeSet<MasterPath>,
}

impl Files {
    pub(super) fn supply(&mut self, path: MasterPath, content: String) -> MasterPath {
        self.supplied.insert(path.clone(), Hidden(content));
        self.name(path)
    }

    pub(super) fn name(&mut self, path: MasterPath) -> MasterPath {
        self.named.insert(path.clone());
        path
    }

    /// Reads a path, and remembers it.
    pub(super) fn path(&mut self, value: &Value) -> Reading<MasterPath> {
        MasterPath::read(value).map(|path| self.name(path))
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.named.iter().map(MasterPath::as_str)
    }

    /// Those that the operator must have put there.
    pub fn expected(&self) -> impl Iterator<Item = &str> {
        self.named.iter().filter(|path| !self.supplied.contains_key(path)).map(MasterPath::as_str)
    }
}

/// Reads the file on the bastion that `variable` names. `read` gets it with Unix line ends.
pub(super) fn from_bastion<T>(
    vars: Vars,
    variable: &Variable<String>,
    read: impl FnOnce(String) -> Reading<T>,
) -> Option<T> {
    let name = vars.get(variable).filter(|name| !name.is_empty())?;
    let path = match name.strip_prefix("~/").zip(env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => PathBuf::from(&name),
    };
    let beside_inventory = vars
        .location(variable)
        .and_then(|at| Some(Path::new(&at.source.name).parent()?.join(&path)))
        .filter(|beside| !path.exists() && beside.exists());
    let result = text_of(&beside_inventory.unwrap_or(path)).and_then(read);
    // Content that was pasted in place of a path is not repeated.
    let name = if name.contains([':', '$']) || name.len() > 300 { "a file" } else { &name };
    result.map_err(|why| vars.reject(variable, format!("names {name}, which {why}"))).ok()
}

fn text_of(path: &Path) -> Reading<String> {
    let unreadable = |error| format!("cannot be read on this machine: {error}");
    // Opening a pipe could wait for ever.
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err("is not a regular file".into());
    }
    let (mut bytes, limit) = (Vec::new(), MAX_MIB << 20);
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(unreadable)?;
    if bytes.len() > limit {
        return Err(format!("is larger than {MAX_MIB} MiB"));
    }
    let text = match bytes[..] {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err("is UTF-16; save it as UTF-8".into()),
        _ => str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0')),
    };
    text.map(unix_lines).ok_or_else(|| "is not UTF-8 text".into())
}

/// Without byte order marks, which `cat` also leaves between files, and with a final newline.
pub(super) fn unix_lines(text: &str) -> String {
    let text = text.replace('\u{feff}', "").replace("\r\n", "\n").replace('\r', "\n");
    format!("{}\n", text.trim_end())
}
