//! Several checks that share something as costly as an installed cluster.

use std::{
    env,
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
    time::Instant,
};

/// Whether the environment has this variable.
pub fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|it| !it.is_empty())
}

/// Goes on after a part fails, and fails the test at its end, naming those that did.
#[derive(Default)]
pub struct Story {
    failed: Vec<&'static str>,
}

impl Story {
    pub fn part(&mut self, name: &'static str, check: impl FnOnce()) {
        let started = Instant::now();
        let passed = catch_unwind(AssertUnwindSafe(check)).is_ok();
        let verdict = if passed { "ok" } else { "FAILED" };
        eprintln!("{verdict}: {name} ({:.0?})", started.elapsed());
        self.failed.extend((!passed).then_some(name));
    }

    /// A part that takes minutes, and runs only with `LONG_TESTS`.
    pub fn long_part(&mut self, name: &'static str, check: impl FnOnce()) {
        self.part_with("LONG_TESTS", name, check);
    }

    /// A part that runs only if this variable of the environment is set.
    pub fn part_with(&mut self, variable: &str, name: &'static str, check: impl FnOnce()) {
        if is_set(variable) {
            self.part(name, check);
        } else {
            eprintln!("skipped: {name}: {variable} is not set");
        }
    }
}

impl Drop for Story {
    fn drop(&mut self) {
        assert!(thread::panicking() || self.failed.is_empty(), "failed: {:#?}", self.failed);
    }
}
