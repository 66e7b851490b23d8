//! `install verify`, on a sound cluster and on one with each fault, whichever product it runs.

use crate::{Installer, Run, TestLab, eventually, retry};

/// Returns the steps that passed, as `STEP HOST`.
#[track_caller]
pub fn passes(lab: &TestLab, install: &Installer) -> Vec<String> {
    let run = install.json("verify").exits(0);
    assert_nothing_is_left(lab);
    let text = |it: &serde_json::Value| it.as_str().unwrap_or_default().to_owned();
    let steps = run.events("step_finished").into_iter().filter(|it| it["phase"] == "verify");
    let steps =
        Vec::from_iter(steps.map(|it| format!("{} {}", text(&it["step"]), text(&it["host"]))));
    for step in ["pod to pod", "services and dns", "logs and exec"] {
        assert!(steps.contains(&format!("{step} master1.lab.test")), "no {step}: {steps:?}");
    }
    steps
}

/// Like [`passes`], on a cluster with a router and a registry. It is no run that `status` tells of.
#[track_caller]
pub fn passes_with_components(lab: &TestLab, install: &Installer) {
    let steps = passes(lab, install);
    assert!(
        ["router ", "pull master1.lab.test"].iter().all(|it| steps.contains(&it.to_string())),
        "{steps:?}"
    );
    let images = "if command -v docker; then docker images; else ctr -n k8s.io images ls -q; fi";
    assert!(!lab.sh("master1", images).contains("install-verify"));
    install.run("status").says("Last run: ").never_says("Last run: verify");
}

pub fn cleans_up_after_a_kill(lab: &TestLab, install: &Installer) {
    let mut run = install.spawn("verify --output json");
    run.await_event("change", |it| it["step"] == "pod");
    run.signal("STOP");
    let pods = lab.cluster().run("get pods --all-namespaces -l app=server");
    assert!(pods.contains("install-verify-"), "{pods}");
    run.kill();
    assert_nothing_is_left(lab);
    install.run("resume --dry-run").never_says("verify");
}

#[track_caller]
pub fn assert_nothing_is_left(lab: &TestLab) {
    retry("the test's namespace to go", 180, || {
        lab.cluster()
            .try_run("get namespaces")
            .ok_if(|it| it.code == Some(0) && !it.stdout.contains("install-verify"))
    });
    eventually("its unit to end", 30, || {
        lab.sh("master1", "systemctl list-units --no-legend 'install-verify-*'").is_empty()
    });
}

/// Runs `work` while `host` drops the packets that `rule` matches, before any other rule sees them.
pub fn while_dropping<T>(lab: &TestLab, host: &str, rule: &str, work: impl FnOnce() -> T) -> T {
    lab.sh(host, &format!("iptables -w -t raw -I PREROUTING {rule} -j DROP"));
    let result = work();
    lab.sh(host, &format!("iptables -w -t raw -D PREROUTING {rule} -j DROP"));
    result
}

/// The match for packets from the pods of `node`.
pub fn from_pods_of(lab: &TestLab, node: &str) -> String {
    format!(
        "-s {}",
        lab.cluster().run(&format!("get node {node}.lab.test -o jsonpath={{.spec.podCIDR}}"))
    )
}

/// The causes of a run's failures, sorted.
pub fn causes(run: Run) -> Vec<String> {
    let failed =
        run.exits(1).events("step_finished").into_iter().filter(|it| it["status"] == "failed");
    let mut causes =
        Vec::from_iter(failed.map(|it| it["cause"].as_str().unwrap().replace(".lab.test", "")));
    causes.sort();
    causes
}

#[track_caller]
pub fn assert_named(causes: &[String], words: &str) {
    assert!(causes.iter().any(|it| it.contains(words)), "no {words:?} in {causes:#?}");
}

/// With traffic between the pods of two nodes dropped.
pub fn names_both_ends(lab: &TestLab, install: &Installer, [one, other]: [&str; 2]) {
    let causes =
        causes(while_dropping(lab, other, &from_pods_of(lab, one), || install.json("verify")));
    for (from, to) in [(one, other), (other, one)] {
        assert_named(
            &causes,
            &format!("pods on {from} cannot reach pods on {to} (no answer); a firewall"),
        );
    }
    assert_eq!(causes.iter().filter(|it| it.starts_with("pods on")).count(), 2, "{causes:#?}");
    assert_nothing_is_left(lab);
}
