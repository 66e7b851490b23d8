//! Configuration that goes wrong on a live cluster.

use tests::{Installer, Starts, TestLab};

struct Edit<'a> {
    host: &'a str,
    path: &'a str,
    from: &'a str,
    to: &'a str,
}

/// Makes the edit, sees it in a plan and mended by an apply, and returns what was restarted.
fn mend(lab: &TestLab, install: &Installer, Edit { host, path, from, to }: Edit) -> Vec<String> {
    let read = || lab.sh(host, &format!("cat {path}"));
    let (original, before) = (read(), Starts::of(lab));
    lab.sh(host, &format!("sed -i 's/{from}/{to}/' {path}"));
    let edited = read();
    assert_ne!(edited, original);

    let value = to.rsplit([' ', '=']).next().unwrap();
    install.run("plan --diff --exit-code").exits(10).says(path).says(value).says("restart");
    assert_eq!(read(), edited);
    install.json("apply").exits(0);
    assert_eq!(read(), original);
    install.json("plan").exits(0).changes_nothing();
    before.since(lab)
}

pub fn node_config(lab: &TestLab, install: &Installer) {
    let (host, path) = ("node1", "/etc/origin/node/node-config.yaml");
    let edit = Edit { host, path, from: "burst: 40", to: "burst: 4321" };
    assert_eq!(mend(lab, install, edit), ["node1 origin-node.service"]);
}

pub fn master_config(lab: &TestLab, install: &Installer) {
    let (host, path) = ("master1", "/etc/origin/master/master-config.yaml");
    let edit = Edit { host, path, from: "InFlight: 500", to: "InFlight: 4321" };
    let readers = ["master1 kube-system/api", "master1 kube-system/controllers"];
    assert_eq!(mend(lab, install, edit), readers);
}

pub fn etcd_conf(lab: &TestLab, install: &Installer) {
    let (host, path) = ("master1", "/etc/etcd/etcd.conf");
    let edit = Edit { host, path, from: "TIMEOUT=.*", to: "TIMEOUT=4321" };
    assert_eq!(mend(lab, install, edit), ["master1 kube-system/etcd"]);
}

pub fn crashing_api(lab: &TestLab, install: &Installer) {
    let broken = lab.installer();
    broken.set(&["osm_api_server_args={'no-such-flag': ['1']}"]);
    let failed = broken.run("apply").exits(1).says("masters/api on master1.lab.test");
    let failed = failed.says("exited with status").says("last lines of master-api");
    assert!(failed.stderr.contains("no-such-flag"), "{failed}");

    install.json("apply").exits(0);
    assert!(!lab.holds("master1", "grep no-such-flag /etc/origin/master/master-config.yaml"));
    assert_eq!(lab.cluster().ready_nodes().len(), 3);
    install.json("plan").exits(0).changes_nothing();
}
