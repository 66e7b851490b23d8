//! What the tests of every product's rotations share.

use crate::Installer;

/// Kills the run at a change of each of `steps`, and resumes it.
pub fn rotate(install: &Installer, what: &str, steps: &[&str]) {
    let mut command = format!("rotate {what}");
    for step in steps {
        let mut run = install.spawn(&format!("{command} --yes --output json"));
        run.await_event("change", |it| it["step"] == *step);
        run.kill();
        command = "resume".into();
    }
    install.run(&format!("{command} --yes")).exits(0);
}
