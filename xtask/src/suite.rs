//! `cargo xtask test`: every check of the project, the quick ones first.

use std::env;
use std::process::Command;

use anyhow::Result;

use crate::command::Run;

const STEPS: &[&str] = &[
    "fmt --all --check",
    "clippy --workspace --all-targets -- --deny warnings",
    "check --workspace",
    // Always the whole workspace, so that dependencies are built with one set of features.
    "build --workspace --all-targets",
    "test --workspace",
];

/// Test targets whose ignored tests need an Origin release, and the variable that names it.
const ORIGIN_TARGETS: &[(&str, &str)] = &[("origin_3_11", "ORIGIN_3_11")];

pub fn run() -> Result<()> {
    for step in STEPS {
        cargo(step).show()?;
    }
    for (target, variable) in ORIGIN_TARGETS {
        origin_tests(target, variable)?;
    }
    Ok(())
}

fn origin_tests(target: &str, variable: &str) -> Result<()> {
    let mut ignored = cargo(&format!("test --workspace --test {target} -- --ignored"));
    if let Some(release) = env::var_os(variable).filter(|path| !path.is_empty()) {
        // Tests run in their package's folder, where a relative path means something else.
        return ignored.arg("--test-threads=1").env(variable, std::path::absolute(release)?).show();
    }
    let listing = ignored.args(["--list", "--format=terse"]).read()?;
    for name in listing.lines().filter_map(|line| line.strip_suffix(": test")) {
        println!("skipped {target}::{name}: {variable} is not set");
    }
    Ok(())
}

pub(crate) fn cargo(arguments: &str) -> Command {
    let mut command = Command::new("cargo");
    command.args(arguments.split(' ')).current_dir(crate::workspace());
    // `cargo run` describes this package to it. Build scripts that watch those variables
    // would otherwise rerun each time cargo is called from here and then from a shell.
    for (name, _) in env::vars_os() {
        let own =
            |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        if name.to_str().is_some_and(own) {
            command.env_remove(name);
        }
    }
    command
}
