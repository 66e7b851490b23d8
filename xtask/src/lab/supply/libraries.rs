//! Finds the shared libraries that a tree's programs load.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::command::{Run, cmd};
use crate::lab::tree::Tree;

pub const FOLDER: &str = "usr/lib/x86_64-linux-gnu";

/// Adds, from the root `supplier`, each library that `tree` needs and `present` does not know.
pub fn add(tree: &mut Tree, supplier: &Path, present: impl Fn(&Path) -> bool) -> Result<()> {
    let mut seen = BTreeSet::new();
    let mut pending: Vec<PathBuf> = tree.sources().map(Path::to_owned).collect();
    while !pending.is_empty() {
        for name in needed(std::mem::take(&mut pending))? {
            let path = Path::new(FOLDER).join(&name);
            if seen.insert(name) && !present(&path) {
                let source = supplier.join(&path);
                tree.copy(path, &source)?;
                pending.push(source);
            }
        }
    }
    Ok(())
}

/// Unlike `ldd`, `readelf` neither runs a program nor consults this machine's libraries.
fn needed(mut files: Vec<PathBuf>) -> Result<Vec<String>> {
    files.retain(|file| is_elf(file));
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let report = cmd!("readelf", "--dynamic", "--segments", "--wide").args(files).read()?;
    Ok(report.lines().filter_map(library).map(str::to_owned).collect())
}

/// The loader counts too: a Go program may ask for it and for no library.
fn library(line: &str) -> Option<&str> {
    let named = line.contains("(NEEDED)") || line.contains("program interpreter:");
    line.strip_suffix(']').filter(|_| named)?.rsplit(['[', '/']).next()
}

fn is_elf(file: &Path) -> bool {
    let mut magic = [0; 4];
    File::open(file).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\x7fELF"
}
