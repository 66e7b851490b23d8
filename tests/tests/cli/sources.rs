//! Inventories in their other forms, and vaults, through the command line.

use std::{fs, path::PathBuf};

use serde_json::Value;
use tests::{Installer, Run};

use crate::example;

fn case(name: &str) -> PathBuf {
    xtask::workspace().join("crates/inventory/tests/cases").join(name)
}

#[test]
fn a_vault_opens_with_a_file_a_variable_or_a_typed_password() {
    let (case, install) = (case("vault-whole-file"), Installer::new(""));
    let expected: Value =
        serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
    let (hosts, file) = (case.join("hosts"), case.join("vault-pass"));
    let command = || {
        let mut command = install.command("inventory --show-secrets --output json -i");
        command.arg(&hosts);
        command
    };
    let run = |command: &mut std::process::Command| Run::from(command.output().unwrap());

    run(&mut command()).exits(2).says("--vault-password-file or --ask-vault-pass");
    assert_eq!(
        run(command().arg("--vault-password-file").arg(&file)).exits(0).document(),
        expected
    );
    assert_eq!(
        run(command().env("ANSIBLE_VAULT_PASSWORD_FILE", &file)).exits(0).document(),
        expected
    );

    let arguments =
        format!("inventory --ask-vault-pass -i {}", host::quote(&hosts.to_string_lossy()));
    let typed = |password: &str| install.answering(&arguments, &[("Vault password: ", password)]);
    typed(fs::read_to_string(&file).unwrap().trim()).exits(0).says("hostvars");
    typed("wrong").exits(2).says("the vault password is wrong");
}

#[test]
fn yaml_with_variable_folders_and_templates_plans_like_its_ini_twin() {
    let ini = Installer::new(
        "[masters]\nm\n[nodes]\nm openshift_node_group_name=node-config-all-in-one\n[all:vars]\n\
         openshift_deployment_type=kubernetes\nkubernetes_version=1.34\nopenshift_master_default_subdomain=apps.m.test\n",
    );
    let yaml = Installer::new("masters:\n  hosts:\n    m:\nnodes:\n  children:\n    masters:\n");
    for (path, text) in [
        (
            "group_vars/all.yml",
            "openshift_deployment_type: kubernetes\nopenshift_master_default_subdomain: 'apps.{{ inventory_hostname }}.{{ zone }}'",
        ),
        (
            "host_vars/m",
            "openshift_node_group_name: \"node-config-{{ 'all in one' | replace(' ', '-') }}\"",
        ),
        ("extra.yml", "zone: test\nkubernetes_version: 1.34"),
    ] {
        let path = yaml.folder().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let planned = |install: &Installer, more| {
        let changes =
            install.json(&format!("plan --offline --diff {more}")).exits(0).says("apps.m.test");
        changes.changed()
    };
    assert_eq!(planned(&yaml, "-e @extra.yml"), planned(&ini, ""));
}

#[test]
fn an_offline_run_says_that_facts_are_stand_ins() {
    let install = example("three-hosts");
    install.set(&["openshift_ip={{ ansible_eth1.ipv4.address }}"]);
    install
        .run("check --offline")
        .exits(0)
        .says("openshift_ip uses facts of hosts, which have stand-ins");
}
