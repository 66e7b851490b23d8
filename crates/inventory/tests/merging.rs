//! `hash_behaviour = merge`, and the digest of an inventory.

#![cfg(test)]

mod support;

use inventory::{Conventions, HashBehaviour, Inventory};
use serde_json::json;
use support::{Site, hostvars};

fn merged(site: &Site, extra: &[&str]) -> Inventory {
    let conventions = Conventions { hash_behaviour: HashBehaviour::Merge, ..Default::default() };
    let extra = Vec::from_iter(extra.iter().map(|&it| it.to_owned()));
    Inventory::load_with(&[site.path("hosts")], &extra, &site.vault, &conventions).unwrap()
}

/// The values are those that Ansible 2.9.27 prints.
#[test]
fn dictionaries_add_up_through_every_level_until_another_kind_of_value() {
    let site = Site::new(&[
        (
            "hosts",
            "[nodes]\na d=\"{'h': 1, 'n': {'h': 1}}\"\nb\nc d=plain\n\
             [all:vars]\nd={'i': 1, 'l': [1], 'n': {'i': 1}}\n",
        ),
        ("group_vars/all/1.yml", "d: {g1: 1, l: [2], n: {g1: 1}}"),
        ("group_vars/all/2.yml", "d: {n: {g2: 1}}"),
        ("group_vars/nodes.yml", "d: {n: {i: 2}}"),
        ("host_vars/a.yml", "d: {n: {f: 1}}"),
    ]);
    let inventory = merged(&site, &["{d: {n: {e1: 1}}}", "{d: {n: {e2: 1}}}"]);
    let expected = json!({
        "a": {"d": {"g1": 1, "h": 1, "i": 1, "l": [2], "n": {"e1": 1, "e2": 1, "f": 1, "g1": 1, "g2": 1, "h": 1, "i": 2}}},
        "b": {"d": {"g1": 1, "i": 1, "l": [2], "n": {"e1": 1, "e2": 1, "g1": 1, "g2": 1, "i": 2}}},
        "c": {"d": {"n": {"e1": 1, "e2": 1}}},
    });
    assert_eq!(hostvars(&inventory), expected);
    assert_eq!(hostvars(&site.load(&["hosts"]).unwrap())["a"]["d"], json!({"n": {"f": 1}}));
}

#[test]
fn hosts_with_the_same_parts_share_one_sum_and_no_part_is_in_force() {
    let site = Site::new(&[("hosts", "[g]\nh[1:3]\n[g:vars]\nd={'a': 1}\n[all:vars]\nd={'b': 2}")]);
    let inventory = merged(&site, &[]);
    let in_force = inventory.in_force(&Vec::from_iter(inventory.hosts()));
    let found = Vec::from_iter(in_force.iter().map(|(_, var)| (&var.value, var.location.line)));
    assert_eq!(found, [(&json!({"a": 1, "b": 2}), 4)]);
}

#[test]
fn the_digest_follows_what_is_meant_and_not_how_it_is_written() {
    let digest = |text: &str| Inventory::parse("hosts", text).unwrap().digest();
    let plain = digest("[g]\na\nb\n[g:vars]\nx=3.10\ny=z\n");
    assert_eq!(plain, digest("# note\r\n[g:vars]\r\ny = z\r\nx=3.10\r\n[g]\r\na\r\nb\r\n"));
    for other in [
        "[g]\nb\na\n[g:vars]\nx=3.10\ny=z\n",
        "[g]\na\nb\n[g:vars]\nx=3.1\ny=z\n",
        "[g]\na y=q\nb\n[g:vars]\nx=3.10\ny=z\n",
        "[g]\na\nb\n[h]\nb\n[g:vars]\nx=3.10\ny=z\n",
    ] {
        assert_ne!(plain, digest(other), "{other}");
    }
}

#[test]
fn an_unsafe_part_neither_is_rendered_nor_keeps_another_from_it() {
    let site = Site::new(&[
        ("hosts", "[g]\nh\n[all:vars]\nd={'url': '{{ zone }}'}"),
        ("group_vars/g", "d: {format: !unsafe '{{.a}}'}"),
    ]);
    let inventory = merged(&site, &[]);
    let sum = support::var(&inventory, "d");
    let expected = json!({"url": "{{ zone }}", "format": "{{ '{' }}{{ '{' }}.a}}"});
    assert_eq!((&sum.value, sum.is_literal), (&expected, false));
}
