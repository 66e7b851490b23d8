//! One cluster's life after its install, whichever product it runs. Each part begins with the
//! hosts that the one before it left.

mod backup;
mod certificates;
mod expiry;
mod report;
mod scaling;
mod uninstall;

use crate::{Cluster, Installer, Story, TestLab, retry};

const FIRST: &[&str] = &["lb", "master1", "node1"];
const GROWN: &[&str] = &["lb", "master1", "master2", "master3", "node1", "node2"];

struct Life<'a> {
    lab: &'a TestLab,
    client: &'static str,
}

/// `lab` is `ha`, and `client` is `oc` or `kubectl`.
pub fn live_through(lab: &TestLab, client: &'static str) {
    let life = &Life { lab, client };
    let bare = uninstall::Traces::of(lab, GROWN);
    lab.installer_of(FIRST).json("apply").exits(0);
    life.cluster().start_pod("kept", "node1", Cluster::SERVE);
    life.cluster().await_pod("kept");
    let mut story = Story::default();
    story.part("masters, members and a node join", || scaling::grow(life));
    story.part("certificates are renewed in use", || certificates::renew(life));
    story.part("a report holds no secret", || report::gather(life));
    story.part("the images are listed", || report::images(life));
    story.part("an expired cluster is rescued", || certificates::rescue(life));
    story.part("a backup is restored", || backup::restore(life));
    story.part("a node is drained within its budgets", || scaling::remove_node(life));
    story.part("a dead first master is removed", || scaling::remove_dead_master(life));
    story.part("a live master is removed", || scaling::remove_master(life));
    story.part("an uninstall leaves the hosts as they were", || uninstall::all(life, &bare));
    story.part("bare hosts are restored from the backup", || backup::restore_on_bare_hosts(life));
    story.part("an apply follows an uninstall", || uninstall::then_apply(life));
}

impl Life<'_> {
    fn cluster(&self) -> Cluster<'_> {
        Cluster::new(self.lab, self.client)
    }

    fn either<T>(&self, origin: T, kubernetes: T) -> T {
        if self.client == "oc" { origin } else { kubernetes }
    }

    /// Nothing is left to do, and all is healthy.
    #[track_caller]
    fn assert_settled(&self, install: &Installer) {
        install.run("plan --exit-code").exits(0);
        install.run("status").exits(0);
    }

    /// The first pod still serves, and a new one reaches it by a Service's name.
    #[track_caller]
    fn assert_serves(&self, name: &str, from: &str) {
        let cluster = self.cluster();
        cluster.start_pod(name, from, "trap exit TERM; sleep 86400 & wait");
        cluster
            .run(&format!("-n default expose pod kept --name {name} --port=80 --target-port=8080"));
        cluster.await_pod(name);
        let fetch = format!(
            "-n default exec {name} -- timeout 5 wget -qO- http://{name}.default.svc.cluster.local/"
        );
        retry("the first pod to answer", 120, || {
            let run = cluster.try_run(&fetch);
            if run.stdout.trim() == "hello" { Ok(()) } else { Err(run.to_string()) }
        });
    }
}
