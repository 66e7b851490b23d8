//! `gather` and `images`.

use std::{collections::BTreeSet, process::Command};

use super::Life;
use crate::{Cluster, Run, assert_no_secret, eventually, files_under};

pub(super) fn gather(life: &Life) {
    let install = life.installer();
    install.set(&["my_own_password=hunter2"]).run("plan").exits(0);
    let crashed = crash(life);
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
        (crashed, "goroutine "),
        (life.either("controller.yaml", "kube-scheduler.yaml"), "hostNetwork"),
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

/// Has a server dump its stacks and end, and names its log once it runs again.
fn crash(life: &Life) -> &'static str {
    let (server, log) = life.either(
        ("-f '[o]penshift start master controllers'", "controllers"),
        ("-x kube-scheduler", "kube-scheduler"),
    );
    let old = life.lab.sh("master1", &format!("pgrep {server}; pkill -QUIT {server}"));
    let restarted = format!("pgrep {server} | grep -vxF '{}'", old.trim());
    eventually("the server to start again", 90, || life.lab.holds("master1", &restarted));
    log
}

pub(super) fn images(life: &Life) {
    let listed = life.installer().run("images").exits(0).stdout;
    let running =
        life.cluster().run("get pods --all-namespaces -o jsonpath={..spec.containers[*].image}");
    let unlisted: BTreeSet<_> =
        running.split(' ').filter(|image| listed.lines().all(|it| it != *image)).collect();
    assert_eq!(unlisted, [Cluster::IMAGE].into());
}
