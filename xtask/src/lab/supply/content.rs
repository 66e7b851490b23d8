//! The vocabulary in which the tables of packages and images list their files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::cache::Cache;
use crate::command::{Run, cmd};
use crate::lab::Edition;
use crate::lab::tree::{Entry, Mode, Tree};

/// Where a program comes from.
#[derive(Clone, Copy)]
pub enum Source {
    /// This folder of Debian's unpacked packages.
    Debian(&'static str),
    /// The root of a bare host.
    Host,
    /// This conda-forge package and version.
    Conda(&'static str, &'static str),
    /// The folder that this variable of the environment names, for a program that no registry has.
    Given(&'static str),
    /// The user's Origin release.
    Origin,
}

#[derive(Clone, Copy)]
pub enum Item {
    /// Files or folders, by their names in the source, and the folder that they go to.
    Take(Source, &'static [&'static str], &'static str),
    /// One file or folder, by its name in the source, and its new path.
    Place(Source, &'static str, &'static str),
    /// Like `Take`, from Debian and to the same folder as there.
    Debian(&'static str, &'static [&'static str]),
    /// A path and its text, both filled in by [`Edition::fill`].
    Text(&'static str, &'static str),
    /// The same for an executable.
    Script(&'static str, &'static str),
    /// A folder, the names of links in it, and their common target.
    Links(&'static str, &'static [&'static str], &'static str),
    /// A link to `busybox` in this folder for each of its applets.
    Applets(&'static str),
    Folder(&'static str, Mode),
    /// Another mode for a file of an earlier item.
    Chmod(&'static str, Mode),
}

/// The folders that items are taken from.
#[derive(Clone)]
pub struct Sources {
    pub cache: Cache,
    /// The root of a bare host.
    pub host: PathBuf,
    /// The root of Debian's unpacked packages.
    pub programs: PathBuf,
    pub origin: Option<PathBuf>,
    pub edition: Edition,
}

impl Sources {
    /// Whether the Origin release, the given folders and Debian hold every file that `items` take from them.
    pub fn has(&self, items: &[Item]) -> bool {
        let holds = |name| self.origin.as_ref().is_some_and(|folder| folder.join(name).exists());
        items.iter().all(|item| match item {
            Item::Take(Source::Origin, names, _) => names.iter().all(holds),
            Item::Take(Source::Given(variable), ..) => given(variable).is_some(),
            Item::Place(Source::Origin, name, _) => holds(name),
            Item::Debian(folder, names) => {
                names.iter().all(|name| self.debian(folder).join(name).exists())
            }
            _ => true,
        })
    }

    pub fn tree(&self, items: &[Item]) -> Result<Tree> {
        let mut tree = Tree::default();
        for &item in items {
            self.add(&mut tree, item)?;
        }
        Ok(tree)
    }

    fn add(&self, tree: &mut Tree, item: Item) -> Result<()> {
        let fill = |text| self.edition.fill(text);
        match item {
            Item::Take(source, names, to) => {
                let from = self.folder(source)?;
                for name in names {
                    tree.copy(Path::new(to).join(name), &from.join(name))?;
                }
            }
            Item::Place(source, name, path) => tree.copy(path, &self.folder(source)?.join(name))?,
            Item::Debian(folder, names) => {
                self.add(tree, Item::Take(Source::Debian(folder), names, folder))?;
            }
            Item::Text(path, text) => tree.text(fill(path), fill(text), Mode::Plain),
            Item::Script(path, text) => tree.text(fill(path), fill(text), Mode::Executable),
            Item::Links(folder, names, target) => {
                for name in names {
                    tree.insert(
                        Path::new(folder).join(name),
                        Entry::Link { target: target.into() },
                    );
                }
            }
            Item::Applets(folder) => {
                let applets = cmd!(self.programs.join("usr/bin/busybox"), "--list").read()?;
                for name in applets.lines().filter(|&name| name != "busybox") {
                    let link = Entry::Link { target: "busybox".into() };
                    tree.insert(Path::new(folder).join(name), link);
                }
            }
            Item::Folder(path, mode) => tree.insert(path, Entry::Folder { mode }),
            Item::Chmod(path, mode) => tree.set_mode(path, mode)?,
        }
        Ok(())
    }

    fn folder(&self, source: Source) -> Result<PathBuf> {
        match source {
            Source::Debian(folder) => Ok(self.debian(folder)),
            Source::Host => Ok(self.host.clone()),
            Source::Conda(package, version) => conda(&self.cache, package, version),
            Source::Given(variable) => {
                given(variable).with_context(|| format!("{variable} is not set"))
            }
            Source::Origin => self.origin.clone().context("no Origin release was given"),
        }
    }

    fn debian(&self, folder: &str) -> PathBuf {
        self.programs.join(folder.trim_start_matches('/'))
    }
}

fn given(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|it| !it.is_empty()).map(PathBuf::from)
}

/// The folder of a conda-forge package's programs.
pub fn conda(cache: &Cache, package: &str, version: &str) -> Result<PathBuf> {
    let entry = cache.entry(&format!("conda-{package}"), version, |folder| {
        cmd!("micromamba", "create", "--yes", "--no-deps", "--prefix", folder.join("env"))
            .args(["--override-channels", "--channel=conda-forge"])
            .arg(format!("{package}=={version}"))
            .run()
    })?;
    Ok(entry.join("env/bin"))
}
