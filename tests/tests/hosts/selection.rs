//! What keeps a run from a host: the checks, `--phase` and `--limit`.

use std::fs;

use tests::{Installer, Story, Topology};

use crate::{APPLY, lab};

#[test]
fn a_failed_check_changes_nothing() {
    let lab = lab(Topology::Single);
    let install = lab.installer();
    install.set(&[
        "openshift_disable_check=",
        "openshift_check_min_host_memory_gb=100000",
        "openshift_check_min_host_disk_gb=100000",
    ]);
    let checked = lab.assert_untouched_by(|| install.json("check")).exits(3).document();
    for id in ["memory_availability", "disk_availability"] {
        let finding = checked["findings"].as_array().unwrap().iter().find(|f| f["id"] == id);
        assert!(finding.is_some_and(|f| f["host"] == "master1.lab.test"), "{checked:#}");
    }
    // The lock is taken first, so that what is checked stays true.
    install.run("apply").exits(3).says("master1.lab.test has").says("GiB of memory");
    lab.assert_untouched_by(|| install.json("apply")).exits(3).changes_nothing();
    assert!(!lab.holds("master1", "ls -d /var/lib/install || ls /etc/yum.repos.d/*"));

    install.set(&[]).run("check").exits(0);
    lab.put("master1", "/etc/os-release", "644", "ID=debian\nVERSION_ID=12\n");
    install.json("apply").exits(3).changes_nothing().says("debian");
}

#[test]
fn the_order_of_masters_changes_nothing() {
    let lab = lab(Topology::Small);
    let with = |masters: &str| {
        let inventory = fs::read_to_string(lab.inventory()).unwrap();
        Installer::new(
            inventory.replace("[masters]\nmaster1.lab.test", &format!("[masters]\n{masters}")),
        )
    };
    with("master1.lab.test\nnode1.lab.test\nnode2.lab.test").run(APPLY).exits(0);
    let reordered = with("node2.lab.test\nnode1.lab.test\nmaster1.lab.test");
    reordered.json(APPLY).exits(0).changes_nothing();
    let with_members = reordered.set(&["[etcd]", "node1.lab.test", "node2.lab.test"]);
    with_members
        .run("remove master1.lab.test --yes")
        .exits(3)
        .says("reach the API by the name master1");
}

#[test]
fn a_cluster_of_another_installer_is_not_uninstalled() {
    let lab = lab(Topology::Single);
    let install = lab.installer();
    install.run(APPLY).exits(0);
    lab.sh("master1", "rm -r /var/lib/install; mkdir -p /etc/ansible/facts.d; : >/etc/ansible/facts.d/openshift.fact");
    install.json("uninstall --yes").exits(3).changes_nothing().says("--adopt");
}

#[test]
fn a_run_keeps_to_its_selection() {
    let lab = lab(Topology::Small);
    let (install, mut story) = (lab.installer(), Story::default());
    story.part("a needed phase is named", || {
        let run = install.json("apply --phase etcd").exits(1).changes_nothing();
        run.says("is needed and not done")
            .says("--phase prerequisites")
            .says("--phase certificates");
    });
    story.part("a needed host is named", || {
        let run = install.run(&format!("{APPLY} --limit node1.lab.test")).exits(1);
        run.says("certificates/authorities on master1.lab.test").says("is not selected");
        assert!(!lab.holds("node1", "test -e /etc/origin"));
    });
    story.part("a host that is left out is not even asked", || {
        lab.stop("node2").unwrap();
        install.json(&format!("{APPLY} --limit masters")).exits(0);
        assert!(!lab.holds("node1", "test -e /etc/origin"));
        let run = install.json(&format!("{APPLY} --limit 'nodes:!masters:!node2*'")).exits(0);
        assert_eq!(run.changed(), ["node1 create /etc/origin/node/client-ca.crt"]);
    });
    story.part("the one key of a preview reaches no host", || {
        let keys =
            "cd /etc/origin/master; ! cmp -s admin.key master.server.key && grep -q RSA admin.key";
        assert!(lab.holds("master1", keys));
    });
    story.part("the critical path is shown", || {
        let run = install.json(&format!("{APPLY} --limit masters --timings")).exits(0);
        let timings = &run.events("timings")[0];
        let steps = Vec::from_iter(
            timings["critical_path"].as_array().unwrap().iter().map(|it| &it["step"]),
        );
        assert_eq!(steps[0], "connect");
        assert_eq!(steps[steps.len() - 2..], ["authorities", "issue"]);
        let trace = fs::read_to_string(timings["trace"].as_str().unwrap()).unwrap();
        assert!(trace.contains("certificates/issue on master1.lab.test"));
        install.run(&format!("{APPLY} --limit masters --timings")).exits(0).says("CRITICAL PATH");
    });
}
