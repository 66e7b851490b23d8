//! `gather` and `images`.

use std::{collections::BTreeSet, process::Command};

use super::Life;
use crate::{Cluster, Run, assert_no_secret, files_under};

pub(super) fn gather(life: &Life) {
    let install = life.installer();
    install.set(&["my_own_password=hunter2"]).run("plan").exits(0);
    install.run("gather report.tar.gz").exits(0);
    let unpack = "mkdir report && tar -xzf report.tar.gz -C report --strip-components=1";
    Run::from(
        Command::new("sh").args(["-c", unpack]).current_dir(install.folder()).output().unwrap(),
    )
    .exits(0);
    let files = files_under(&install.folder().join("report"));
    for (name, words) in [
        ("about.json", "my_own_password"),
        ("certificates.txt", "peer.crt"),
        ("hosts/node1.lab.test/facts.txt", "kernel"),
        ("etcd-master1.lab.test.log", "raft"),
        ("haproxy.cfg", "server"),
        ("api/nodes.json", "KubeletReady"),
        ("runs/", "initialize"),
    ] {
        let found = files
            .iter()
            .any(|(path, text)| path.to_string_lossy().contains(name) && text.contains(words));
        assert!(found, "no {name} with {words} in {:#?}", files.keys());
    }
    for (path, text) in &files {
        assert_no_secret(&path.to_string_lossy(), text);
        assert!(!text.contains("hunter2"), "{}", path.display());
    }
}

pub(super) fn images(life: &Life) {
    let listed = life.installer().run("images").exits(0).stdout;
    let running =
        life.cluster().run("get pods --all-namespaces -o jsonpath={..spec.containers[*].image}");
    let unlisted: BTreeSet<_> =
        running.split(' ').filter(|image| listed.lines().all(|it| it != *image)).collect();
    assert_eq!(unlisted, [Cluster::IMAGE].into());
}
