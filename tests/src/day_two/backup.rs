//! A backup puts back the cluster that it was made of.

use std::{env, fs, os::unix::fs::PermissionsExt as _, path::PathBuf};

use super::Life;

/// Beside the lab's own files, since it outlasts the installer that makes it.
fn file(life: &Life) -> PathBuf {
    env::current_dir().unwrap().join(life.lab.inventory()).with_file_name("backup.tar")
}

fn assert_as_backed_up(life: &Life) {
    assert_eq!(
        life.cluster().run("-n default get secret before -o jsonpath={.data.word}"),
        "c2F2ZWQ="
    );
    life.cluster().try_run("-n default get configmap after").exits(1).says("NotFound");
}

/// Onto a node that [`restore_on_bare_hosts`] lacks. OpenShift's run on every node.
pub(super) fn move_name_servers(life: &Life, node: &str) {
    if life.lab.is_openshift {
        return;
    }
    let name = life.lab.host(node).unwrap().name();
    let (cluster, others) = (life.cluster(), format!("-l kubernetes.io/hostname!={name}"));
    cluster.run(&format!("cordon {others}"));
    cluster.run("-n kube-system delete pods -l k8s-app=kube-dns");
    cluster
        .run("-n kube-system wait --for=condition=Ready pods -l k8s-app=kube-dns --timeout=120s");
    cluster.run(&format!("uncordon {others}"));
}

pub(super) fn restore(life: &Life) {
    let (install, cluster, file) = (&life.installer(), life.cluster(), file(life));
    let name = file.display();
    cluster.run("-n default create secret generic before --from-literal=word=saved");
    install.run(&format!("etcd backup {name}")).exits(0).says("verified");
    install.run(&format!("etcd backup {name}")).exits(2).says("exists already");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    cluster.run("-n default create configmap after");
    cluster.run("-n default delete secret before");

    let whole = fs::read(&file).unwrap();
    fs::write(install.folder().join("half"), &whole[..whole.len() / 2]).unwrap();
    install.run("etcd restore half --yes").exits(2).says("cannot restore /").says("/half: ");
    install.answering(&format!("etcd restore {name}"), &[("Type yes", "no")]).exits(130);
    cluster.run("-n default get configmap after");

    let install = life.kill_and_resume(&format!("etcd restore {name}"), "", "stop");
    install.run("status").says("Last run: etcd restore");
    assert_as_backed_up(life);
    life.assert_serves("after-restore");
    life.assert_settled();
    install.assert_state_holds_no_secret();
}

/// With one member where there were three.
pub(super) fn restore_on_bare_hosts(life: &Life) {
    let install = &life.installer();
    install.json(&format!("etcd restore {} --yes", file(life).display())).exits(0);
    assert_as_backed_up(life);
    life.assert_serves("after-loss");
}
