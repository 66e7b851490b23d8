//! Each folder of `cases/` holds an inventory and Ansible's reading of it: `expected.json`, or
//! `rejected` with the line at fault.
#![cfg(test)]

use std::fs;
use std::path::{Path, PathBuf};

use inventory::{Inventory, Value};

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

#[test]
fn reads_each_case_as_ansible_does() {
    for (case, hosts) in cases() {
        let loaded = Inventory::load(&[hosts], &[]);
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
    let reading = |text: &str| {
        let lines =
            |errors: Vec<inventory::Error>| Vec::from_iter(errors.iter().map(ToString::to_string));
        Inventory::parse("hosts", text).map(|inventory| inventory.to_json()).map_err(lines)
    };
    for (case, hosts) in cases() {
        let clean = String::from_utf8_lossy(&fs::read(hosts).unwrap()).into_owned();
        for saved in [
            format!("\u{feff}{clean}"),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replace('\n', " \t\n"),
            clean.trim_end().to_owned(),
        ] {
            assert_eq!(reading(&saved), reading(&clean), "{case:?}");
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
        const PIECES: &[&str] = &[
            "[",
            "]",
            "{",
            "}",
            "(",
            ")",
            ":",
            ",",
            "=",
            "'",
            "\"",
            "'''",
            "\\",
            "\\x",
            "\\u",
            "#",
            ";",
            " ",
            "\n",
            "\r",
            "-",
            "0",
            "9",
            "e",
            ".",
            "_",
            "é",
            "\u{a0}",
            "\u{feff}",
            "“",
            "~",
            "!",
            "&",
            "*",
            "[1:3]",
            "[z:a]",
            "18446744073709551615",
            "\n[all:children]\n",
            "\nall\n",
            "\nnodes\n",
        ];
        let mut chars: Vec<char> = text.chars().collect();
        for _ in 0..=self.below(4) {
            let start = self.below(chars.len() + 1);
            let end = chars.len().min(start + self.below(3));
            chars.splice(start..end, PIECES[self.below(PIECES.len())].chars());
        }
        chars.into_iter().collect()
    }
}

#[test]
fn damaged_input_never_panics_and_locations_stay_in_their_source() {
    let mut random = Random(0x9e37_79b9_7f4a_7c15);
    for (_, hosts) in cases() {
        let clean = String::from_utf8_lossy(&fs::read(hosts).unwrap()).into_owned();
        for _ in 0..150 {
            let text = random.mutate(&clean);
            let extra = random.mutate(["a=1 b='c d'", r#"{"a": [1], "b": "c"}"#][text.len() % 2]);
            for result in [Inventory::parse("hosts", &text), Inventory::load(&[], &[extra])] {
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
