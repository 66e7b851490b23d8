//! Real installs of the Origin releases that `ORIGIN_3_6`, `ORIGIN_3_7`, `ORIGIN_3_9` and
//! `ORIGIN_3_10` name. The inventories in `../cli/reports` are rewritten from public bug reports.

mod adoption;
mod rotate;
mod upgrade;
mod upgrade_adopted;
mod v3_10;
mod v3_6;
mod v3_6_then_3_7;
mod v3_7;
mod v3_9;

use tests::{Developer, Installer, Options, Run, Story, TestLab, Topology, ha, verify};

fn apply(install: &Installer) -> Run {
    let run = install.json("apply").exits(0);
    eprintln!("installed in {} s", run.summary()["seconds"]);
    run
}

/// Installs the lab's own inventory with `lines`, and uses the cluster. `more` adds to the story.
fn install_and_use(
    lab: &TestLab,
    lines: &[&str],
    more: impl FnOnce(&mut Story, &Installer, &Developer),
) {
    let install = &lab.installer();
    Developer::supply(install.set(&[&[Developer::SETTINGS], lines].concat()));
    apply(install);
    let (alice, mut story) = (Developer::log_in(lab), Story::default());
    story.part("pods talk", || {
        let (oc, last) = (lab.cluster(), lab.labels().last().unwrap());
        assert_eq!(oc.ready_nodes(), lab.labels().collect::<Vec<_>>());
        oc.assert_pods_talk("master1", last);
    });
    story.part("an image is pushed, run and reached", || alice.push_run_and_reach("apps.lab.test"));
    story.part("a second apply does nothing", || ha::assert_settled(lab, install));
    story.part("verify passes", || verify::passes_with_components(lab, install));
    more(&mut story, install, &alice);
}

fn highly_available(release: &str) {
    let lab = &TestLab::origin(release, Topology::Ha, Options::default());
    let (install, mut story) = (&lab.installer(), Story::default());
    apply(install);
    story.part("the cluster works", || ha::assert_works(lab));
    story.part("a second apply does nothing", || ha::assert_settled(lab, install));
}

/// On one host, with Open vSwitch in userspace.
fn with_the_sdn(release: &str, options: Options) {
    let lab = &TestLab::origin(release, Topology::Single, options);
    let install = &lab.installer_with_sdn("openshift_enable_service_catalog=false\n");
    apply(install);
    lab.cluster().assert_pods_talk("master1", "master1");
    verify::passes_with_components(lab, install);
    ha::assert_settled(lab, install);
}

/// Puts a proxy that asks for a login in front of the registry, on master1. Returns the lines that
/// take an enterprise cluster's images from it.
fn guard_registry(lab: &TestLab) -> String {
    const PROXY: &str = "userlist users
  user puller insecure-password 'pa$$:word'
listen registry
  mode http
  bind :5001
  http-request auth realm lab unless { http_auth(users) }
  server registry registry.lab.test:5000
";
    lab.put("master1", "/root/guard.cfg", "600", PROXY);
    let from = "--repofrompath=own,http://repository.lab.test:8080/ --nogpgcheck";
    lab.sh(
        "master1",
        &format!("dnf -qy {from} install haproxy; systemd-run haproxy -n 100 -f /root/guard.cfg"),
    );
    "oreg_url=master1.lab.test:5001/openshift3/ose-${component}:${version}
openshift_docker_insecure_registries=master1.lab.test:5001,registry.lab.test:5000
oreg_auth_user=puller
oreg_auth_password=pa$$:word"
        .into()
}
