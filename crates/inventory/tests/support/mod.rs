//! A temporary folder of inventory files, and what the tests assert of its reading.
#![allow(dead_code, reason = "each test file uses a part")]

pub mod cases;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use inventory::{Error, Inventory, Value, Var, Vault};
use tempfile::TempDir;

pub struct Site {
    folder: TempDir,
    pub vault: Vault,
}

impl Site {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let site = Self { folder: tempfile::tempdir().unwrap(), vault: Vault::default() };
        for (name, text) in files {
            site.write(name, text);
        }
        site
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Truncating a file makes ext4 wait for the disk.
        let _ = fs::remove_file(&path);
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Another process writes it: a thread that forked while we held it open would make it busy.
    pub fn executable(&self, name: &str, text: &str) -> PathBuf {
        let (draft, path) = (self.write(".draft", text), self.path(name));
        assert!(std::process::Command::new("cp").args([&draft, &path]).status().unwrap().success());
        fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// The `@FILE` that names one of its files.
    pub fn at(&self, name: &str) -> String {
        format!("@{}", self.path(name).display())
    }

    pub fn load(&self, sources: &[&str]) -> Result<Inventory, Vec<Error>> {
        self.load_with(sources, &[])
    }

    pub fn load_with(&self, sources: &[&str], extra: &[String]) -> Result<Inventory, Vec<Error>> {
        let paths = Vec::from_iter(sources.iter().map(|name| self.path(name)));
        Inventory::load(&paths, extra, &self.vault)
    }
}

/// With a byte order mark, as Windows writes it.
pub fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(order).collect()
}

/// As the first host sees it.
pub fn var<'a>(inventory: &'a Inventory, name: &str) -> &'a Var {
    inventory.var(&inventory.hosts()[0], name).unwrap()
}

pub fn hostvars(inventory: &Inventory) -> Value {
    inventory.to_json()["hostvars"].take()
}

pub fn host_names(inventory: &Inventory) -> String {
    Vec::from_iter(inventory.hosts().iter().map(|host| host.name.as_str())).join(" ")
}

/// There is one error, and its message or its help names the cause.
#[track_caller]
pub fn assert_says(errors: &[Error], cause: &str) {
    let says =
        |error: &Error| error.help.iter().chain([&error.message]).any(|it| it.contains(cause));
    assert!(matches!(errors, [error] if says(error)), "{cause}: {errors:?}");
}
