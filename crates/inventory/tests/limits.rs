//! The limits on an inventory as a whole: each is passed by parts that are small on their own.
#![cfg(test)]

mod support;

use std::collections::BTreeSet;

use inventory::{Error, Inventory, MAX_HOSTS, MAX_VARIABLE_NAMES, MAX_VAULTS};
use support::{Site, assert_says};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// The line of the one error, which names `cause`.
#[track_caller]
fn refused(result: Result<Inventory, Vec<Error>>, cause: &str) -> usize {
    let errors = result.map(drop).unwrap_err();
    assert_says(&errors, cause);
    errors[0].location.as_ref().unwrap().line
}

fn parse(text: &str) -> Result<Inventory, Vec<Error>> {
    Inventory::parse("hosts", text)
}

#[test]
fn hosts_count_once_wherever_they_are_named() {
    let twice = format!("[a]\nh[1:{MAX_HOSTS}]\n[b]\nh[1:{MAX_HOSTS}]\n");
    assert_eq!(refused(parse(&format!("{twice}one-more\nand-another")), "100000 hosts"), 5);
    for text in [format!("h{}", "[0:9]".repeat(100)), format!("h[0:{}]", usize::MAX)] {
        assert_eq!(refused(parse(&text), "100000 hosts"), 1);
    }
}

#[test]
fn names_of_variables() {
    let text = format!("[all:vars]\n{}", lines(MAX_VARIABLE_NAMES + 9, |n| format!("v{n}=1")));
    assert_eq!(refused(parse(&text), "different variables"), MAX_VARIABLE_NAMES + 2);
}

#[test]
fn an_alias_is_weighed_before_it_is_expanded() {
    let doubling = lines(20, |n| format!("      - &a{} [*a{n}, *a{n}]", n + 1));
    let text = format!("all:\n  vars:\n    big:\n      - &a0 x\n{doubling}");
    assert_eq!(refused(parse(&text), "256 MiB once expanded"), 3);
}

#[test]
fn copies_add_up_across_files() {
    let site = Site::new(&[("hosts", "h[0:9]")]);
    let copies = format!("text: &a {}\ncopies: [{}]", "x".repeat(1 << 16), ["*a"; 1000].join(","));
    for number in 0..10 {
        site.write(&format!("host_vars/h{number}"), &copies);
    }
    let errors = site.load(&["hosts"]).map(drop).unwrap_err();
    assert_says(&errors, "256 MiB once expanded");
    assert!(errors[0].location.as_ref().unwrap().to_string().ends_with("host_vars/h4:2"));
}

#[test]
fn merged_mappings_are_copies() {
    let large = format!("h[1:1000] a=\"{{'k': '{}'}}\"", "x".repeat(1 << 20));
    assert!(parse(&large).is_ok());
    assert_eq!(refused(parse(&format!("{large}\nh[1:1000] a={{}}")), "once expanded"), 2);
}

#[test]
fn a_groups_variable_counts_for_each_host() {
    let text = |hosts| format!("h[1:{hosts}]\n[all:vars]\na=1\nbig={}\n", "x".repeat(1 << 20));
    assert!(parse(&text(2000)).is_ok());
    assert_eq!(refused(parse(&text(2100)), "the largest is big"), 4);
}

#[test]
fn inherited_memberships_count() {
    let chain = |length| lines(length, |n| format!("[g{n}:children]\ng{}", n + 1));
    assert_eq!(refused(parse(&format!("{}[g500]\nh[1:5000]", chain(500))), "memberships"), 1002);
    refused(parse(&format!("{}[g20000]\nh", chain(20_000))), "memberships");
}

#[test]
fn encrypted_values_are_counted_before_any_is_decrypted() {
    let values = lines(MAX_VAULTS + 1, |n| format!("    v{n}: !vault $ANSIBLE_VAULT;1.1;AES256"));
    assert_eq!(
        refused(parse(&format!("all:\n  vars:\n{values}")), "encrypted values"),
        MAX_VAULTS + 3
    );
}

#[test]
fn what_is_in_force_is_what_some_host_sees() {
    let site = Site::new(&[(
        "hosts",
        "[a]\nh1 x=1 y=1 e=1\nh2 x=2\n[b]\nh3\nh4 z=4\n[c]\nleft-out w=0\n\
         [a:vars]\nx=a\ny=a\nz=a\ne=a\n[all:vars]\nx=all\nz=all\n",
    )]);
    let inventory = site.load_with(&["hosts"], &["e=extra".into()]).unwrap();
    let hosts = Vec::from_iter(inventory.hosts().iter().take(4));
    let held = inventory.in_force(&hosts).into_iter();
    let held = held.map(|(host, var)| format!("{} {}={}", host.name, var.name, var.text));
    assert_eq!(
        Vec::from_iter(BTreeSet::from_iter(held)).join(", "),
        "h1 e=extra, h1 x=1, h1 y=1, h1 z=a, h2 x=2, h2 y=a, h3 x=all, h3 z=all, h4 z=4"
    );
}
