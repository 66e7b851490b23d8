//! Runs that meet, die or are interrupted.

use std::{fs, process::Command};

use tests::{Installer, Run, Running, Story, TestLab, Topology, eventually};

use crate::{APPLY, AS_SUDO_USER, lab, require_tty};

/// A package transaction that lasts until the test ends it.
const SLOW_YUM: &str = "#!/bin/sh
touch /run/began
until [ -e /run/end ]; do echo working; sleep 0.1; done
touch /run/ended
";

fn start_slow_run(lab: &TestLab, install: &Installer) -> Running {
    lab.put("master1", "/usr/local/bin/yum", "755", SLOW_YUM);
    lab.sh("master1", "rm -f /run/began /run/end /run/ended");
    let running = install.spawn("apply --phase prerequisites");
    eventually("the transaction", 60, || lab.holds("master1", "test -e /run/began"));
    running
}

/// The next run gets the lock, and holds back until the transaction is over.
fn assert_next_run_waits(lab: &TestLab, install: &Installer) {
    let mut next = install.spawn(&format!("{APPLY} --output json"));
    next.await_text("commands of an earlier run to finish");
    assert!(!lab.holds("master1", "test -e /run/ended"));
    lab.sh("master1", "touch /run/end");
    next.wait().exits(0);
    assert!(lab.holds("master1", "test -e /run/ended"), "the transaction was cut short");
}

fn children(process: u32) -> Vec<String> {
    let listed = Command::new("pgrep").args(["-P", &process.to_string()]).output().unwrap();
    Run::from(listed).exits(0).stdout.lines().map(str::to_owned).collect()
}

fn is_alive(process: &String) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn killed_run(lab: &TestLab, install: &Installer) {
    let first = start_slow_run(lab, install);
    let second = install.run(APPLY).exits(5).says("another run holds the lock");
    second.says(&format!("process {}, since 20", first.id())).never_says("To continue");
    install.run("plan --phase certificates").exits(0);
    install.run("status").says(&format!("process {}, is running", first.id()));

    let ssh = children(first.id());
    first.kill();
    eventually("the killed run's ssh to end", 30, || !ssh.iter().any(is_alive));
    assert_next_run_waits(lab, install);
}

#[test]
fn a_run_holds_the_hosts_until_its_last_command_ends() {
    let lab = lab(Topology::Single);
    let (install, mut story) = (lab.installer(), Story::default());
    story.part("kill -9", || killed_run(&lab, &install));
    story.part("Ctrl-C", || {
        let running = start_slow_run(&lab, &install);
        running.signal("INT");
        running.wait().exits(130).says("Interrupted").says("To continue: install resume -i hosts");
        assert_next_run_waits(&lab, &install);
    });
    story.part("the masters remember the unfinished selection", || {
        let resumed = lab.installer().json("resume").exits(1).says("no enabled repository offers");
        let phases = resumed.events("phase_queued");
        let has = |phase| phases.iter().any(|queued| queued["phase"] == phase);
        assert!(has("prerequisites") && !has("certificates"), "{phases:?}");
    });
    story.part("kill -9 on a terminal", || {
        require_tty(&lab);
        killed_run(&lab, install.set(&[AS_SUDO_USER]));
    });
}
