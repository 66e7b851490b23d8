//! `group_vars` and `host_vars`, beside each inventory file and inside each inventory directory.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fs, io};

use indexmap::IndexMap;

use crate::builder::Builder;
use crate::hierarchy::Origin;
use crate::scope::Scope;
use crate::{Error, file, folder, yaml};

/// After the bare name, in the order tried.
const EXTENSIONS: [&str; 3] = ["yml", "yaml", "json"];

/// Reads the folders in `homes` for the hosts, and for the groups that have any.
pub(crate) fn read(builder: &mut Builder, homes: &[&Path]) {
    for (rank, home) in distinct(homes).enumerate() {
        if let Some(listing) = Listing::open(builder, home.join("group_vars")) {
            for (id, name) in builder.groups().inhabited() {
                let scope = listing.scope(builder, &name);
                builder.groups()[id].vars.insert(Origin::Folder(rank), scope);
            }
        }
        if let Some(listing) = Listing::open(builder, home.join("host_vars")) {
            for (id, name) in builder.host_names() {
                let scope = listing.scope(builder, &name);
                builder.set_host_file_vars(id, scope);
            }
        }
    }
}

/// Each folder once, at the last of its places, which is the one that decides what wins.
fn distinct<'a>(homes: &[&'a Path]) -> impl Iterator<Item = &'a Path> {
    let real = |home: &Path| Path::new(".").join(home).canonicalize().ok();
    let latest_first = homes.iter().rev().filter_map(|&home| Some((real(home)?, home)));
    IndexMap::<_, _>::from_iter(latest_first).into_values().rev()
}

/// The names in a folder, listed once so that a host without a file costs no system call.
struct Listing {
    folder: PathBuf,
    names: HashSet<OsString>,
}

impl Listing {
    fn open(builder: &mut Builder, folder: PathBuf) -> Option<Self> {
        let names: io::Result<_> = fs::read_dir(&folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
        match names {
            Ok(names) => return Some(Self { folder, names }),
            Err(cause) if cause.kind() == io::ErrorKind::NotADirectory => builder.warn(Error::new(
                format!("{} is skipped, because it is not a folder", folder.display()),
            )),
            Err(_) if folder.symlink_metadata().is_err() => {}
            Err(cause) => builder.report(Err(file::unreadable(&folder, &cause))),
        }
        None
    }

    /// The variables of the host or group `owner`.
    fn scope(&self, builder: &mut Builder, owner: &str) -> Scope {
        let mut scope = Scope::default();
        let candidates = EXTENSIONS.iter().map(|extension| format!("{owner}.{extension}"));
        let mut found = ([owner.to_owned()].into_iter().chain(candidates))
            .filter(|name| self.names.contains(OsStr::new(name)));
        let Some(first) = found.next() else { return scope };
        for name in found {
            let path = self.folder.join(name);
            let message = format!("{} is skipped, because {first} comes first", path.display());
            builder.warn(Error::new(message).help(format!("keep both in a folder named {owner}")));
        }
        for path in folder::files(builder, &self.folder.join(first), is_wanted) {
            builder.attempt(|builder| {
                let file = file::text(builder, &path)?;
                let root = yaml::parse(builder, &file)?;
                let assigned = Scope::from_iter(yaml::bind(builder, &root));
                scope.overlay(assigned, builder.hash_behaviour);
                Ok(())
            });
        }
        scope
    }
}

fn is_wanted(name: &str, is_folder: bool) -> bool {
    let is_known = |(_, extension)| !is_folder && EXTENSIONS.contains(&extension);
    !name.starts_with('.') && !name.ends_with('~') && name.rsplit_once('.').is_none_or(is_known)
}
