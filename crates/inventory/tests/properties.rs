//! No input makes a parser panic or recurse without bound. The inputs are sound ones, damaged at
//! random from a fixed seed. `INVENTORY_ROUNDS=100` tries a hundred times as many.
#![cfg(test)]

mod support;

use std::panic::{self, AssertUnwindSafe};
use std::{env, fs};

use inventory::{Error, Inventory, Location, Vault};
use support::{Site, cases};

const PIECES: &str = "[¦]¦{¦}¦(¦)¦:¦,¦=¦'¦\"¦'''¦\\¦\\x¦\\u¦#¦;¦ ¦\n¦\r¦\t¦-¦0¦9¦e¦.¦_¦é¦😀¦\u{a0}¦\
    \u{85}¦\u{2028}¦\u{1b}¦\u{feff}¦“¦~¦!¦&¦*¦[1:3]¦[z:a]¦18446744073709551615¦\n[all:children]\n¦\
    \nall\n¦\nnodes\n¦: ¦- ¦? ¦|¦>¦%¦ &base ¦ *base¦<<: ¦ !vault ¦ !unsafe ¦ !!int ¦\n---\n¦\
    \n  children:\n¦0a¦{{¦}}¦{\"a\":¦null";

/// Far deeper than a test thread's stack would let a parser recurse.
const RUN: usize = 20_000;

/// Xorshift, so that a failure repeats.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % bound as u64) as usize
    }

    fn damage(&mut self, text: &str) -> String {
        let pieces = Vec::from_iter(PIECES.split('¦'));
        let mut text = text.to_owned();
        for _ in 0..=self.below(4) {
            let start = text.floor_char_boundary(self.below(text.len() + 1));
            let end = text.floor_char_boundary(start + self.below(3));
            let piece = pieces[self.below(pieces.len())];
            match self.below(200) {
                0 => text.insert_str(start, &piece.repeat(RUN)),
                1..10 => text.truncate(start),
                10..40 => text.replace_range(start..end, ""),
                _ => text.replace_range(start..end, piece),
            }
        }
        text
    }
}

fn scaled(rounds: usize) -> usize {
    rounds * env::var("INVENTORY_ROUNDS").map_or(1, |it| it.parse().unwrap())
}

/// Gives `is_accepted` damaged samples. Some must pass and some fail, or the damage misses the
/// parser.
fn assault(rounds: usize, samples: &[impl AsRef<str>], is_accepted: impl Fn(&str) -> bool) {
    let rounds = scaled(rounds);
    let mut random = Random(0x9e37_79b9_7f4a_7c15);
    let mut accepted = 0;
    for sample in samples.iter().cycle().take(rounds) {
        let text = random.damage(sample.as_ref());
        let verdict = panic::catch_unwind(AssertUnwindSafe(|| is_accepted(&text)));
        accepted += usize::from(verdict.unwrap_or_else(|_| panic!("on {text:?}")));
    }
    assert!(0 < accepted && accepted < rounds, "{accepted} of {rounds} were accepted");
}

/// Whether it was read. Either way, a report must be able to draw each of its locations.
fn is_read(result: Result<Inventory, Vec<Error>>) -> bool {
    let check =
        |at: &Location| assert!(at.line > 0 && at.source.text.get(at.span.clone()).is_some());
    let faults = result.as_ref().map_or_else(Vec::as_slice, Inventory::warnings);
    faults.iter().filter_map(|fault| fault.location.as_ref()).for_each(check);
    let Ok(inventory) = &result else {
        assert!(!faults.is_empty());
        return false;
    };
    inventory.assignments().for_each(|var| check(&var.location));
    assert_eq!(inventory.to_json()["hostvars"].as_object().unwrap().len(), inventory.hosts().len());
    true
}

fn parses(text: &str) -> bool {
    is_read(Inventory::parse("hosts", text))
}

/// The texts of the cases whose inventory is a file of this name.
fn samples(name: &str) -> Vec<String> {
    let files = cases::all().into_iter().filter_map(|(case, _)| fs::read(case.join(name)).ok());
    files.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect()
}

#[test]
fn ini() {
    assault(3000, &samples("hosts"), parses);
}

#[test]
fn yaml() {
    assault(2000, &samples("hosts.yml"), parses);
}

#[test]
fn python_literals() {
    let literals = [
        r#"[{'a': (1, -2.5e-3), "b": {None, True}}, 0x_f, 0o7, 1_0]"#,
        r#"r'\n' u"\u00e9\x41\101\U0001f600" '''é''' # why"#,
        "1, b'a', (),",
    ];
    assault(4000, &literals, |literal| parses(&format!("h\n[all:vars]\nv={literal}")));
}

#[test]
fn ranges_and_addresses() {
    let names = ["n[01:10:2].x:22", "[a:c]-[:2]", "[2001:db8::[1:2]]:23", "fe80::1"];
    assault(2000, &names, |name| {
        let list = Inventory::load(&[format!("{name},").into()], &[], &Vault::default());
        parses(name) & parses(&format!("g:\n  hosts:\n    '{name}':")) & is_read(list)
    });
}

#[test]
fn extra_vars() {
    let arguments = [
        r#"a=1 b='c d' e="\"\t" f={{ g | h }}"#,
        r#"{"a": [1e3], "b": {"__ansible_unsafe": "c"}}"#,
        "{a: &base {c: 1:2}, b: {<<: *base}}",
    ];
    assault(4000, &arguments, |it| is_read(Inventory::load(&[], &[it.into()], &Vault::default())));
}

#[test]
fn patterns() {
    let inventory = Inventory::parse("hosts", "[masters]\nm[1:3]\n[nodes]\nm1\nn[1:2]\n").unwrap();
    let patterns = ["nodes[0:1]:!n2*", "&nodes,masters[-1],m?", r"~(m|n)\d", "m[!1]:nodes[1:]"];
    assault(1500, &patterns, |pattern| {
        inventory.select(pattern).inspect(|hosts| assert!(!hosts.is_empty())).is_ok()
    });
}

#[test]
fn the_output_of_programs() {
    let site = Site::new(&[]);
    site.executable("hosts", "#!/bin/sh\n[ \"$1\" != --list ] || exec cat \"$0.json\"\n");
    let outputs = [r#"{"a": ["host"], "b": {"children": ["a"], "hosts": [], "vars": {"v": 1.5}},
        "old": {"w": "some text"}, "_meta": {"hostvars": {"host": {"x": [true, "more text"]}}}}"#];
    assault(300, &outputs, |output| {
        site.write("hosts.json", output);
        is_read(site.load(&["hosts"]))
    });
}

#[test]
fn vaults() {
    let (case, _) = cases::all().into_iter().find(|it| it.0.ends_with("vault-whole-file")).unwrap();
    let (site, files) = cases::copy(&case);
    let (name, vault) = files.iter().find(|(_, text)| text.starts_with("$ANSIBLE_VAULT")).unwrap();
    let load = |text: &str| {
        site.write(name, text);
        site.load(&["hosts"])
    };
    let clean = load(vault).unwrap().to_json();
    let opens = |text: &str| {
        let result = load(text);
        if let (Ok(inventory), true) = (&result, text.starts_with("$ANSIBLE_VAULT;")) {
            assert_eq!(inventory.to_json(), clean, "damage must never alter a secret");
        }
        is_read(result)
    };
    assault(500, &[vault], opens);

    // The body is hexadecimal twice over, and damage to the outer layer hides the inner.
    let (header, body) = vault.split_once('\n').unwrap();
    let inner = String::from_utf8(hex::decode(body.replace('\n', "")).unwrap()).unwrap();
    let wrapped = |inner: &str| format!("{header}\n{}", hex::encode(inner));
    let mut random = Random(1);
    for damaged in (0..scaled(200)).map(|_| random.damage(&inner)).filter(|it| *it != inner) {
        assert!(!opens(&wrapped(&damaged)), "{damaged:?}");
    }
}

#[test]
fn bytes_in_any_file_of_a_case() {
    let mut random = Random(2);
    for (case, hosts) in cases::all() {
        let (site, files) = cases::copy(&case);
        for (name, clean) in files.iter().cycle().take(scaled(20)) {
            let mut bytes = random.damage(clean).into_bytes();
            bytes.insert(random.below(bytes.len() + 1), random.below(256) as u8);
            site.write(name, bytes);
            is_read(site.load(&[cases::name(&hosts)]));
            site.write(name, clean);
        }
    }
}
