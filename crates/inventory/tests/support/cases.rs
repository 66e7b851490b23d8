//! The inventories in `cases/`.

use std::fs;
use std::path::{Path, PathBuf};

use inventory::Vault;
use walkdir::WalkDir;

use super::Site;

/// Each case's folder, and the inventory in it.
pub fn all() -> Vec<(PathBuf, PathBuf)> {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let mut cases: Vec<_> = (folders.map(|entry| entry.unwrap().path()))
        .filter(|case| case.is_dir())
        .map(|case| {
            let hosts = ["hosts", "hosts.yml"].map(|name| case.join(name));
            (case, hosts.into_iter().find(|path| path.exists()).unwrap())
        })
        .collect();
    assert!(!cases.is_empty());
    cases.sort();
    cases
}

pub fn vault(case: &Path) -> Vault {
    let (mut vault, file) = (Vault::default(), case.join("vault-pass"));
    if file.exists() {
        vault.add_file(&file).unwrap();
    }
    vault
}

/// A copy of a case to spoil, with the name and text of each file of its inventory.
pub fn copy(case: &Path) -> (Site, Vec<(String, String)>) {
    let mut site = Site::new(&[]);
    site.vault = vault(case);
    let mut files = Vec::new();
    for entry in WalkDir::new(case).sort_by_file_name().into_iter().map(Result::unwrap) {
        let name = entry.path().strip_prefix(case).unwrap().to_str().unwrap();
        if entry.file_type().is_file() && (name.starts_with("host") || name.starts_with("group")) {
            let text = String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into_owned();
            site.write(name, &text);
            files.push((name.to_owned(), text));
        }
    }
    (site, files)
}

pub fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}
