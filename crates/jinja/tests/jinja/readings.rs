//! What templates render to.

use inventory::Value;
use jinja::has_template;
use serde_json::json;

use crate::Site;

/// Each template of `readings.txt`, with Ansible's value unless it refuses the template.
pub fn table() -> impl Iterator<Item = (&'static str, Option<Value>)> + Clone {
    rows(include_str!("readings.txt"))
}

fn rows(table: &'static str) -> impl Iterator<Item = (&'static str, Option<Value>)> + Clone {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (template, reading) = line.split_once(" => ").unwrap();
        (template, (reading != "error").then(|| serde_json::from_str(reading).unwrap()))
    })
}

#[test]
fn readings_are_ansibles() {
    assert_readings(include_str!("readings.txt"), Site::parse);
}

/// `site` reads the inventory that it is given.
pub fn assert_readings(table: &'static str, site: impl Fn(&str) -> Site) {
    let mut differences = Vec::new();
    for (template, expected) in rows(table) {
        let site = site(&format!("{}[all:vars]\ncase={template}", include_str!("hosts")));
        let found = site.var("case").map(|var| var.value).map_err(|error| error.message);
        if found.as_ref().ok() != expected.as_ref() {
            differences.push(format!("{template}\n  expected {expected:?}\n  found {found:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_float_keeps_its_text() {
    let site = Site::example();
    let same = site.var("same_release").unwrap();
    assert_eq!((same.value, same.text.as_str()), (json!(3.1), "3.10"));
    for template in [
        "v{{ release }}",
        "v{{ same_release }}",
        "{{ 'v' ~ release }}",
        "{{ 'v%s' % release }}",
        "{{ 'v{}'.format(release) }}",
        "{{ 'v' + release | string }}",
        "v{{ nowhere | default(release) }}",
        "v{{ hostvars['n1.example.com'].release }}",
        "{{ ['v', release] | join }}",
    ] {
        assert_eq!(site.value(template), "v3.10", "{template}");
    }
    assert_eq!(site.value("{{ release is version('3.9', '>') }}"), true);
    assert_eq!(site.value("{{ release == 3.1 }}"), true);
}

#[test]
fn literal_values_and_results_are_not_rendered() {
    let site = Site::example();
    let mut var = Site::loose("{{ nowhere }}");
    assert!(has_template(&var));
    var.is_literal = true;
    assert!(!has_template(&var));
    let rendered = site.renderer.render(&site.inventory.hosts()[0], &var).unwrap();
    assert_eq!(rendered.value, "{{ nowhere }}");
    assert!(!has_template(&site.render("{{ '{{' }} domain }}").unwrap()));
}

#[test]
fn templates_are_found_in_values_but_not_in_keys() {
    assert!(has_template(&Site::loose(json!([{"a": "{% if x %}"}]))));
    assert!(!has_template(&Site::loose(json!({"{{ a }}": ["${component}", 1]}))));
}

#[test]
fn omit_drops_an_entry_and_is_null_elsewhere() {
    let site = Site::example();
    let omitted = "{{ nowhere | default(omit) }}";
    assert_eq!(site.render(json!({"a": omitted, "b": 1})).unwrap().value, json!({"b": 1}));
    assert_eq!(site.value(omitted), Value::Null);
    assert_eq!(site.refusal("a{{ omit }}"), "omit is used as part of a text");
}

#[test]
fn a_test_may_be_written_as_a_filter() {
    assert_eq!(Site::example().value("{{ '3.11' | version_compare('3.9', '>=') }}"), true);
}

#[test]
fn a_block_of_lines_keeps_its_last_newline() {
    let template = "{% for name in names %}\n{{ name }}\n{% endfor %}\n";
    assert_eq!(Site::example().value(template), "b\na\nc\n");
    assert_eq!(Site::example().value("{{ domain }}\n"), "example.com\n");
}

#[test]
fn a_password_without_a_salt_has_the_same_hash_in_every_run_and_its_own_salt() {
    let both =
        "{{ ['a' | password_hash('bcrypt', rounds=4), 'a' | password_hash('bcrypt', rounds=4)] }}";
    let hashes = Site::example().value(both);
    assert_eq!(hashes, Site::example().value(both));
    assert_ne!(hashes[0], hashes[1]);
    assert_ne!(hashes, Site::with_vars("").value(both));
    let hash = hashes[0].as_str().unwrap();
    assert!(hash.starts_with("$2a$04$") && bcrypt::verify("a", hash).unwrap(), "{hash}");
}

#[test]
fn a_plugin_may_be_named_with_its_collection() {
    let template =
        "{{ lookup('ansible.builtin.vars', 'names') | community.general.json_query('[0]') }}";
    assert_eq!(Site::example().value(template), "b");
}
