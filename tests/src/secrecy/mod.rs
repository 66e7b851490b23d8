//! Secrets under innocent names, and the search for them in all that the binary shows or writes.

mod live;
mod planted;
mod vault;

use std::path::Path;

use base64::{Engine as _, prelude::BASE64_STANDARD_NO_PAD};
pub use live::{keys_go_to_private_files, nothing_planted_is_shown};
pub use planted::{MARK, Planted};
pub use vault::{PASSWORD_FILE, encrypt};

use crate::{assert_no_secret, files_under};

/// Fails on any part of a planted secret, as text or within base64.
#[track_caller]
pub fn assert_none_in(place: &str, text: &str) {
    let encoded = ["", "a", "ab"].map(|before| {
        let whole = BASE64_STANDARD_NO_PAD.encode(format!("{before}{MARK}"));
        whole[(before.len() * 4).div_ceil(3)..whole.len() - 1].to_owned()
    });
    for mark in encoded.iter().map(String::as_str).chain([MARK]) {
        let line = text.lines().find(|line| line.contains(mark));
        assert_eq!(line, None, "{place} holds a planted secret");
    }
    assert_no_secret(place, text);
}

/// The same for the names and contents of a folder's files. Returns all the contents.
#[track_caller]
pub fn assert_none_under(folder: &Path) -> String {
    let files = files_under(folder);
    assert!(!files.is_empty(), "{} is empty", folder.display());
    for (path, text) in &files {
        let name = path.to_string_lossy();
        assert_none_in(&name, &format!("{name}\n{text}"));
    }
    files.into_values().collect()
}
