//! What templates read from the bastion.

use std::sync::Arc;
use std::{env, fs};

use inventory::Inventory;
use jinja::MAX_VALUE_BYTES;
use tempfile::TempDir;

use crate::{NoFacts, Site};

fn on_disk() -> (TempDir, Site) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("hosts");
    fs::write(&path, "one\n").unwrap();
    (
        folder,
        Site::new(
            Inventory::load(&[path], &[], &inventory::Vault::default()).unwrap(),
            Arc::new(NoFacts),
        ),
    )
}

#[test]
fn the_environment_is_read() {
    let site = Site::example();
    assert_eq!(site.value("{{ lookup('env', 'PATH') }}"), env::var("PATH").unwrap());
    let home = env::home_dir().unwrap();
    assert_eq!(site.value("{{ '~/a' | expanduser }}"), format!("{}/a", home.display()));
}

#[test]
fn a_file_is_found_beside_the_inventory_and_not_rendered() {
    let (folder, site) = on_disk();
    fs::write(folder.path().join("token"), "a{{ b }}\n").unwrap();
    assert_eq!(site.value("{{ inventory_file }}"), folder.path().join("hosts").to_str().unwrap());
    assert_eq!(site.value("{{ lookup('file', 'token') }}"), "a{{ b }}");
    assert_eq!(site.value("{{ lookup('file', inventory_dir ~ '/token') }}"), "a{{ b }}");
    assert_eq!(site.value("{{ lookup('file', 'token', rstrip=False) }}"), "a{{ b }}\n");
    assert_eq!(site.value("{{ lookup('file', 'absent', errors='ignore') or 'x' }}"), "x");
}

#[test]
fn a_file_that_cannot_be_used_is_named_with_the_reason() {
    let (folder, site) = on_disk();
    fs::create_dir(folder.path().join("folder")).unwrap();
    fs::write(folder.path().join("binary"), [0xff]).unwrap();
    let large = fs::File::create(folder.path().join("large")).unwrap();
    large.set_len(MAX_VALUE_BYTES as u64 + 1).unwrap();
    for (name, reason) in [
        ("absent", "cannot be read on this machine: No such file"),
        ("folder", "is not a regular file"),
        ("binary", "is not UTF-8"),
        ("large", "is larger than 16 MiB"),
    ] {
        let message = site.refusal(&format!("{{{{ lookup('file', '{name}') }}}}"));
        let expected = format!("the file {name} {reason}");
        assert!(message.starts_with(&expected), "{message}");
    }
}
