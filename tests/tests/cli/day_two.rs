//! What the commands of day two do before they reach a host.

use std::fs;

use crate::example;

#[test]
fn without_a_terminal_nothing_is_destroyed_unasked() {
    for command in ["uninstall", "remove node1.example.com", "etcd restore file"] {
        example("three-hosts").run(command).exits(2).says("--yes").never_says("connect");
    }
}

#[test]
fn a_file_that_is_no_backup_is_refused() {
    let install = example("three-hosts");
    install.run("etcd restore absent --yes").exits(2).says("/absent: No such file");
    install
        .run("etcd restore hosts --yes")
        .exits(2)
        .says("/hosts: it is damaged")
        .never_says("connect");
}

#[test]
fn no_file_is_replaced() {
    let install = example("three-hosts");
    let before = fs::read(install.folder().join("hosts")).unwrap();
    for command in ["etcd backup", "gather"] {
        install.run(&format!("{command} hosts")).exits(2).says("exists already");
        install.run(&format!("{command} absent/file")).exits(2).says("cannot write absent/file");
    }
    assert_eq!(fs::read(install.folder().join("hosts")).unwrap(), before);
}

#[test]
fn the_only_master_is_not_removed() {
    example("three-hosts").run("remove master.example.com --yes").exits(2).says("the only master");
}

#[test]
fn images_include_those_that_only_users_pods_need() {
    let images = example("three-hosts").run("images").exits(0).stdout;
    for name in [
        "control-plane",
        "node",
        "pod",
        "deployer",
        "docker-builder",
        "haproxy-router",
        "service-catalog",
    ] {
        assert!(images.contains(&format!("/origin-{name}:v3.11")), "no {name} in {images}");
    }
    let listed = example("kubernetes").json("images").exits(0).document();
    assert!(listed["images"].to_string().contains("registry.k8s.io/etcd:"), "{listed}");
}

#[test]
fn a_dash_is_a_stream_and_never_a_terminal() {
    let install = example("three-hosts");
    for command in ["etcd backup -", "gather -", "etcd restore - --yes"] {
        install.on_terminal(command).exits(2).says("is a terminal").never_says("connect");
    }
    install.run("etcd restore - --yes").exits(2).says("has no manifest.json");
    assert!(!install.folder().join("-").exists());
}

#[test]
fn a_kubeconfig_replaces_only_a_regular_file() {
    let install = example("three-hosts");
    install.run("kubeconfig --out .").exits(2).says("not a regular file").never_says("connect");
    install.run("kubeconfig --out absent/file").exits(2).says("cannot write absent/file");
}
