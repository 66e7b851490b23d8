//! What is refused or warned about, and in which words.
#![cfg(test)]

mod support;

use inventory::{Error, Inventory, MAX_FAULTS, MAX_FILE_BYTES, MAX_LITERAL_DEPTH, MAX_TOTAL_BYTES};
use support::{Site, assert_says};

fn load(bytes: impl AsRef<[u8]>) -> Result<Inventory, Vec<Error>> {
    let site = Site::new(&[]);
    site.write("hosts", bytes);
    site.load(&["hosts"])
}

#[test]
fn each_fault_is_named() {
    for (text, cause) in [
        ("#!/bin/sh\necho {}\n", "not executable"),
        ("$ANSIBLE_VAULT;1.1;AES256\n3031\n", "damaged vault"),
        ("[all:vars]\na=!vault |\n", "Vault"),
        ("[a:children]\nb\n[b:children]\na\n", "its own descendant"),
        ("[a:children]\na\n", "its own descendant"),
        ("[a:children]\nall\n", "its own descendant"),
        ("[a:vars]\nx=1\n", "group a is not defined"),
        ("[a b]\nx=1\n", "header"),
        ("[a\n", "header"),
        ("```yaml\nall:\n  hosts:\n```\n", "Markdown"),
        ("[all:vars]\nansible_group_priority=high\n", "whole number"),
        ("h:65536\n", "port"),
        ("h[1:2:0]\n", "step"),
        ("h[01:100]\n", "equally long"),
        ("h[1:2\n", "never closed"),
        ("h a=1 \\\n", "backslash"),
        ("h\u{a0}a=1\n", "no-break space"),
        ("h \u{a0}a=1\n", "no-break space"),
        ("h a=“b c”\n", "curly quote"),
    ] {
        assert_says(&load(text).unwrap_err(), cause);
    }
}

#[test]
fn all_faults_are_reported_and_none_quotes_a_value() {
    let text = "[a]\nh p='hunter2\nh p= hunter2\np=hunter2\n[a:vars]\np: hunter2\n[a:children]\np=hunter2\n";
    let errors = load(text).unwrap_err();
    let lines = Vec::from_iter(errors.iter().map(|error| error.location.as_ref().unwrap().line));
    assert_eq!(lines, [2, 3, 4, 6, 8]);
    assert!(!format!("{errors:?}").contains("hunter2"));

    let extra = ["hunter2", "p='hunter2", "{p: hunter2", "[\"hunter2\"]"].map(String::from);
    let errors = Site::new(&[]).load_with(&[], &extra).unwrap_err();
    assert_eq!(errors.len(), extra.len());
    assert!(!format!("{errors:?}").contains("hunter2"));
}

#[test]
fn an_invalid_byte_matters_only_outside_comments() {
    let inventory = load(b"[g] # \xe9\nh a=1 # \xe9\n[g:vars]\nb=2 # \xe9\n").unwrap();
    assert_eq!(inventory.assignments().count(), 2);
    for bytes in [&b"h a=\xe9"[..], b"h\xe9", b"[\xe9]", b"[all:vars]\na=b # \xe9"] {
        assert_says(&load(bytes).unwrap_err(), "not valid UTF-8");
    }
    let unmarked = Vec::from_iter("[g]\nh\n".encode_utf16().flat_map(u16::to_le_bytes));
    assert_says(&load(unmarked).unwrap_err(), "UTF-16");
}

#[test]
fn what_ansible_misreads_in_silence_is_a_warning() {
    for (text, cause) in [
        ("[all:vars]\na=“origin”\n", "curly quote"),
        ("h a=1\u{a0}b=2\n", "no-break space"),
        ("h password=abc#def\n", "cuts this value short"),
        ("h[3:1]\n", "backwards"),
        ("h\nh:2222\n", "port is ignored"),
    ] {
        assert_says(load(text).unwrap().warnings(), cause);
    }
    assert!(load("h:22\nh:22 # a\n[all:vars]\na='it’s'\n").unwrap().warnings().is_empty());
}

#[test]
fn reading_stops_when_all_the_files_are_too_much() {
    let site = Site::new(&[]);
    site.write("zeros", vec![0; MAX_FILE_BYTES]);
    let fitting = MAX_TOTAL_BYTES / MAX_FILE_BYTES;
    let errors = site.load(&vec!["zeros"; fitting + 5]).unwrap_err();
    assert_says(&errors[fitting..], "zeros, the inventory's files hold more than");
}

#[test]
fn a_flood_of_faults_is_cut_short() {
    let errors = load("not an inventory\n".repeat(500_000)).unwrap_err();
    let warnings = load("h a=b#c\n".repeat(2 * MAX_FAULTS)).unwrap().warnings().to_vec();
    for faults in [errors, warnings] {
        assert_says(&faults[MAX_FAULTS..], "the rest are not shown");
        assert_eq!(faults[MAX_FAULTS].location.as_ref().unwrap().line, MAX_FAULTS + 1);
    }
}

#[test]
fn a_lookalike_in_a_pasted_argument_is_named() {
    let load = |argument: &str| Site::new(&[]).load_with(&[], &[argument.into()]);
    assert_says(load("a=“origin”").unwrap().warnings(), "curly quote");
    assert_says(load("a=1\u{a0}b=2").unwrap().warnings(), "no-break space");
    assert_says(&load("“a=1”").unwrap_err(), "curly quote");
    assert_says(&load("a=“b c”").unwrap_err(), "curly quote");
    assert!(load("a='it’s'").unwrap().warnings().is_empty());
}

#[test]
fn limits_hold() {
    assert_says(&load(vec![b'#'; MAX_FILE_BYTES + 1]).unwrap_err(), "larger than");

    let nested = |depth| format!("h a={}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(load(nested(MAX_LITERAL_DEPTH)).is_ok());
    assert_says(&load(nested(MAX_LITERAL_DEPTH + 1)).unwrap_err(), "nests");
}
