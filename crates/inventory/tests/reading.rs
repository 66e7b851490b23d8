//! What an inventory answers: order, precedence, source text and patterns.
#![cfg(test)]

use std::fs;

use inventory::{Host, Inventory, Value, Var, Vault};
use serde_json::json;

fn parse(text: &str) -> Inventory {
    Inventory::parse("hosts", text).unwrap()
}

fn names(hosts: Vec<&Host>) -> String {
    Vec::from_iter(hosts.iter().map(|host| host.name.as_str())).join(" ")
}

fn var<'a>(inventory: &'a Inventory, name: &str) -> &'a Var {
    inventory.var(&inventory.hosts()[0], name).unwrap()
}

#[test]
fn a_variable_knows_its_text_and_place() {
    let inventory = parse("[g]\r\n h a=\"3.10\" b=1\r\n[g:vars]\r\nc = 3.10 # why\r\n");
    for (name, line, written) in [("a", "hosts:2", "a=\"3.10\""), ("c", "hosts:4", "c = 3.10")] {
        let var = var(&inventory, name);
        assert_eq!((&var.value, var.text.as_str()), (&json!(3.1), "3.10"));
        assert_eq!((var.location.to_string().as_str(), var.location.text()), (line, written));
    }
}

#[test]
fn overridden_assignments_are_kept_and_a_range_shares_one() {
    let inventory = parse("h1 a={'x':1} b=\"{'x':1}\"\nh[1:3] b=\"{'y':2}\"\n");
    let assigned = inventory.host_assignments(&inventory.hosts()[0], "b");
    assert_eq!(
        Vec::from_iter(assigned.iter().map(|var| &var.value)),
        [&json!({"x": 1}), &json!({"y": 2})]
    );
    assert_eq!(var(&inventory, "b").value, json!({"x": 1, "y": 2}));
    assert_eq!(inventory.assignments().count(), 3);
}

#[test]
fn depth_beats_priority_which_beats_the_name() {
    let inventory = parse(
        "[a]\nh\n[b]\nh\n[c]\nh\n[deep]\nh\n[c:children]\ndeep\n\
         [a:vars]\nansible_group_priority=10\nx=a\ny=a\n[b:vars]\nx=b\nz=b\n[c:vars]\nz=c\n[deep:vars]\ny=deep\n",
    );
    assert_eq!(inventory.to_json()["hostvars"]["h"], json!({"x": "a", "y": "deep", "z": "c"}));
}

#[test]
fn children_come_in_the_order_of_their_declaration() {
    let inventory = parse("[top:children]\nb\na\n[a]\na2\na1\n[b]\nb1\na1\n[top]\nown\n");
    assert_eq!(names(inventory.group("top")), "own a2 a1 b1");
    assert_eq!(names(inventory.group("absent")), "");
}

#[test]
fn ranges_multiply_and_take_a_port() {
    let inventory = parse("[a:b]-[1:2]:22\n[2001:db8::[1:2]]:23\n");
    assert_eq!(names(inventory.group("all")), "a-1 a-2 b-1 b-2 2001:db8::1 2001:db8::2");
    assert_eq!(inventory.to_json()["hostvars"]["2001:db8::2"], json!({"ansible_port": 23}));
}

#[test]
fn strings_and_numbers_follow_python() {
    let value =
        |written: &str| var(&parse(&format!("h\n[all:vars]\nv={written}")), "v").value.clone();
    for (written, expected) in [
        (r"'a\tb\x41\101\u00e9\d'", json!("a\tbAAé\\d")),
        (r#"r'\n' "b" '''c'd'''"#, json!("\\nbc'd")),
        ("{1: (), None: {'a'}}", json!({"1": [], "null": ["a"]})),
        ("- 1_0.5e-1", json!(-1.05)),
    ] {
        assert_eq!(value(written), expected, "{written}");
    }
    for written in [
        "{{ 1 }}", r"'\xZ'", "1__0", "1_.5", "--1", "-True", "1e", "1e999", "inf", "[,]", "f'a'",
        "'a'b'c'", ".",
    ] {
        assert_eq!(value(written), Value::from(written));
    }
}

#[test]
fn later_files_add_to_earlier_ones_and_extra_vars_win() {
    let folder = tempfile::tempdir().unwrap();
    let paths = [("one", "[g]\nh a=1 b=1\n"), ("two", "[g:vars]\nc=2\n")].map(|(name, text)| {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        path
    });
    let extra =
        ["a=True d='x y' e={{ a | b }}{# c #}", r#"{"f": 3.10, "b": [true]}"#].map(String::from);
    let inventory = Inventory::load(&paths, &extra, &Vault::default()).unwrap();
    assert_eq!(
        inventory.to_json()["hostvars"]["h"],
        json!({"a": "True", "b": [true], "c": 2, "d": "x y", "e": "{{ a | b }}{# c #}", "f": 3.1})
    );
    assert_eq!(var(&inventory, "f").text, "3.10");
    assert_eq!(var(&inventory, "b").location.text(), r#""b": [true]"#);
}

#[test]
fn patterns_pick_hosts() {
    let inventory = parse("[masters]\nm[1:3]\n[nodes]\nm1\nn[1:2].x\n2001:db8::1\n[empty]\n");
    for (pattern, expected) in [
        ("all", "m1 m2 m3 n1.x n2.x 2001:db8::1"),
        ("n1.x, masters", "n1.x m1 m2 m3"),
        ("&nodes:masters", "m1"),
        ("!nodes", "m2 m3"),
        ("masters:empty:!empty", "m1 m2 m3"),
        ("*.x:!n[!1].x", "n1.x"),
        ("m?", "m1 m2 m3"),
        (r"~[mn]\d\.", "n1.x n2.x"),
        ("masters[0]:masters[-1]", "m1 m3"),
        ("masters[0:1]", "m1 m2"),
        ("mast*[1:]", "m2 m3"),
        ("2001:db8::1", "2001:db8::1"),
    ] {
        assert_eq!(names(inventory.select(pattern).unwrap()), expected, "{pattern}");
    }
    for (pattern, cause) in [
        ("masters:!m9", "`m9` matches no host"),
        ("masters[3]", "matches no host"),
        ("empty", "leaves no host"),
        ("empty:!m1", "leaves no host"),
        ("m1:!masters", "leaves no host"),
        ("~(", "not a valid"),
        ("@absent", "cannot read"),
        (" ", "empty"),
    ] {
        assert!(inventory.select(pattern).unwrap_err().message.contains(cause), "{pattern}");
    }
}

#[test]
fn a_name_of_both_a_host_and_a_group_excludes_the_group() {
    let inventory = parse("other\n[etcd]\netcd\netcd2\n");
    assert_eq!(names(inventory.select("etcd").unwrap()), "etcd");
    assert_eq!(names(inventory.select("!etcd").unwrap()), "other");
}

#[test]
fn a_long_chain_of_groups_needs_no_stack() {
    let chain: String = (0..1900).map(|n| format!("[g{n}:children]\ng{}\n", n + 1)).collect();
    let inventory = parse(&format!("{chain}[g1900]\nh\n[g0:vars]\na=1\n"));
    assert_eq!(names(inventory.group("g0")), "h");
    assert_eq!(var(&inventory, "a").value, 1);
}

#[test]
fn of_several_names_the_level_counts_before_the_order() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hosts");
    fs::write(&path, "[g]\nh own=1 mine=2\n[g:vars]\nnear=3\n[all:vars]\nfar=4\nown=5\n").unwrap();
    let inventory =
        Inventory::load(std::slice::from_ref(&path), &["extra=6".into()], &Vault::default())
            .unwrap();
    let host = &inventory.hosts()[0];
    for (names, expected) in [
        (&["far", "own", "extra"][..], Some("6")),
        (&["far", "mine", "own"], Some("2")),
        (&["absent", "far", "near"], Some("4")),
        (&["absent"], None),
    ] {
        assert_eq!(inventory.first_of(host, names).map(|var| var.text.as_str()), expected);
    }
    assert_eq!(inventory.vars(host).count(), 5);
    assert_eq!(Vec::from_iter(inventory.extra_vars().map(|var| &var.name)), ["extra"]);
    assert_eq!(host.file, Some(path.into()));
}

#[test]
fn groups_are_named_as_ansible_names_them() {
    let inventory = parse("lone\n[z]\nh\n[a:children]\nz\n");
    assert_eq!(Vec::from_iter(inventory.group_names()), ["all", "ungrouped", "z", "a"]);
    assert_eq!(inventory.groups_of(&inventory.hosts()[0]), ["ungrouped"]);
    assert_eq!(inventory.groups_of(&inventory.hosts()[1]), ["a", "z"]);
}

#[test]
fn threads_can_share_an_inventory() {
    let inventory = std::sync::Arc::new(parse("h a=1"));
    assert_eq!(std::thread::spawn(move || var(&inventory, "a").value.clone()).join().unwrap(), 1);
}
