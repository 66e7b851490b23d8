//! Each folder of `cases/` holds an inventory and Ansible's reading of it: `expected.json`, or
//! `rejected` with the line at fault.
#![cfg(test)]

mod support;

use std::fs;
use std::path::{Path, PathBuf};

use inventory::{Error, Inventory, Value, Vault};
use support::Site;
use walkdir::WalkDir;

fn cases() -> Vec<(PathBuf, PathBuf)> {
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

fn vault(case: &Path) -> Vault {
    let (mut vault, file) = (Vault::default(), case.join("vault-pass"));
    if file.exists() {
        vault.add_file(&file).unwrap();
    }
    vault
}

/// A copy of a case to spoil, with the name and text of each file of its inventory.
fn copy(case: &Path) -> (Site, Vec<(String, String)>) {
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

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

#[test]
fn reads_each_case_as_ansible_does() {
    for (case, hosts) in cases() {
        let loaded = Inventory::load(&[hosts], &[], &vault(&case));
        if let Ok(line) = fs::read_to_string(case.join("rejected")) {
            let errors = loaded.expect_err(&format!("{case:?} is to be rejected"));
            let lines: Vec<_> =
                errors.iter().map(|error| error.location.as_ref().unwrap().line).collect();
            assert_eq!(lines, [line.trim().parse::<usize>().unwrap()], "{case:?}");
        } else {
            let expected: Value =
                serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
            let inventory = loaded.unwrap_or_else(|errors| panic!("{case:?}: {errors:?}"));
            assert_eq!(inventory.to_json(), expected, "{case:?}");
        }
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let ways: [fn(&str) -> String; 5] = [
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        // In a block of YAML text, blanks and the last line end are part of the value.
        |text| if text.contains(": |") { text.into() } else { text.replace('\n', " \t\n") },
        |text| if text.contains(": |") { text.into() } else { text.trim_end().into() },
    ];
    let lines = |errors: Vec<Error>| Vec::from_iter(errors.iter().map(ToString::to_string));
    for (case, hosts) in cases() {
        let (site, files) = copy(&case);
        let reading = || site.load(&[name(&hosts)]).map(|it| it.to_json()).map_err(lines);
        let clean = reading();
        for (index, save) in ways.iter().enumerate() {
            for (name, text) in &files {
                site.write(name, save(&text.replace("\r\n", "\n")));
            }
            assert_eq!(reading(), clean, "{case:?}, way {index}");
        }
    }
}

/// Xorshift, so that a failure repeats.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % bound as u64) as usize
    }

    fn mutate(&mut self, text: &str) -> String {
        const PIECES: &str = "[¦]¦{¦}¦(¦)¦:¦,¦=¦'¦\"¦'''¦\\¦\\x¦\\u¦#¦;¦ ¦\n¦\r¦\t¦-¦0¦9¦e¦.¦_¦é¦\u{a0}¦\
            \u{feff}¦“¦~¦!¦&¦*¦[1:3]¦[z:a]¦18446744073709551615¦\n[all:children]\n¦\nall\n¦\nnodes\n¦\
            : ¦- ¦? ¦|¦>¦%¦ &base ¦ *base¦<<: ¦ !vault ¦ !unsafe ¦ !!int ¦\n---\n¦\n  children:\n¦0a";
        let pieces = Vec::from_iter(PIECES.split('¦'));
        let mut chars: Vec<char> = text.chars().collect();
        for _ in 0..=self.below(4) {
            let start = self.below(chars.len() + 1);
            let end = chars.len().min(start + self.below(3));
            chars.splice(start..end, pieces[self.below(pieces.len())].chars());
        }
        chars.into_iter().collect()
    }
}

#[test]
fn damaged_input_never_panics_and_locations_stay_in_their_source() {
    let mut random = Random(0x9e37_79b9_7f4a_7c15);
    for (case, hosts) in cases() {
        let (site, files) = copy(&case);
        for _ in 0..60 {
            let (file, clean) = &files[random.below(files.len())];
            let text = random.mutate(clean);
            let extras = ["a=1 b='c d'", r#"{"a": [1], "b": "c"}"#, "{a: &x [1:2], b: *x}"];
            let extra = random.mutate(extras[text.len() % extras.len()]);
            site.write(file, &text);
            let results = [site.load(&[name(&hosts)]), site.load_with(&[], &[extra])];
            site.write(file, clean);
            for result in results {
                let locations: Vec<_> = match result {
                    Ok(inventory) => {
                        assert!(inventory.to_json().is_object());
                        let selected = inventory.select(&random.mutate("nodes[0:1]:!n2*"));
                        assert!(!selected.is_ok_and(|hosts| hosts.is_empty()));
                        inventory.assignments().map(|var| var.location.clone()).collect()
                    }
                    Err(errors) => errors.into_iter().filter_map(|error| error.location).collect(),
                };
                for location in locations {
                    assert!(location.source.text.get(location.span).is_some(), "{text:?}");
                }
            }
        }
    }
}
