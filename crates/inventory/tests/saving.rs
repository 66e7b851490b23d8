//! Every case, as editors, Windows and web pages leave it.
#![cfg(test)]

mod support;

use inventory::{Error, Inventory, Value};
use support::{cases, utf16};

fn outcome(result: &Result<Inventory, Vec<Error>>) -> Result<Value, Vec<String>> {
    let lines = |errors: &Vec<Error>| errors.iter().map(ToString::to_string).collect();
    result.as_ref().map(Inventory::to_json).map_err(lines)
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let ways: [fn(&str) -> Vec<u8>; 7] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        // In a block of YAML text, blanks and the last line end are part of the value.
        |text| if text.contains(": |") { text.into() } else { text.replace('\n', " \t\n").into() },
        |text| if text.contains(": |") { text.into() } else { text.trim_end().into() },
    ];
    for (case, hosts) in cases::all() {
        let (site, files) = cases::copy(&case);
        let reading = || outcome(&site.load(&[cases::name(&hosts)]));
        let clean = reading();
        for (index, save) in ways.iter().enumerate() {
            for (name, text) in &files {
                site.write(name, save(&text.replace("\r\n", "\n")));
            }
            assert_eq!(reading(), clean, "{case:?}, way {index}");
        }
    }
}

/// The lines of `text` in turn, with each blank or quote swapped for `swap`'s.
fn spoilt_lines(text: &str, swap: fn(&str) -> String) -> impl Iterator<Item = String> {
    let lines = Vec::from_iter(text.split_inclusive('\n'));
    let spoil = move |index: usize| {
        lines[..index].concat() + &swap(lines[index]) + &lines[index + 1..].concat()
    };
    (0..text.lines().count()).map(spoil).filter(move |spoilt| spoilt != text)
}

#[test]
fn a_lookalike_changes_nothing_or_is_named() {
    type Swap = fn(&str) -> String;
    let swaps: [(Swap, &str); 4] = [
        (|line| line.replacen(' ', "\u{a0}", 1), "no-break space"),
        (|line| line.replace(' ', "\u{a0}"), "no-break space"),
        (|line| line.replace('\'', "’").replace('"', "”"), "curly quote"),
        (|line| line.strip_prefix("  ").map_or(line.into(), |rest| format!("\t{rest}")), "tabs"),
    ];
    let mut unexplained = Vec::new();
    for (case, hosts) in cases::all() {
        let (site, files) = cases::copy(&case);
        let load = || site.load(&[cases::name(&hosts)]);
        let Ok(clean) = outcome(&load()) else { continue };
        for (name, text) in &files {
            for (swap, cause) in swaps {
                for spoilt in spoilt_lines(text, swap) {
                    site.write(name, &spoilt);
                    let result = load();
                    let faults = result.as_ref().map_or_else(Vec::as_slice, Inventory::warnings);
                    let is_named = faults.iter().any(|fault| {
                        fault.help.iter().chain([&fault.message]).any(|it| it.contains(cause))
                    });
                    // Inside quotes a no-break space is text like any other.
                    let reading = outcome(&result).map(|it| it.to_string().replace('\u{a0}', " "));
                    if !is_named && reading != Ok(clean.to_string().replace('\u{a0}', " ")) {
                        let line = spoilt.lines().zip(text.lines()).find(|(a, b)| a != b);
                        unexplained.push(format!("{name}: {line:?}: {:?}", reading.err()));
                    }
                }
            }
            site.write(name, text);
        }
    }
    assert!(unexplained.is_empty(), "{}", unexplained.join("\n"));
}
