//! No command touches a host of another cluster, and a host's records are no proof of ownership.

use super::Life;
use crate::Installer;

/// `master3` becomes a cluster of its own, and is then listed in this one by mistake.
pub(super) fn strangers(life: &Life) {
    let (lab, other) = (life.lab, life.lab.installer_of(&["master3"]));
    other.run("apply --phase certificates").exits(0);
    let stranger = "master3.lab.test openshift_node_group_name=node-config-compute";
    let refuses = |install: &Installer, command: &str, host: &str| {
        let run = install.run(command).exits(3).never_says("install remove");
        run.says(&format!("{host}.lab.test belongs to another cluster")).never_says("uninstall`");
    };
    let files = || lab.sh("master3", "find /etc /var/lib/install -type f -printf '%p %T@\\n'");
    let (install, before) = (&life.installer(), files());
    for groups in [&["[nodes]"][..], &["[nfs]"], &["[masters]", "[nodes]"]] {
        install.set(&Vec::from_iter(groups.iter().flat_map(|group| [group, stranger])));
        for command in ["apply", "uninstall --yes", "remove master3.lab.test --yes"] {
            refuses(install, command, "master3");
        }
    }
    refuses(install, "etcd backup mixed.tar", "master3");
    install.run("status").exits(1).says("master3.lab.test  needs to be this cluster's");
    assert_eq!(files(), before);
    // A balancer runs nothing that needs the CA.
    refuses(other.set(&["[lb]", "lb.lab.test"]), "uninstall --yes", "lb");
    other.set(&[]).run("uninstall --yes").exits(0);
    // A bare master proves nothing about the other hosts.
    other.set(&["[nodes]", &stranger.replace("master3", "node1")]);
    other.run("uninstall --yes").exits(3).says("no master holds a CA");
}

pub(super) fn lost_records(life: &Life) {
    let (lab, install) = (life.lab, &life.installer());
    lab.sh("node1", "mv /var/lib/install /root/records");
    let apply = install.json("apply");
    // The story's uninstall is held against the whole ledger.
    lab.sh(
        "node1",
        "cp -a /root/records/v1/{ledger,original} /var/lib/install/v1; rm -r /root/records",
    );
    let apply = apply.exits(0).never_says("adopt");
    assert!(apply.changes().iter().all(|it| it.host == "node1"), "{:#?}", apply.changed());
    life.assert_settled();

    let steps = apply.events("step_finished");
    let at =
        |name| steps.iter().enumerate().filter(move |(_, it)| it["step"] == name).map(|it| it.0);
    assert!(
        at("lock").max().unwrap() < at("facts").min().unwrap(),
        "a host was asked before the lock"
    );
}
