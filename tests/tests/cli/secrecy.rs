//! Secrets in all that needs no host.

use std::{fs, os::unix::fs::PermissionsExt as _};

use serde_json::json;
use tests::{
    Installer, Run,
    secrecy::{MARK, PASSWORD_FILE, Planted, assert_none_in, assert_none_under, encrypt},
};

use crate::example;

fn one_host(release: Option<&str>) -> Installer {
    let hosts = ["masters", "etcd", "nodes"].map(|group| format!("[{group}]\none.test\n")).concat();
    let product = match release {
        Some(release) => format!("origin\nopenshift_release={release}"),
        None => "kubernetes".to_owned(),
    };
    let node = match release {
        Some("3.6" | "3.7" | "3.9") => "openshift_node_labels={'region': 'infra'}",
        _ => "openshift_node_group_name=node-config-all-in-one",
    };
    Installer::new(format!("{hosts}[all:vars]\nopenshift_deployment_type={product}\n{node}\n"))
}

/// Returns the files of `--out`.
fn assert_none_shown(install: &Installer, planted: &Planted) -> String {
    let given = planted.give(install);
    for command in [
        "check --offline",
        "inventory",
        "plan --offline --diff -v --out out",
        "plan --offline --diff --output json",
    ] {
        assert_none_in(command, &install.run(&format!("{command} {given}")).exits(0).text());
    }
    assert_none_under(&install.state());
    assert_none_under(&install.folder().join("out"))
}

#[test]
fn nothing_planted_is_shown_for_any_release() {
    for release in ["3.6", "3.7", "3.9", "3.10", "3.11"].map(Some).into_iter().chain([None]) {
        let files = assert_none_shown(&one_host(release), &Planted::new('a').everywhere(release));
        for name in ["COLOUR", "EDITED", "X-Colour", "colour=(redacted)", "anonymous-auth"] {
            assert!(files.contains(name), "{release:?} has no {name}");
        }
    }
    let release = Some("3.11");
    let planted = Planted::new('a').everywhere(release).with(Planted::of_alternatives);
    assert!(assert_none_shown(&one_host(release), &planted).contains("BuildOverridesConfig"));
}

#[test]
fn flags_that_are_no_secrets_are_shown() {
    let install = example("kubernetes");
    install.set(&[
        "[all:vars]",
        "osm_api_server_args={'anonymous-auth': ['true'], 'event-ttl': ['2h']}",
    ]);
    let plan = install.run("plan --offline --diff").exits(0);
    plan.says("--anonymous-auth=true").says("--event-ttl=2h").says("--client-cert-auth=true");
}

#[test]
fn the_inventory_is_masked_unless_secrets_are_asked_for() {
    let install = one_host(Some("3.11"));
    install.set(&[
        "ansible_ssh_pass=12",
        "oreg_auth_password={{ first }}",
        "first={{ second | upper }}",
        "second=swordfish",
        "own_password=swordfish",
        "own_colour=blue",
        "openshift_http_proxy=http://bob:swordfish@proxy:3128",
        "openshift_hosted_registry_env_vars={'PIN': 12}",
        "osm_api_server_args={'colour': ['swordfish'], 'event-ttl': ['2h']}",
    ]);
    let given = Planted::new('a').give(&install);
    let masked = install.json(&format!("inventory {given}")).exits(0).document();
    let masked = &masked["hostvars"]["one.test"];
    for name in ["ansible_ssh_pass", "first", "second", "own_password", "colour", "shape"] {
        assert_eq!(masked[name], "(redacted)", "{name}");
    }
    for (name, value) in [
        ("own_colour", json!("blue")),
        ("oreg_auth_password", json!("{{ first }}")),
        ("openshift_http_proxy", json!("http://(redacted)@proxy:3128")),
        ("openshift_hosted_registry_env_vars", json!({ "PIN": "(redacted)" })),
        ("osm_api_server_args", json!({ "colour": ["(redacted)"], "event-ttl": ["2h"] })),
    ] {
        assert_eq!(masked[name], value);
    }

    let path = install.folder().join("shown");
    let file = fs::File::create(&path).unwrap();
    file.set_permissions(fs::Permissions::from_mode(0o644)).unwrap();
    let mut command = install.command(&format!("inventory --show-secrets -i hosts {given}"));
    Run::from(command.stdout(file).output().unwrap()).exits(0);
    let shown = fs::read_to_string(&path).unwrap();
    assert!(shown.contains(MARK) && shown.contains("swordfish") && !shown.contains("(redacted)"));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_error_quotes_no_secret() {
    let install = one_host(Some("3.11"));
    let given = Planted::new('a').give(&install);
    for line in [
        format!("openshift_hosted_registry_env_vars={{'COLOUR': 'a{MARK}'"),
        format!("osm_api_server_args={{'colour': [['a{MARK}']]}}"),
        format!("[nodes]\ntwo.test colour=a{MARK} size='"),
        format!("  a{MARK}'}}]"),
        "openshift_node_group_name={{ colour | upper }}x".to_owned(),
        "openshift_release={{ shape }}".to_owned(),
    ] {
        let run = install.set(&[&line]).run(&format!("check --offline {given}"));
        assert_none_in(&line, &run.exits(2).says("hosts:").text());
    }
    install.set(&["osm_cluster_network_cidr=banana"]).run("check --offline").says("=banana");
}

#[test]
fn an_inventory_that_is_all_in_a_vault_keeps_its_paths_and_names() {
    let install = example("three-hosts");
    let plain = install.json("plan --offline").exits(0).changed();
    let hosts = install.folder().join("hosts");
    fs::write(&hosts, encrypt(&fs::read_to_string(&hosts).unwrap())).unwrap();
    fs::write(install.folder().join(PASSWORD_FILE.0), PASSWORD_FILE.1).unwrap();
    let vaulted =
        install.json(&format!("plan --offline --vault-password-file {}", PASSWORD_FILE.0));
    assert_eq!(vaulted.exits(0).changed(), plain);
}
