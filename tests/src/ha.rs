//! What a highly available cluster owes, whichever product it runs.

use std::process::Command;

use crate::{Installer, Run, Starts, TestLab, Writer, eventually, retry};

pub fn assert_works(lab: &TestLab) {
    let cluster = lab.cluster();
    assert_eq!(cluster.ready_nodes(), ["master1", "master2", "master3", "node1", "node2"]);
    cluster.assert_pods_talk("node1", "node2");

    // Where a node forwards nothing by default, its pods answer other nodes and no stranger.
    let server = cluster.await_pod("server-node1-node2");
    let fetch = format!("curl -sS -m 3 http://{server}:8080/");
    let policy = lab.sh("node2", "iptables -S FORWARD | sed -n 1p; iptables -P FORWARD DROP");
    lab.sh("nfs", &format!("ip route add {server} via {}", lab.address("node2").unwrap()));
    let answered = ["master1", "nfs"].map(|host| lab.holds(host, &fetch));
    lab.sh("nfs", &format!("ip route del {server}"));
    lab.sh("node2", &format!("iptables {policy}"));
    assert_eq!(answered, [true, false]);
}

pub fn assert_settled(lab: &TestLab, install: &Installer) {
    let before = Starts::of(lab);
    install.json("apply").exits(0).changes_nothing();
    install.run("plan --exit-code").exits(0);
    assert_eq!(before.since(lab), [""; 0]);
}

/// Who founded a cluster of three etcd members. Its ID is made from theirs.
#[derive(Clone, Copy, PartialEq)]
pub enum Founders {
    All,
    /// A cluster that it founds again has the same ID, so it hears the leader and crashes.
    TheFirst,
}

/// The first of three members loses its data twice: as it is set up, and then with settings that
/// let it found a cluster of its own.
pub fn assert_members_rejoin(lab: &TestLab, install: &Installer, founders: Founders) {
    let writer = Writer::new(lab, install);
    let settings = if lab.is_openshift {
        "/etc/etcd/etcd.conf"
    } else {
        "/etc/kubernetes/manifests/etcd.yaml"
    };
    // The kubelet is stopped, so that an edit of the settings takes effect at the next boot.
    let kubelet = if lab.is_openshift { "origin-node" } else { "kubelet" };
    let lose_data = |edit: &str| {
        let wipe = "pkill -STOP -x etcd; rm -r /var/lib/etcd/*";
        lab.sh(
            "master1",
            &format!("systemctl stop {kubelet}; sed -i -E '{edit}' {settings}; {wipe}"),
        );
        lab.stop("master1").unwrap();
        lab.start("master1").unwrap();
    };

    let mend = || {
        install.json("apply").exits(0);
        retry("the cluster to be healthy", 180, || {
            install.run("status").ok_if(|it| it.code == Some(0))
        });
        assert!(lab.holds("master1", "grep -rqa before-the-loss /var/lib/etcd/member"));
    };
    writer.assert_writes("before-the-loss");
    for master in ["master1", "master2", "master3"] {
        assert!(
            lab.holds(master, &format!("grep -i state=existing {settings}")),
            "{master} may found"
        );
    }

    lose_data("");
    let has_tried = "cat /var/log/containers/*etcd*; docker ps -aq | xargs -n 1 docker logs";
    let has_failed = format!(
        "{{ {has_tried}; }} 2>&1 | grep -cE 'cannot fetch cluster info|log corrupted' | grep -v ^0"
    );
    eventually("the member to fail", 180, || {
        lab.holds("master1", &format!("set +eo pipefail; {has_failed}"))
    });
    mend();

    let founds = r"s/(state=)existing/\1new/I; s/(initial.cluster=).*(master1[^,]*2380).*/\1\2/I";
    lose_data(founds);
    let mut signs = vec!["is in the cluster", "has the members"];
    if founders == Founders::TheFirst {
        eventually("the member to found a cluster", 180, || {
            lab.holds("master1", "ls /var/lib/etcd/member/wal/*.wal")
        });
        signs.push("master1.lab.test exited with status 2");
    }
    retry("status to see the stray member", 180, || {
        install.run("status").ok_if(|run| signs.iter().any(|it| run.stdout.contains(it)))
    })
    .exits(1);
    let backup = install.run("etcd backup split.tar").exits(0);
    if founders == Founders::All {
        backup.says("master1.lab.test has other data");
    }
    let search = "tar -xOf split.tar snapshot.db.gz | gunzip | grep -ac before-the-loss";
    let found = Command::new("sh").args(["-c", search]).current_dir(install.folder()).output();
    Run::from(found.unwrap()).exits(0);
    mend();
    assert!(lab.holds("master1", "ls -d /var/lib/etcd/member.before-*"));
}

/// The first master, since it is the one that installers tend to lean on.
pub fn assert_survives_a_master(lab: &TestLab, install: &Installer) {
    let writer = Writer::new(lab, install);
    lab.stop("master1").unwrap();
    writer.assert_writes("without-master1");
    install.run("apply").exits(4).says("master1");
    for limit in ["node1", "master2"] {
        let plan = install.json(&format!("plan --limit {limit}.lab.test")).exits(0);
        let own = Vec::from_iter(plan.changes().into_iter().filter(|it| it.host == limit));
        assert_eq!(own, [], "{}", plan.says("master1.lab.test is outside --limit"));
    }
    install.run("status").exits(4).says("unknown, and needs a connection");
    lab.start("master1").unwrap();
    // A component's pod may be backing off for a while, having started before what it needs.
    for command in ["status", "plan --exit-code"] {
        retry("the cluster to be healthy again", 400, || {
            install.run(command).ok_if(|run| run.code == Some(0))
        });
    }
    install.json("apply").exits(0).changes_nothing();
}
