//! What templates read from the bastion.

use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use inventory::Inventory;
use jinja::MAX_VALUE_BYTES;
use tempfile::TempDir;

use crate::{NoFacts, Site, readings};

fn on_disk() -> (TempDir, Site) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("hosts");
    fs::write(&path, "one\n").unwrap();
    (folder, load(path))
}

fn load(source: PathBuf) -> Site {
    let inventory = Inventory::load(&[source], &[], &inventory::Vault::default()).unwrap();
    Site::new(inventory, Arc::new(NoFacts))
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

#[test]
fn lookups_are_ansibles() {
    let (folder, _) = on_disk();
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/jinja/looked-up");
    for entry in fs::read_dir(files).unwrap().map(Result::unwrap) {
        std::os::unix::fs::symlink(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    readings::assert_readings(include_str!("lookups.txt"), |text| {
        fs::write(folder.path().join("hosts"), text).unwrap();
        load(folder.path().join("hosts"))
    });
}

#[test]
fn a_new_password_is_written_only_when_asked_and_then_kept() {
    const LOOKUP: &str = "{{ lookup('password', 'keys/admin') }}";
    let (folder, site) = on_disk();
    let (password, file) = (site.render(LOOKUP).unwrap(), folder.path().join("keys/admin"));
    assert!(password.is_secret && !folder.path().join("keys").exists());

    let rival = load(folder.path().join("hosts"));
    assert_ne!(rival.value(LOOKUP), password.value);
    site.inventory.lookups.write_new_passwords().unwrap();
    let refused = rival.inventory.lookups.write_new_passwords().unwrap_err();
    assert!(refused.message.contains("cannot write the password file"), "{refused}");

    assert_eq!(fs::read_to_string(&file).unwrap(), format!("{}\n", password.text));
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700));
    assert_eq!(load(folder.path().join("hosts")).value(LOOKUP), password.value);

    fs::write(&file, "\n").unwrap();
    assert!(site.refusal(LOOKUP).contains("holds no password"));
}

#[test]
fn no_password_is_made_where_it_would_be_read_as_an_inventory() {
    let (folder, _) = on_disk();
    let site = load(folder.path().to_owned());
    assert!(site.refusal("{{ lookup('password', 'keys/a') }}").contains("read as an inventory"));
    assert_eq!(site.value("{{ lookup('password', 'keys/.a') | length }}"), "20");
}

#[test]
fn a_command_runs_once() {
    let (folder, site) = on_disk();
    let runs = folder.path().join("runs");
    let lookup = format!("{{{{ lookup('pipe', 'echo >> {0}; wc -l < {0}') }}}}", runs.display());
    let again = Site::new(Inventory::clone(&site.inventory), Arc::new(NoFacts));
    assert_eq!([site.value(&lookup), again.value(&lookup)], ["1", "1"]);
}

#[test]
fn a_template_file_may_have_windows_line_ends_and_may_not_use_itself() {
    let (folder, site) = on_disk();
    fs::write(folder.path().join("a"), "\u{feff}{% if true %}\r\na\r\n{% endif %}\r\nb\r\n")
        .unwrap();
    assert_eq!(site.value("{{ lookup('template', 'a') }}"), "a\nb\n");
    fs::write(folder.path().join("b"), "{{ lookup('template', 'b') }}").unwrap();
    assert!(site.refusal("{{ lookup('template', 'b') }}").contains("more than 8 deep"));
}

#[test]
fn what_is_looked_up_is_part_of_the_digest() {
    let (folder, _) = on_disk();
    let digest = |lookup: &str, content: &str| {
        fs::write(folder.path().join("a"), content).unwrap();
        let site = load(folder.path().join("hosts"));
        site.value(&format!("{{{{ {lookup} }}}}"));
        site.inventory.digest()
    };
    for lookup in [
        "lookup('file', 'a')",
        "lookup('template', 'a')",
        "lookup('password', 'a')",
        "lookup('pipe', 'cat ' ~ inventory_dir ~ '/a')",
    ] {
        assert_eq!(digest(lookup, "1"), digest(lookup, "1"), "{lookup}");
        assert_ne!(digest(lookup, "1"), digest(lookup, "2"), "{lookup}");
    }
}

#[test]
fn a_template_file_has_its_header_and_its_own_variables() {
    let (folder, _) = on_disk();
    fs::write(folder.path().join("hosts"), "one zone=live url='api.{{ zone }}'").unwrap();
    let site = load(folder.path().join("hosts"));
    let file = |text| fs::write(folder.path().join("a"), text).unwrap();
    file("#jinja2: lstrip_blocks: True\n  {% if true %}\n{{ url }}{% endif %}");
    assert_eq!(site.value("{{ lookup('template', 'a') }}"), "api.live");
    let refusal = site.refusal("{{ lookup('template', 'a', template_vars={'zone': zone ~ 2}) }}");
    assert!(refusal.contains("needs zone from template_vars"), "{refusal}");
    file("#jinja2: variable_start_string: '[%'\n");
    assert!(site.refusal("{{ lookup('template', 'a') }}").contains("has a #jinja2 line"));
}
