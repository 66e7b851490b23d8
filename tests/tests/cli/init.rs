//! `init`.

use std::fs;

use cluster::{Deployment, Release};
use tests::Installer;

#[test]
fn what_it_writes_passes_check_for_every_release_and_size() {
    let deployments = [Deployment::Kubernetes, Deployment::Origin, Deployment::OpenshiftEnterprise];
    for (index, release) in deployments.into_iter().flat_map(Release::of).enumerate() {
        let sizes = ["--master m", "--master m --node a,b", "--master m1,m2,m3 --node a --lb lb"];
        // The newest of each kind has every size, and the others take turns.
        let is_newest = Release::of(release.deployment).last().unwrap().minor == release.minor;
        for (_, hosts) in sizes.iter().enumerate().filter(|(at, _)| is_newest || *at == index % 3) {
            let (install, (major, minor)) = (Installer::new(""), release.minor);
            let options =
                format!("--type {} --release {major}.{minor} {hosts}", release.deployment);
            fs::remove_file(install.folder().join("hosts")).unwrap();
            install.run(&format!("init {options} --domain apps.test -u ann")).exits(0);
            let mut findings = install.json("check --offline").exits(0).findings();
            findings.retain(|it| it["id"] != "end_of_life" && it["severity"] != "note");
            assert!(findings.is_empty(), "{options}: {findings:#?}");
        }
    }
}

#[test]
fn it_asks_on_a_terminal_and_again_after_a_wrong_answer() {
    let install = Installer::new("");
    let dialogue = [
        ("What to install", "origin"),
        ("Release", ""),
        ("The masters", "a b"),
        ("odd number", "M.test"),
        ("other nodes", "n1.test, n2.test"),
        ("The domain", ""),
        ("SSH user", "ann"),
    ];
    install.answering("init --out new", &dialogue).exits(0).says("plan -i new");
    let written = fs::read_to_string(install.folder().join("new")).unwrap();
    for line in ["openshift_release=\"3.11\"", "ansible_user=ann", "[etcd]\nm.test", "n2.test "] {
        assert!(written.contains(line), "{written}");
    }
}

#[test]
fn it_refuses_what_would_not_work_and_replaces_nothing() {
    let install = Installer::new("mine");
    install.run("init --master m").exits(2).says("cannot write hosts");
    assert_eq!(fs::read_to_string(install.folder().join("hosts")).unwrap(), "mine\n");
    for (options, cause) in [
        ("", "no terminal"),
        ("--master a,b", "odd number"),
        ("--master a,b,c", "give --lb"),
        ("--master a --node A", "a is named twice"),
        ("--master 'a b=c'", "no DNS name"),
        ("--master a -u '{{ b }}'", "only letters"),
        ("--master a --release 3.11", "must be one of 1."),
    ] {
        install.run(&format!("init --out new {options}")).exits(2).says(cause);
        assert!(!install.folder().join("new").exists());
    }
}
