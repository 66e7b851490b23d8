//! From paths and arguments to an inventory: finds each source's files and picks their readers.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::builder::Builder;
use crate::format::Format;
use crate::hierarchy::GroupId;
use crate::mention::Mention;
use crate::{Error, HashBehaviour, Inventory, Location, Source, Vault};
use crate::{dynamic, extra_vars, file, folder, ini, program, vars_folders, yaml};

/// What Ansible's settings change in how an inventory is read.
#[derive(Clone, Debug, Default)]
pub struct Conventions {
    pub hash_behaviour: HashBehaviour,
    /// The endings of the names to skip in a directory, in place of the usual ones.
    pub ignored_endings: Option<Vec<String>>,
    /// More names to skip there.
    pub ignored_patterns: Vec<Regex>,
    /// As by `group_by`, the first group of each list gets the hosts of the others.
    pub implied_groups: &'static [&'static [&'static str]],
}

impl Conventions {
    fn ignores(&self, name: &str, is_folder: bool) -> bool {
        let ends_so = match &self.ignored_endings {
            Some(endings) => endings.iter().any(|ending| name.ends_with(ending)),
            None => {
                IGNORED_ENDINGS.iter().any(|ending| name.ends_with(ending))
                    || (is_folder && name.ends_with(".ini"))
            }
        };
        ends_so
            || name.starts_with('.')
            || IGNORED_NAMES.contains(&name)
            || self.ignored_patterns.iter().any(|pattern| pattern.is_match(name))
    }
}

impl Inventory {
    /// Reads the sources of `-i` in order, then the `group_vars` and `host_vars` beside them, then
    /// the arguments of `-e`, and reports all their faults.
    pub fn load(
        paths: &[PathBuf],
        extra_vars: &[String],
        vault: &Vault,
    ) -> Result<Inventory, Vec<Error>> {
        Self::load_with(paths, extra_vars, vault, &Conventions::default())
    }

    /// Like [`Self::load`], under an `ansible.cfg`.
    pub fn load_with(
        paths: &[PathBuf],
        extra_vars: &[String],
        vault: &Vault,
        conventions: &Conventions,
    ) -> Result<Inventory, Vec<Error>> {
        let mut builder = Builder::new(vault.clone());
        builder.hash_behaviour = conventions.hash_behaviour;
        let mut homes = Vec::new();
        let paths = Vec::from_iter(paths.iter().map(|path| file::expand_home(path)));
        for path in &paths {
            if path.is_dir() {
                read_directory(&mut builder, path, conventions);
                homes.push(path.as_path());
            } else if let Some(list) = host_list(path) {
                read_host_list(&mut builder, list);
            } else {
                builder.attempt(|builder| read_file(builder, path));
                homes.extend(path.parent());
            }
        }
        conventions.implied_groups.iter().for_each(|groups| builder.imply(groups));
        builder.settle();
        vars_folders::read(&mut builder, &homes);
        for argument in extra_vars {
            builder.attempt(|builder| extra_vars::read(builder, argument));
        }
        let directories = paths.iter().filter(|path| path.is_dir());
        let directories = directories.filter_map(|path| std::path::absolute(path).ok()).collect();
        Ok(Self { directories, conventions: conventions.clone(), ..builder.finish()? })
    }

    /// Whether a new file at this absolute path would be taken for part of the inventory.
    pub fn would_read(&self, file: &Path) -> bool {
        let mut within = self.directories.iter().filter_map(|it| file.strip_prefix(it).ok());
        let is_ignored = |name: &OsStr| self.conventions.ignores(&name.to_string_lossy(), true);
        within.any(|path| !path.iter().any(is_ignored))
    }

    /// Reads one inventory from memory. `name` stands for its path in locations.
    pub fn parse(name: &str, text: &str) -> Result<Inventory, Vec<Error>> {
        let mut builder = Builder::new(Vault::default());
        builder.attempt(|builder| {
            file::check_size(name, text.len())?;
            let file = file::decode(&builder.vault, name, text.as_bytes())?;
            read_text(builder, &file)
        });
        builder.settle();
        builder.finish()
    }
}

const IGNORED_NAMES: [&str; 3] = ["group_vars", "host_vars", "vars_plugins"];

/// Ansible ignores `.ini` too, which is surprising enough for a warning.
const IGNORED_ENDINGS: [&str; 12] =
    ["~", ".bak", ".cfg", ".md", ".orig", ".pyc", ".pyo", ".retry", ".rpm", ".rst", ".swp", ".txt"];

fn read_directory(builder: &mut Builder, directory: &Path, conventions: &Conventions) {
    let is_wanted = |name: &str, is_folder: bool| !conventions.ignores(name, is_folder);
    for path in folder::files(builder, directory, is_wanted) {
        let is_ini = path.extension().is_some_and(|extension| extension == "ini");
        if is_ini && conventions.ignored_endings.is_none() {
            let message =
                format!("{} is skipped, as .ini files in a directory are", path.display());
            builder.warn(Error::new(message).help("if it is an inventory, drop the extension"));
        } else {
            builder.attempt(|builder| read_file(builder, &path));
        }
    }
}

/// No host's name has a slash, so a mistyped path is not taken for a list.
fn host_list(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| text.contains(',') && !text.contains('/') && !path.exists())
}

fn read_host_list(builder: &mut Builder, list: &str) {
    builder.file = None;
    let argument = Location::whole(Source::new("-i", list));
    let mut start = 0;
    for item in list.split(',') {
        let location = argument.slice(start..start + item.len());
        start += item.len() + 1;
        let name = item.trim();
        if !name.is_empty() {
            let mention = Mention::parse(builder, name, &location);
            let added = mention.map(|mention| mention.add(builder, GroupId::UNGROUPED, &[]));
            builder.report(added);
        }
    }
}

fn read_file(builder: &mut Builder, path: &Path) -> Result<(), Error> {
    builder.file = std::path::absolute(path).ok().map(Into::into);
    if program::is_program(path) {
        return dynamic::read(builder, path);
    }
    let file = file::text(builder, path)?;
    read_text(builder, &file)
}

fn read_text(builder: &mut Builder, file: &Location) -> Result<(), Error> {
    match Format::of(file) {
        Format::Ini => {
            ini::read(builder, file);
            Ok(())
        }
        Format::Yaml => yaml::read_inventory(builder, file),
        Format::Fenced(fence) => Err(Error::new("this line is Markdown's fence around code")
            .help("delete it, and the ``` at the end")
            .at(&fence)),
        Format::Script => {
            let name = &file.source.name;
            Err(Error::new(format!("{name} is a script, but is not executable"))
                .help("run chmod +x on it, and see that #! are its first two bytes"))
        }
    }
}
