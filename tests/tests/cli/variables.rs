//! The registry of variables, and the reference page that is made from it.

use std::{collections::BTreeSet, env, fmt::Write as _, fs};

use serde_json::Value;
use tests::{Installer, Run};

fn variables(arguments: &str) -> Run {
    Installer::new("").command(&format!("variables {arguments}")).output().unwrap().into()
}

/// The variables of 64 public inventories, each with how many of them set it.
fn public() -> impl Iterator<Item = (&'static str, u32)> {
    let rows =
        include_str!("variables.tsv").lines().skip(1).map(|row| row.split_once('\t').unwrap());
    rows.map(|(name, count)| (name, count.parse().unwrap()))
}

fn words(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect()
}

#[test]
fn every_public_variable_is_classed() {
    variables(&public().map(|(name, _)| name).collect::<Vec<_>>().join(" ")).exits(0);
    variables("openshift_nonsense").exits(2).says("openshift_nonsense is not a variable");
}

/// What is said of the variables that at least `inventories` set, and that no release honours.
fn reasons(inventories: u32) -> Vec<String> {
    let common = public().filter(|(_, count)| *count >= inventories).map(|(name, _)| name);
    let listed = variables(&format!("--output json {}", Vec::from_iter(common).join(" ")))
        .exits(0)
        .document();
    let about = |it: &Value| it["about"].as_str().unwrap().to_owned();
    BTreeSet::from_iter(listed["others"].as_array().unwrap().iter().map(about))
        .into_iter()
        .collect()
}

#[test]
fn a_common_variable_is_honoured_unless_it_concerns_no_phase_or_asks_for_what_is_always_done() {
    let needless = [
        "checks are left out by name",
        "every OpenShift node runs dnsmasq",
        "named certificates always follow the inventory",
    ];
    let unsupported = |inventories| {
        Vec::from_iter(
            reasons(inventories).into_iter().filter(|it| !needless.contains(&it.as_str())),
        )
    };
    assert_eq!(unsupported(5), ["GlusterFS"]);
    assert_eq!(
        unsupported(2),
        [
            "GlusterFS",
            "system containers or Atomic Host",
            "the Prometheus and the Grafana that came before the monitoring operator",
            "the operator lifecycle manager",
            "these settings of logging",
        ]
    );
}

#[test]
fn one_variable_is_explained() {
    let listed = variables("--output json ansible_ssh_timeout").exits(0).document();
    let fields = ["type", "default", "releases"].map(|field| listed["variables"][0][field].clone());
    assert_eq!(fields, ["number", "15", "all"]);
    variables("openshift_logging_use_mux").exits(0).says("Not supported").says("logging");
}

#[test]
fn each_variable_that_follows_kubesprays_is_one_of_ours() {
    variables(&Vec::from_iter(cluster::from_kubespray::translated()).join(" ")).exits(0);
}

const MADE_BY: &str = "<!-- Made from `install variables` by: INSTA_UPDATE=always cargo test --workspace --test cli reference -->";

#[test]
fn the_reference_pages_are_the_registrys() {
    let listed = variables("--output json").exits(0).document();
    let introduction = format!(
        "# Variables\n\n{MADE_BY}\n\n\
         [The inventory](inventory.md#variables) says how each class of variable is reported. A boolean may be spelt\n\
         `true`, `yes`, `on` or `1`, and words as a list or with commas.\n"
    );
    let in_others = "\n\nOne that is also listed above has no effect in the other releases.";
    assert_page("docs/variables.md", introduction + &tables(&listed, in_others));
    let introduction = format!(
        "# kubespray's variables\n\n{MADE_BY}\n\n\
         They count in [an inventory of kubespray's](kubespray.md). Any other of its variables draws a warning, unless it has its default.\n"
    );
    assert_page("docs/kubespray-variables.md", introduction + &tables(&listed["kubespray"], ""));
}

/// `remark` follows the heading of the variables without effect.
fn tables(listed: &Value, remark: &str) -> String {
    let names =
        |names: Vec<&str>| Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(", ");
    let text = |value: &Value| value.as_str().unwrap_or_default().replace('|', "\\|");
    let mut page =
        "\n## Honoured\n\n| Name, and old names | Type | Default | Releases | Meaning |\n\
        | --- | --- | --- | --- | --- |\n"
            .to_owned();
    for it in listed["variables"].as_array().unwrap() {
        let all = names([vec![it["name"].as_str().unwrap()], words(&it["old_names"])].concat());
        let cells = ["type", "default", "releases", "purpose"].map(|field| text(&it[field]));
        writeln!(page, "| {all} | {} |", cells.join(" | ")).unwrap();
    }
    for (class, heading, columns) in [
        ("without_effect", &*format!("Without effect{remark}"), "Why | Names"),
        ("unsupported_add_on", "Unsupported add-ons", "Add-on | Asked for by | Its settings"),
        ("unsupported_setting", "Unsupported settings", "Setting | Asked for by | Its details"),
    ] {
        let count = columns.split('|').count();
        write!(page, "\n## {heading}\n\n| {columns} |\n|{}\n", " --- |".repeat(count)).unwrap();
        for it in listed["others"].as_array().unwrap().iter().filter(|it| it["support"] == class) {
            let cells =
                [text(&it["about"]), names(words(&it["names"])), names(words(&it["settings"]))];
            writeln!(page, "| {} |", cells[..count].join(" | ")).unwrap();
        }
    }
    page
}

fn assert_page(name: &str, page: String) {
    let path = xtask::workspace().join(name);
    if env::var("INSTA_UPDATE").is_ok_and(|it| it == "always") {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "{name} is stale; its third line says how to make it"
    );
}
