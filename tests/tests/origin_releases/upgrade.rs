//! Each hop between OpenShift's releases, and errata.

use tests::{
    Developer, Installer, Options, Story, TestLab, Topology, Visitor, Writer, eventually, release,
    upgrade::{self, assert_over, way_back},
    verify,
};

use crate::apply;

const NO_CATALOG: &str = "openshift_enable_service_catalog=false\n";

fn for_developers(install: Installer) -> Installer {
    let unchecked = "openshift_disable_check=memory_availability,disk_availability,selinux";
    Developer::supply(install.set(&[Developer::SETTINGS, unchecked]));
    install
}

fn restock(lab: &TestLab, releases: &[&str]) {
    lab.restock(&Vec::from_iter(releases.iter().copied().map(release))).unwrap();
}

/// The beginning of what the kubelet of a release reports.
fn kubelet(release: &str) -> String {
    format!("v1.{}.", release.trim_start_matches("3."))
}

/// Takes three hosts through `releases`, killed in each of `steps`, and back by the backup.
fn there_and_back(releases: &[&str], steps: &[&str]) {
    let (from, to) = (releases[0], releases[releases.len() - 1]);
    let lab = &TestLab::origin(from, Topology::Small, Options::default());
    let (old, mut story) = (&for_developers(lab.installer()), Story::default());
    apply(old);
    let alice = Developer::log_in(lab);
    alice.push("before");
    restock(lab, releases);
    let new = &for_developers(lab.installer());
    story.part("an apply points to the upgrade, whose dry run changes nothing", || {
        new.json("apply").exits(3).changes_nothing().says("install upgrade");
        new.run("upgrade --dry-run").exits(0).says(&format!("to {}", releases[1]));
        old.run("plan --exit-code").exits(0);
    });
    upgrade::killed_in(new, steps, |_| {});
    story.part("it is over", || assert_over(lab, new, &kubelet(to)));
    story.part("the registry has kept its images", || alice.pull("before"));
    story.part("verify passes", || verify::passes_with_components(lab, new));
    story.part("the backup leads back", || {
        lab.cluster().run("create configmap after");
        old.json("apply").exits(3).changes_nothing();
        let backups = lab.sh("master1", "ls /var/lib/install-backups/before-upgrade-*");
        let first = backups.lines().next().unwrap();
        old.run(&format!("etcd restore master1.lab.test:{first} --yes")).exits(0);
        assert_over(lab, old, &kubelet(from));
        lab.cluster().try_run("get configmap after").exits(1);
        // The nodes' proxies may still have the address that the registry had in the backup.
        let registry = "curl -ksS -m 5 https://docker-registry.default.svc:5000/healthz";
        eventually("the registry's Service to answer", 60, || lab.holds("node1", registry));
        alice.pull("before");
    });
}

/// On one host, with Open vSwitch in userspace.
fn with_the_sdn(releases: [&str; 2]) -> (TestLab, Installer) {
    let lab = TestLab::origin(releases[0], Topology::Single, Options::default());
    apply(&lab.installer_with_sdn(NO_CATALOG));
    restock(&lab, &releases);
    let install = lab.installer_with_sdn(NO_CATALOG);
    (lab, install)
}

#[test]
#[ignore = "needs ORIGIN_3_6 and ORIGIN_3_7"]
fn to_3_7() {
    there_and_back(&["3.6", "3.7"], &["migrate", "kubelet"]);
}

#[test]
#[ignore = "needs ORIGIN_3_7, ORIGIN_3_8 and ORIGIN_3_9"]
fn to_3_9_by_way_of_3_8() {
    there_and_back(&["3.7", "3.8", "3.9"], &["servers", "drain"]);
}

#[test]
#[ignore = "needs ORIGIN_3_9 and ORIGIN_3_10"]
fn to_3_10() {
    there_and_back(&["3.9", "3.10"], &["prepare", "kubelet", "tidy"]);
}

#[test]
#[ignore = "needs ORIGIN_3_9 and ORIGIN_3_10"]
fn to_3_10_with_the_sdn() {
    let (lab, install) = &with_the_sdn(["3.9", "3.10"]);
    install.run("upgrade --yes").exits(0).says("is not put back");
    assert_over(lab, install, "v1.10.");
    lab.cluster().assert_pods_talk("master1", "master1");
}

#[test]
#[ignore = "needs ORIGIN_3_7, ORIGIN_3_8, ORIGIN_3_9 and ORIGIN_3_10"]
fn containers_go_to_3_9_and_then_to_packages() {
    let options = Options { containerized: true, ..Options::default() };
    let (lab, mut story) = (&TestLab::origin("3.7", Topology::Single, options), Story::default());
    let installer = || lab.installer_with_sdn(NO_CATALOG);
    let running = || lab.sh("master1", "docker ps --format '{{.Names}}' | sed /^k8s_/d | sort");
    apply(&installer());
    let containers = running();
    restock(lab, &["3.7", "3.8", "3.9"]);
    let old = &installer();
    upgrade::killed_in(old, &["servers"], |_| {});
    story.part("3.9 runs in containers", || {
        assert_over(lab, old, "v1.9.");
        assert_eq!(running(), containers);
    });
    restock(lab, &["3.9", "3.10"]);
    let new = &installer();
    let run = new.run("upgrade --yes").exits(0);
    story.part("3.10 runs from packages", || {
        assert_over(lab, new, "v1.10.");
        assert_eq!(running(), "");
        assert_eq!(lab.sh("master1", "command -v oc"), "/usr/bin/oc");
        lab.cluster().assert_pods_talk("master1", "master1");
    });
    story.part("the backup leads back", || {
        old.run(&way_back(&run)).exits(0);
        assert_over(lab, old, "v1.9.");
        assert_eq!(running(), containers);
        assert_eq!(lab.sh("master1", "rpm -qa 'origin*' | sed /excluder/d"), "");
    });
}

#[test]
#[ignore = "needs ORIGIN_3_10 and ORIGIN_3_11"]
fn to_3_11_with_the_sdn_and_then_errata() {
    let ((lab, install), mut story) = (&with_the_sdn(["3.10", "3.11"]), Story::default());
    story.part("an edited constraint stops it", || {
        let allow = |it| format!(r#"patch scc restricted -p '{{"allowHostPorts": {it}}}'"#);
        lab.cluster().run(&allow(true));
        let refused = install.json("upgrade --yes");
        lab.cluster().run(&allow(false));
        refused.exits(3).changes_nothing().says("restricted");
    });
    install.run("upgrade --yes").exits(0).says("from 3.10.0 to 3.11");
    story.part("it is over, and pods talk", || {
        assert_over(lab, install, "v1.11.");
        lab.cluster().assert_pods_talk("master1", "master1");
    });
    story.part("errata are taken once they are named, and undone", || {
        restock(lab, &["3.11", "3.11"]);
        let has = || lab.sh("master1", "rpm -q --qf '%{VERSION} ' origin-node; grep -o 'plane:v.*' /etc/origin/node/pods/apiserver.yaml");
        install.json("upgrade --yes").exits(0).changes_nothing().says("names no patch release");
        install.set(&["openshift_pkg_version=-3.11.1"]);
        install.run("upgrade --yes").exits(3).says("set openshift_image_tag=v3.11.1");
        install.set(&["openshift_release=3.11.1"]);
        let run = install.run("upgrade --yes").exits(0).says("from 3.11.0 to 3.11.1");
        assert_eq!(has(), "3.11.1 plane:v3.11.1");
        assert_over(lab, install, "v1.11.");
        install.set(&["openshift_release=3.11.0"]).run(&way_back(&run)).exits(0);
        assert_eq!(has(), "3.11.0 plane:v3.11.0");
    });
}

#[test]
#[ignore = "needs ORIGIN_3_10 and ORIGIN_3_11"]
fn to_3_11_on_three_masters_in_use() {
    let lab = &TestLab::origin("3.10", Topology::Ha, Options::default());
    let (old, mut story) = (&lab.installer(), Story::default());
    apply(old);
    let (visitor, writer) = (Visitor::new(lab), Writer::new(lab, old));
    restock(lab, &["3.10", "3.11"]);
    let install = &lab.installer();
    story.part("it is upgraded, though killed in each stage", || {
        let steps = ["fetch", "backup", "migrate", "api", "drain", "kubelet", "uncordon", "policy"];
        let upgrade = || upgrade::killed_in(install, &steps, |_| {});
        visitor.assert_served_during(|| drop(writer.assert_loses_nothing_in("upgrade", upgrade)));
    });
    story.part("it is over", || assert_over(lab, install, "v1.11."));
    story.part("it has the files of a fresh cluster", || {
        // A kubelet names its certificates by the time that it gets them.
        let paths = || {
            let all = upgrade::paths(lab, "/etc/{origin,etcd,sysconfig}").into_iter();
            std::collections::BTreeSet::from_iter(
                all.filter(|it| !it.contains("/certificates/kubelet-")),
            )
        };
        let upgraded = paths();
        install.run("uninstall --yes").exits(0);
        apply(install);
        assert_eq!(Vec::from_iter(upgraded.symmetric_difference(&paths())), [""; 0]);
    });
}
