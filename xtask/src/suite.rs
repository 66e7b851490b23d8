//! `cargo xtask test`: every check of the project, the quick ones first.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use anyhow::{Result, anyhow};
use walkdir::WalkDir;

use crate::command::Run;
use crate::lab::{Flavour, Lab};

const COMPILING: &[&str] = &[
    "fmt --all --check",
    "clippy --workspace --all-targets -- --deny warnings",
    "check --workspace",
    // Always the whole workspace, so that dependencies are built with one set of features.
    "build --workspace --all-targets",
];

/// Ignored tests, by target and module, and the variables that they need.
const IGNORED_TESTS: &[(&str, &str, &[&str])] = &[
    ("kubernetes", "", &["LONG_TESTS"]),
    ("kubeadm", "", &["LONG_TESTS", "CRICTL"]),
    ("kubespray", "", &["KUBESPRAY"]),
    ("origin_releases", "v3_6::", &["ORIGIN_3_6"]),
    ("origin_releases", "v3_7::", &["ORIGIN_3_7"]),
    ("origin_releases", "v3_6_then_3_7::", &["ORIGIN_3_6", "ORIGIN_3_7"]),
    ("origin_releases", "v3_9::", &["ORIGIN_3_9"]),
    ("origin_releases", "v3_10::", &["ORIGIN_3_10"]),
    ("origin_releases", "adoption::", &["ORIGIN_3_11", "OPENSHIFT_ANSIBLE"]),
    ("origin_releases", "upgrade::to_3_7", &["ORIGIN_3_6", "ORIGIN_3_7"]),
    ("origin_releases", "upgrade::to_3_9", &["ORIGIN_3_7", "ORIGIN_3_8", "ORIGIN_3_9"]),
    ("origin_releases", "upgrade::to_3_10", &["ORIGIN_3_9", "ORIGIN_3_10"]),
    ("origin_releases", "upgrade::to_3_11", &["ORIGIN_3_10", "ORIGIN_3_11"]),
    ("origin_3_11", "", &["ORIGIN_3_11"]),
    ("takeover", "kubernetes::", &["LONG_TESTS", "RELEASED_INSTALL"]),
    ("takeover", "origin_3_11::", &["ORIGIN_3_11", "RELEASED_INSTALL"]),
    ("takeover", "origin_3_9::", &["ORIGIN_3_9", "RELEASED_INSTALL"]),
];

/// The unit tests, the golden files, and the tests of commands that reach no host.
pub fn quick() -> Result<()> {
    // `cargo test` does not build another package's binary, which the tests of commands run.
    cargo("build --workspace --bins --test cli").show()?;
    // By name, since leaving out the package `tests` would build dependencies with other features.
    let mut tests = cargo("test --workspace --lib --bins --test cli");
    let entries = WalkDir::new(crate::workspace().join("crates")).min_depth(3).max_depth(3);
    for path in entries.into_iter().flatten().map(|it| it.into_path()) {
        let is_target = path.is_file() || path.join("main.rs").exists();
        if is_target && path.parent().is_some_and(|it| it.ends_with("tests")) {
            tests.arg("--test").args(path.file_stem());
        }
    }
    tests.show()
}

pub fn run() -> Result<()> {
    shellcheck()?;
    // Stocking the lab mostly waits for downloads, so it goes on beside the compiler.
    let stocking =
        thread::spawn(|| [Flavour::Base, Flavour::Kubernetes].iter().try_for_each(Lab::stock));
    let compiled = COMPILING.iter().try_for_each(|step| cargo(step).show());
    let stocked = stocking.join().map_err(|_| anyhow!("stocking the lab panicked"))?;
    compiled.and(stocked)?;
    // Each test may hold a lab, and two of those fill a small machine.
    cargo("test --workspace -- --test-threads=2").show()?;
    for (target, module, variables) in IGNORED_TESTS {
        ignored_tests(target, module, variables)?;
    }
    Ok(())
}

fn shellcheck() -> Result<()> {
    let root = crate::workspace();
    let scripts = ["crates", "phases", "xtask"].iter().flat_map(|it| WalkDir::new(root.join(it)));
    let is_script = |path: &PathBuf| path.extension().is_some_and(|it| it == "sh" || it == "bash");
    let scripts = scripts.flatten().map(|it| it.into_path()).filter(is_script);
    Command::new("shellcheck")
        .arg("--severity=warning")
        .args(scripts)
        .arg(root.join(".ci/run"))
        .show()
}

fn ignored_tests(target: &str, module: &str, variables: &[&str]) -> Result<()> {
    let mut ignored = cargo(&format!("test --workspace --test {target} -- --ignored"));
    ignored.arg(module);
    for variable in variables {
        let Some(release) = env::var_os(variable).filter(|path| !path.is_empty()) else {
            let listing = ignored.args(["--list", "--format=terse"]).read()?;
            for name in listing.lines().filter_map(|line| line.strip_suffix(": test")) {
                println!("skipped {target}::{name}: {variable} is not set");
            }
            return Ok(());
        };
        // Tests run in their package's folder, where a relative path means something else.
        ignored.env(variable, std::path::absolute(release)?);
    }
    ignored.arg("--test-threads=1").show()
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
