//! The files under a folder, in the order in which Ansible reads them.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::builder::Builder;
use crate::{Error, MAX_FOLDER_DEPTH, file};

/// The regular files at or under `root`, depth first and by name, following links. `is_wanted`
/// gets the name of each entry, and whether that is a folder.
pub(crate) fn files(
    builder: &mut Builder,
    root: &Path,
    is_wanted: impl Fn(&str, bool) -> bool,
) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    while !builder.has_given_up()
        && let Some(entry) = walk.next()
    {
        let is_folder = entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir());
        let (depth, path) = match &entry {
            Ok(entry) => (entry.depth(), entry.path()),
            Err(error) => (error.depth(), error.path().unwrap_or(root)),
        };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // Before any error: the lock file of Emacs is a hidden link to nowhere.
        let is_skipped = depth > 0 && !is_wanted(&name, is_folder);
        let counted = builder.budget.folder_entry(root);
        match counted.and_then(|()| (!is_skipped).then(|| check(root, entry)).transpose()) {
            Ok(None) if is_folder => walk.skip_current_dir(),
            Ok(Some(entry)) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(Some(entry)) if !is_folder => builder.warn(Error::new(format!(
                "{} is skipped, because it is not a regular file",
                entry.path().display()
            ))),
            Ok(_) => {}
            Err(error) => {
                builder.report(Err(error));
                if is_folder {
                    walk.skip_current_dir();
                }
            }
        }
    }
    files
}

fn check(root: &Path, entry: walkdir::Result<DirEntry>) -> Result<DirEntry, Error> {
    let entry = entry.map_err(|error| {
        let path = error.path().unwrap_or(root);
        match error.io_error() {
            Some(cause) => file::unreadable(path, cause),
            None => Error::new(format!("{} links to a folder that holds it", path.display()))
                .help("remove the link"),
        }
    })?;
    if entry.file_type().is_dir() && entry.depth() > MAX_FOLDER_DEPTH {
        let root = root.display();
        return Err(Error::new(format!(
            "folders nest more than {MAX_FOLDER_DEPTH} deep in {root}"
        )));
    }
    Ok(entry)
}
