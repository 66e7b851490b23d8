//! Finding and reading the files that lookups name.

use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use inventory::Source;
use minijinja::Value;
use minijinja::value::{Kwargs, ValueKind};

use super::flag;
use crate::error::{Fault, Result};
use crate::filters::expand_user;
use crate::frame::Frame;
use crate::magic::Magic;
use crate::memo::Whose;
use crate::{MAX_VALUE_BYTES, python, value};

/// What looking for a file counts as.
const STEPS_PER_FILE: usize = 100;

/// The folders that Ansible also looks in, for most lookups and for `template`.
pub(super) const FILES: &str = "files";
pub(super) const TEMPLATES: &str = "templates";

/// Where the file is or, if it is nowhere, where it would be beside the inventory.
pub(super) fn locate(frame: &Arc<Frame>, name: &str, subfolder: &str) -> Result<PathBuf> {
    frame.spend(STEPS_PER_FILE)?;
    let name = expand_user(name);
    let folder = frame.variable(&Whose::Own, Magic::InventoryDir.as_ref())?;
    let folder = Path::new(folder.as_str().unwrap_or_default());
    let places = [folder, Path::new(""), &folder.join(subfolder), Path::new(subfolder)];
    let found = places.iter().map(|place| place.join(&name)).find(|path| path.exists());
    let path = found.unwrap_or_else(|| folder.join(&name));
    Ok(path::absolute(&path).unwrap_or(path))
}

/// `cause` completes a sentence about the file.
pub(super) fn fault(frame: &Frame, name: &str, cause: &str) -> Fault {
    let last = name.rsplit('/').next().unwrap_or(name);
    let shown = if frame.spells(name) { name } else { frame.show(last) };
    Fault::new(format!("the file {shown} {cause}"))
}

/// A vault is decrypted, and makes the variable a secret.
pub(super) fn read(frame: &Arc<Frame>, name: &str, subfolder: &str) -> Result<Source> {
    let path = locate(frame, name, subfolder)?;
    let source =
        frame.shared.inventory.read_named(&path, MAX_VALUE_BYTES >> 20).map_err(|cause| {
            fault(frame, name, &cause).help(
                "a relative path starts at the inventory's folder, or else the working folder",
            )
        })?;
    frame.spend(source.text.len() / 64)?;
    if source.is_vault {
        frame.mark_secret();
    }
    Ok(source)
}

pub(super) fn file(frame: &Arc<Frame>, name: &str, options: &Kwargs) -> Result<Value> {
    let text = read(frame, name, FILES)?.text;
    let text = if flag(options, "lstrip", false)? { text.trim_start() } else { &text };
    Ok(if flag(options, "rstrip", true)? { text.trim_end() } else { text }.into())
}

/// A term is a name, a list of terms, or a mapping with `files`, `paths` and `skip`.
pub(super) fn first_found(
    frame: &Arc<Frame>,
    terms: &[Value],
    options: &Kwargs,
) -> Result<Vec<Value>> {
    let mut skips = flag(options, "skip", false)?;
    let mut pending = Vec::from_iter(terms.iter().rev().cloned());
    if options.has("files") {
        pending.insert(0, options.clone().into());
    }
    while let Some(term) = pending.pop() {
        if value::is_list(&term) {
            pending.extend(value::items(&term)?.into_iter().rev());
            continue;
        }
        let (mut names, mut folders) = (vec![python::text(&term)?], Vec::new());
        if term.kind() == ValueKind::Map {
            skips |= term.get_attr("skip")?.is_true();
            names = listed(&term.get_attr("files")?, &[',', ';', ' '])?;
            folders = listed(&term.get_attr("paths")?, &[',', ';', ' ', ':'])?;
        }
        folders.extend(folders.is_empty().then(String::new));
        for (folder, name) in folders.iter().flat_map(|it| std::iter::repeat(it).zip(&names)) {
            let path = locate(frame, &Path::new(folder).join(name).to_string_lossy(), FILES)?;
            if path.exists() {
                return Ok(vec![path.to_string_lossy().into()]);
            }
        }
    }
    if skips { Ok(Vec::new()) } else { Err(Fault::new("its lookup first_found finds no file")) }
}

fn listed(value: &Value, separators: &[char]) -> Result<Vec<String>> {
    match value.as_str() {
        Some(text) => {
            Ok(text.split(separators).filter(|it| !it.is_empty()).map(Into::into).collect())
        }
        None if value.is_undefined() => Ok(Vec::new()),
        None => value::items(value)?.iter().map(python::text).collect(),
    }
}
