//! The binary and its resources against real hosts, in all that needs no Origin release.

mod certificates;
mod checks;
mod connections;
mod firewall;
mod hostile;
mod lock;
mod resources;
mod review;
mod selection;
mod system;

use tests::{Flavour, TestLab, Topology};

/// The one phase that needs no package, so it stands for any work on a host.
const APPLY: &str = "apply --phase certificates";
const AS_SUDO_USER: &str = "ansible_user=operator";

fn lab(topology: Topology) -> TestLab {
    TestLab::up(topology, Flavour::Base)
}

/// Replaces what the sudo user may do.
fn sudoers(lab: &TestLab, rules: &str) {
    lab.put("master1", "/etc/sudoers.d/lab", "440", format!("{rules}\n"));
}

fn require_tty(lab: &TestLab) {
    sudoers(lab, "Defaults requiretty\noperator ALL=(ALL) NOPASSWD: ALL");
}
