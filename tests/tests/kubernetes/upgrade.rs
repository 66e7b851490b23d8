//! Upgrades, reboots and restarts, and the ways back from them.

use std::time::Instant;

use serde_json::json;
use tests::{
    Flavour, Installer, Kubernetes, Options, Starts, Story, TestLab, Topology, Visitor, Writer,
    upgrade::{self, cordoned, way_back},
};

use crate::backups;

const NEWEST: &str = "kubernetes_version=1.34";
/// Serves an API that 1.34 removes.
const OLD_API: &str =
    "osm_api_server_args={'runtime-config': ['admissionregistration.k8s.io/v1beta1=true']}";

fn lab_of(topology: Topology, release: Kubernetes) -> TestLab {
    let options = Options { kubernetes: Some(release), ..Options::default() };
    TestLab::up_with(topology, Flavour::Kubernetes, options)
}

#[test]
fn one_host_is_upgraded_and_has_ways_back() {
    let lab = &lab_of(Topology::Single, Kubernetes::V1_33);
    let (install, mut story) = (&lab.installer(), Story::default());
    install.run("apply").exits(0);
    story.part("a flag that stops the API is taken back", || bad_flag(lab, install));
    story
        .long_part("a kubelet that fails gets its old packages back", || bad_kubelet(lab, install));
    let mut restore = String::new();
    story.part("the upgrade takes one command", || {
        install.set(&[NEWEST]).run("apply").exits(3).says("run `install upgrade`");
        lab.cluster().run("create configmap before");
        let run = install.run("upgrade --yes").exits(0).says("from 1.33.4 to 1.34.3");
        restore = way_back(&run);
        assert_runs(lab, install, "1.34.3");
    });
    story.long_part("the command that it gave leads back", || {
        lab.cluster().run("create configmap after");
        install.set(&[]).run("upgrade --yes").exits(3).says("asks for the older 1.33.4");
        install.run(&restore).exits(0);
        assert_runs(lab, install, "1.33.4");
        lab.cluster().run("get configmap before");
        lab.cluster().try_run("get configmap after").exits(1);
    });
    story.long_part("backups are scheduled and pruned", || backups::scheduled(lab, install));
    story.long_part("an encrypted backup restores", || backups::encrypted(lab, install));
    story.long_part("its servers restart", || restart(lab, install));
}

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn three_masters_are_upgraded_and_rebooted_while_in_use() {
    let lab = &lab_of(Topology::Ha, Kubernetes::V1_32);
    let (install, mut story) = (&lab.installer(), Story::default());
    install.set(&[OLD_API]).run("apply").exits(0);
    let (visitor, writer, files) = (Visitor::new(lab), Writer::new(lab, install), paths(lab));
    install.set(&[NEWEST]);
    story.part("what stands in the way is named first", || obstacles(lab, install));
    story.part("two releases on, though it is killed in each stage", || {
        let upgrade = || killed_in_each_stage(install);
        visitor.assert_served_during(|| drop(writer.assert_loses_nothing_in("upgrade", upgrade)));
        assert_runs(lab, install, "1.34.3");
        assert_eq!(paths(lab), files);
    });
    story.part("every host is rebooted", || {
        let before = Starts::of(lab);
        let reboot = || drop(install.run("reboot --yes --limit '!lb.lab.test'").exits(0));
        visitor.assert_served_during(|| writer.assert_undisturbed_by("reboot", reboot));
        install.run("reboot --yes --limit lb.lab.test").exits(0);
        let started = before.since(lab);
        assert!(
            lab.labels().all(|host| started.contains(&format!("{host} ssh.service"))),
            "{started:?}"
        );
        assert_runs(lab, install, "1.34.3");
    });
    story.part("a node that the operator cordoned stays so", || {
        lab.cluster().run("cordon node1.lab.test");
        install.run("restart --yes --batch 100% --limit 'node?.*'").exits(0);
        assert_eq!(cordoned(lab), ["node1.lab.test"]);
        lab.cluster().run("uncordon node1.lab.test");
    });
    story.part("only a host that needs it is updated and rebooted", || if_needed(lab, install));
}

/// All is at `version` and healthy, no node is cordoned, and there is nothing left to do.
#[track_caller]
fn assert_runs(lab: &TestLab, install: &Installer, version: &str) {
    for host in install.json("version").exits(0).document()["hosts"].as_array().unwrap() {
        let is_master = host["host"].as_str().unwrap().starts_with("master");
        assert!(!is_master || host["control_plane"] == json!([version]), "{host}");
    }
    upgrade::assert_over(lab, install, &format!("v{version}"));
}

fn paths(lab: &TestLab) -> Vec<String> {
    upgrade::paths(lab, "/etc/{kubernetes,containerd}")
}

fn bad_flag(lab: &TestLab, install: &Installer) {
    let began = Instant::now();
    let run = install.set(&["osm_api_server_args={'no-such-flag': ['1']}"]).run("apply");
    install.set(&[]);
    lab.cluster().run("get --raw /readyz");
    eprintln!("the API answered again {:.0?} after the apply began", began.elapsed());
    run.exits(1)
        .says("unknown flag: --no-such-flag")
        .says("kube-apiserver.yaml; the host is as healthy as it was");
    assert!(!install.json("plan").exits(0).changed().iter().any(|it| it.contains("apiserver")));
    install.run("apply").exits(0);
}

fn bad_kubelet(lab: &TestLab, install: &Installer) {
    let refuse_newer = "[Service]\nExecStartPre=/bin/sh -c '! kubelet --version | grep v1.34'\n";
    let drop_in = "/etc/systemd/system/kubelet.service.d/90-test.conf";
    lab.put("master1", drop_in, "644", refuse_newer);
    let run = install.set(&[NEWEST]).run("upgrade --yes");
    let has =
        lab.sh("master1", &format!("rm {drop_in}; systemctl is-active kubelet; kubelet --version"));
    let run = run.exits(1).says("kubelet-1.33.4").says("the host is as healthy as it was");
    assert_eq!(has, "active\nKubernetes v1.33.4");
    install.run("status").exits(1).says("the control plane runs 1.34.3, and the nodes 1.33.4");
    install.set(&[]).run("apply").exits(3).says("would go back to 1.33.4");
    install.run(&way_back(&run)).exits(0);
}

fn restart(lab: &TestLab, install: &Installer) {
    let before = Starts::of(lab);
    install.run("restart --yes").exits(0);
    let started = before.since(lab);
    for name in [
        "containerd.service",
        "kubelet.service",
        "kube-system/etcd",
        "kube-system/kube-apiserver",
        "kube-system/kube-scheduler",
    ] {
        assert!(started.contains(&format!("master1 {name}")), "no {name} in {started:?}");
    }
    install.run("plan --exit-code").exits(0);
}

fn obstacles(lab: &TestLab, install: &Installer) {
    let cluster = lab.cluster();
    cluster
        .run("-n default create poddisruptionbudget strict --selector app=shop --min-available=2");
    let rules = json!([{ "apiGroups": ["none"], "apiVersions": ["v1"], "resources": ["x"], "operations": ["CREATE"] }]);
    cluster.create("", &json!({
        "apiVersion": "admissionregistration.k8s.io/v1beta1",
        "kind": "ValidatingAdmissionPolicy",
        "metadata": { "name": "dated" },
        "spec": { "matchConstraints": { "resourceRules": rules }, "validations": [{ "expression": "true" }] },
    }));
    lab.sh("node2", "systemctl stop kubelet");
    let refused = install.run("upgrade --yes");
    lab.sh("node2", "systemctl start kubelet");
    refused
        .exits(3)
        .says("node2.lab.test needs the kubelet to answer")
        .says("every pod is needed by: default/strict")
        .says("validatingadmissionpolicies/dated, written as")
        .says("kubernetes-admin (kubectl/");
    assert!(!lab.holds("master1", "ctr -n k8s.io images ls -q | grep v1.33"));

    let stalled = install.run("restart --yes --limit 'node?.*' --drain-timeout 5");
    cluster.run("-n default delete poddisruptionbudget strict");
    stalled.exits(1).says("disruption budget");
    assert!(lab.labels().all(|host| !lab.holds(host, "test -e /var/lib/install/v1/turn")));
    assert_eq!(cordoned(lab), [""; 0]);

    install.run("upgrade --dry-run").exits(0)
        .says("from 1.32.3 to 1.33.4 for the control plane, then 1.34.3 for the control plane and the kubelets")
        .says("kube-apiserver:v1.33.4").says("kube-apiserver:v1.34.3").says("go to kubelet-1.34.3");
}

fn killed_in_each_stage(install: &Installer) {
    let steps =
        ["fetch", "backup", "api", "controllers", "drain", "kubelet", "uncordon", "services"];
    upgrade::killed_in(install, &steps, |step| {
        if step == "controllers" {
            install.run("status").exits(1).says("needs one release").says("upgrade, is unfinished");
        }
    });
}

fn if_needed(lab: &TestLab, install: &Installer) {
    const KERNEL: &str = r"printf '%s\n' 'Name: kernel' 'Version: 9' 'Release: 1' 'Summary: s' 'License: none' \
        'BuildArch: noarch' '%description' '%files' >/root/kernel.spec
        rpmbuild -bb --quiet /root/kernel.spec; rpm -i /root/rpmbuild/RPMS/noarch/kernel-9-1.noarch.rpm";
    install.json("reboot --yes --update --if-needed").exits(0).changes_nothing();
    lab.sh("node2", KERNEL);
    let run = install.json("reboot --yes --update --if-needed").exits(0);
    assert!(run.changed().contains(&"node2 restart of the host".into()), "{run}");
    assert!(run.changes().iter().all(|it| it.host == "node2"), "{run}");
    install.json("reboot --yes --if-needed").exits(0).changes_nothing();
}
