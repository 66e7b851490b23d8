//! YAML and JSON: types, places, tags, faults and limits.
#![cfg(test)]

mod support;

use inventory::{Error, Inventory, MAX_YAML_DEPTH, Value};
use serde_json::json;
use support::{assert_says, host_names, hostvars, var};

fn parse(text: &str) -> Result<Inventory, Vec<Error>> {
    Inventory::parse("hosts", text)
}

/// One host, with `vars` from line 4 on.
fn with_vars(vars: &str) -> Result<Inventory, Vec<Error>> {
    let indented: String = vars.lines().map(|line| format!("    {line}\n")).collect();
    parse(&format!("all:\n  hosts: h\n  vars:\n{indented}"))
}

#[test]
fn a_variable_knows_its_text_and_place() {
    let vars = "é: 3.10 # why\nb: 'x y'\nc: &c\n  - 1\n  - k: 2\n\n# why\nd:\ne: *c\nf: |\n  é\n\ng: [1, {}]";
    let inventory = with_vars(vars).unwrap();
    let list = "- 1\n      - k: 2";
    for (name, line, text, written) in [
        ("é", 4, "3.10", "é: 3.10"),
        ("b", 5, "x y", "b: 'x y'"),
        ("c", 6, list, "c: &c\n      - 1\n      - k: 2"),
        ("d", 11, "", "d"),
        ("e", 12, list, "e: *c"),
        ("f", 13, "é\n", "f: |\n      é"),
        ("g", 16, "[1, {}]", "g: [1, {}]"),
    ] {
        let var = var(&inventory, name);
        assert_eq!((var.location.line, &*var.text, var.location.text()), (line, text, written));
    }
}

#[test]
fn scalars_follow_pyyaml() {
    let value =
        |written: &str| var(&with_vars(&format!("v: {written}")).unwrap(), "v").value.clone();
    for (written, expected) in [
        ("[-0b1_1, +0x_f, -010, 0, 1:2:3]", json!([-3, 15, -8, 0, 3723])),
        ("[1., .5, -1_0.5e-1, 1:30.5, 01.5]", json!([1.0, 0.5, -1.05, 90.5, 1.5])),
        ("[!!float 1, !!int '2', !!bool 'YES', !!null x]", json!([1.0, 2, true, null])),
        ("{1: a, no: b, ~: c, '<<': d}", json!({"1": "a", "false": "b", "null": "c", "<<": "d"})),
    ] {
        assert_eq!(value(written), expected, "{written}");
    }
    for written in ["-.5", "0X1", "0:1", "1:60", "_1", "1.2.3", "1.e", ".inf", "2018-01-02", "+"] {
        assert_eq!(value(written), Value::from(written));
    }
}

#[test]
fn json_is_read_as_json() {
    let text = "\u{feff}{\n\t\"all\":{\"hosts\":\t{\"h\":\n\t\t{\"a\":1e3,\"b\":\"\\ud83d\\ude00\\/\",\
                \"c\":{\"__ansible_unsafe\":\"{{\"}}}}}";
    let inventory = parse(text).unwrap();
    assert_eq!(hostvars(&inventory)["h"], json!({"a": 1000.0, "b": "😀/", "c": "{{"}));
    assert_eq!(var(&inventory, "a").location.text(), "\"a\":1e3");
    assert!(var(&inventory, "c").is_literal);
}

#[test]
fn the_format_goes_by_the_first_line_that_counts() {
    for (text, hosts) in [
        ("%YAML 1.1\n---\ng: {hosts: h}\n...\n", "h"),
        ("# note\n'g' :\n  hosts: h\n", "h"),
        ("g: {hosts: h}\n---\n", "h"),
        ("'two words':\n  hosts: h\n", "h"),
        ("---\n", ""),
        ("{}", ""),
        ("fe80::\n", "fe80::"),
        ("#! note\nh:22\n", "h"),
    ] {
        assert_eq!(host_names(&parse(text).unwrap()), hosts, "{text}");
    }
}

#[test]
fn unsafe_text_is_literal() {
    let inventory = with_vars(
        "a: !unsafe 1\nb: [!unsafe '{{']\nc: !unsafe {k: '{%'}\nd: [!unsafe x, '{{ a }}']\ne: x",
    )
    .unwrap();
    let flags = ["a", "b", "c", "d", "e"].map(|name| var(&inventory, name).is_literal);
    assert_eq!(flags, [true, true, true, false, false]);
    assert_eq!(var(&inventory, "a").value, "1");
    assert!(inventory.warnings().is_empty());
}

#[test]
fn the_last_of_a_repeated_key_wins_but_a_merged_one_is_no_repeat() {
    let inventory = with_vars("<<: {a: 1, b: 1}\na: 2\nb: 2\nb: 3").unwrap();
    assert_eq!(hostvars(&inventory)["h"], json!({"a": 2, "b": 3}));
    assert_says(inventory.warnings(), "on line 6 too");
}

#[test]
fn hosts_that_share_an_anchor_share_its_assignments() {
    let inventory =
        parse("g:\n  hosts:\n    a: &v {x: 1}\n    b: *v\n    c[1:2]: {<<: *v}\n").unwrap();
    assert_eq!(inventory.assignments().count(), 1);
    assert_eq!(hostvars(&inventory)["c2"], json!({"x": 1}));
}

#[test]
fn what_is_unlikely_to_be_meant_is_a_warning() {
    for (inventory, cause) in [
        (parse("g:\n  host:\n    h:\n"), "no group has it"),
        (parse("release: 3.11\n"), "not a group"),
        (with_vars("a: “origin”"), "curly quote"),
        (with_vars("a: [!unsafe '{{', '{{ b }}']"), "mixes Jinja"),
    ] {
        assert_says(inventory.unwrap().warnings(), cause);
    }
}

#[test]
fn each_fault_is_named_on_its_line_and_quotes_no_value() {
    for (result, line, cause) in [
        (parse("plugin: aws_ec2\nkey: hunter2\n"), 1, "inventory plugin"),
        (parse("- hosts: all\n"), 1, "mapping of groups"),
        (parse("g:\n  hosts:\n    - h\n"), 3, "mapping of hosts"),
        (parse("g:\n  hosts:\n    a\n    b\n"), 3, "end each name with a colon"),
        (parse("g:\n  hosts:\n    h: p=hunter2\n"), 3, "mapping of variables"),
        (parse("g:\n  hosts:\n    h:0:\n"), 3, "port"),
        (parse("g:\n  children:\n    c: [h]\n"), 3, "mapping of hosts, children"),
        (parse("g:\n  children:\n    g:\n"), 3, "its own descendant"),
        (parse("g:\n\thosts:\n"), 2, "tabs"),
        (parse("g:\n  hosts: h\n\tvars:\n"), 2, "indent line 3 with spaces"),
        (with_vars("a:\u{a0}1\nb: 2"), 5, "no-break space on line 4"),
        (parse("g:\n\u{a0}\u{a0}hosts:\n"), 2, "no-break space"),
        (parse("g:\n---\nh:\n"), 3, "second YAML document"),
        (with_vars("a: {{ hunter2 }}"), 4, "starts with {{"),
        (with_vars("a: {{ hunter2 }}/x"), 4, "starts with {{"),
        (with_vars("a: !hunter2"), 4, "starts with !"),
        (with_vars("a: !!int hunter2"), 4, "does not fit"),
        (with_vars("a: !vault [hunter2]"), 4, "does not fit"),
        (with_vars("a: *hunter2"), 4, "unknown anchor"),
        (with_vars("a: @hunter2"), 4, "cannot start with this character"),
        (with_vars("a: 'hunter2"), 4, "quote"),
        (with_vars("a: &a [*a]"), 4, "alias is inside"),
        (with_vars("<<: hunter2"), 4, "<< takes a mapping"),
        (with_vars("a: hunter2\u{fffd}"), 4, "not valid UTF-8"),
    ] {
        let errors = result.unwrap_err();
        assert_says(&errors, cause);
        assert_eq!(errors[0].location.as_ref().unwrap().line, line, "{cause}");
        assert!(!format!("{errors:?}").contains("hunter2"), "{errors:?}");
    }
}

#[test]
fn all_faults_of_a_well_formed_document_are_reported() {
    let errors = parse("a:\n  hosts: [h]\nb:\n  vars: 1\n  hosts:\n    h[1:\n    i: {v: !x y}\n");
    assert_eq!(errors.unwrap_err().len(), 4);
}

#[test]
fn limits_hold() {
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let inventory = with_vars(&format!("a: {}", nested(MAX_YAML_DEPTH - 3))).unwrap();
    assert!(hostvars(&inventory)["h"]["a"].is_array());
    for vars in [
        format!("a: {}", nested(MAX_YAML_DEPTH - 2)),
        format!("a: {}", nested(100_000)),
        format!("a:\n  {}x", "- ".repeat(100_000)),
        (0..200).fold("a0: &a0 x".into(), |text, n| format!("{text}\na{0}: &a{0} [*a{n}]", n + 1)),
    ] {
        assert_says(&with_vars(&vars).unwrap_err(), "nests more than");
    }

    let doubling = |text, n| format!("{text}\na{0}: &a{0} [*a{n}, *a{n}]", n + 1);
    let laughs = (0..100).fold("a0: &a0 x".to_owned(), doubling);
    assert_says(&with_vars(&laughs).unwrap_err(), "aliases expand");
    assert_says(&parse("g:\n  hosts: h[0:999][0:999]\n").unwrap_err(), "more than 100000 hosts");
}
