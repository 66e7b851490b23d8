//! `install_manifests`: files and folders on the bastion.

use std::path::{Path, PathBuf};

use inventory::Value;
use walkdir::{DirEntry, WalkDir};

use super::{
    ADDITIONS_CHECK, Manifest,
    documents::{self, MAX_OBJECTS},
    manifest,
};
use crate::{
    Finding,
    config::{
        bastion,
        fields::{Field, Reading},
    },
    variables::*,
};

const MAX_ENTRIES: usize = 10_000;
const MAX_TOTAL_MIB: u64 = 64;

pub(super) fn read(vars: Vars) -> Vec<Manifest> {
    let mut all = Vec::new();
    let files = vars.get(&MANIFESTS).map_or(Ok(Vec::new()), |names| files(vars, &names));
    for path in files.map_err(|why| vars.reject(&MANIFESTS, why)).unwrap_or_default() {
        match documents::load(vars, &path) {
            Ok(documents) => all.extend(documents.into_iter().flat_map(|it| of_document(vars, it))),
            Err(why) => vars.reject(&MANIFESTS, format!("names {}, which {why}", path.display())),
        }
        if all.len() > MAX_OBJECTS {
            vars.reject(&MANIFESTS, format!("holds over {MAX_OBJECTS} objects"));
            return Vec::new();
        }
    }
    all
}

fn of_document(vars: Vars, (location, document): (inventory::Location, Value)) -> Vec<Manifest> {
    let objects = manifest::objects(document, "default", vars.product).unwrap_or_else(|why| {
        let message = format!("{} has a document that {why}", location.source.name);
        vars.findings.push(Finding::error(ADDITIONS_CHECK, message).at(&location));
        Vec::new()
    });
    let manifest = |object| Manifest {
        object,
        origin: location.to_string(),
        location: location.clone(),
        hook: None,
        other_rendering: None,
    };
    objects
        .into_iter()
        .map(manifest)
        .inspect(|it| secret::register_environments(&it.object))
        .collect()
}

fn files(vars: Vars, names: &Value) -> Reading<Vec<PathBuf>> {
    let names = match names {
        Value::String(text) if !text.starts_with(['[', '{']) => {
            text.split(',').map(|it| it.trim().to_owned()).collect()
        }
        list => Vec::<String>::read(list).map_err(
            |_| "must be a list of paths such as ['addons'], with every quote and bracket closed",
        )?,
    };
    let mut all = Vec::new();
    for name in names.iter().filter(|it| !it.is_empty()) {
        if name.contains("://") {
            return Err(
                "names a URL; download it, so that what is applied is what was reviewed".into()
            );
        }
        let path = bastion::locate(vars, name);
        let found = if path.is_dir() { in_folder(&path) } else { Ok(vec![path]) };
        all.extend(found.map_err(|why| format!("names {name}, which {why}"))?);
    }
    let bytes: u64 = all.iter().filter_map(|it| it.metadata().ok()).map(|it| it.len()).sum();
    if bytes > MAX_TOTAL_MIB << 20 {
        return Err(format!("names over {MAX_TOTAL_MIB} MiB of files"));
    }
    Ok(all)
}

/// An empty folder is refused: it may be a checkout that failed, and a prune would delete everything.
fn in_folder(folder: &Path) -> Reading<Vec<PathBuf>> {
    let is_shown =
        |it: &DirEntry| it.depth() == 0 || !it.file_name().as_encoded_bytes().starts_with(b".");
    let is_manifest = |path: &Path| {
        let ending = path.extension().unwrap_or_default();
        ["yaml", "yml", "json"].iter().any(|it| ending.eq_ignore_ascii_case(it)) && !path.is_dir()
    };
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let mut found = Vec::new();
    for (entry, count) in entries.filter_entry(is_shown).zip(1..) {
        let path = entry.map_err(|error| format!("cannot be read: {error}"))?.into_path();
        if count > MAX_ENTRIES {
            return Err(format!("holds over {MAX_ENTRIES} files"));
        }
        if path.ends_with("Chart.yaml") {
            return Err(format!("holds the chart {}; list that in {HELM_CHARTS}", path.display()));
        }
        found.extend(is_manifest(&path).then_some(path));
    }
    if found.is_empty() { Err("holds no .yaml, .yml or .json file".into()) } else { Ok(found) }
}
