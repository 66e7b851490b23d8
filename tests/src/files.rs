//! Looking through what the binary wrote.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

/// The text of every file, by its path below `folder`.
pub fn files_under(folder: &Path) -> BTreeMap<PathBuf, String> {
    let paths = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        (path.strip_prefix(folder).unwrap().to_owned(), text)
    };
    let files = BTreeMap::from_iter(paths.filter(|path| path.is_file()).map(read));
    // Otherwise "no file holds a secret" would be true of the wrong folder.
    assert!(!files.is_empty(), "{} holds no file", folder.display());
    files
}

/// Fails on a private key in PEM, one in a kubeconfig's base64, or a service account's token.
#[track_caller]
pub fn assert_no_secret(place: &str, text: &str) {
    const MARKS: [&str; 5] = [
        "PRIVATE KEY-----",
        "LS0tLS1CRUdJTiBQUklWQVRF", // -----BEGIN PRIVATE
        "LS0tLS1CRUdJTiBSU0Eg",     // -----BEGIN RSA
        "LS0tLS1CRUdJTiBFQyBQ",     // -----BEGIN EC P
        "eyJhbGciOi",               // {"alg":
    ];
    for mark in MARKS {
        assert!(!text.contains(mark), "{place} holds a secret, which has {mark}");
    }
}
