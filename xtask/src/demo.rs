//! `cargo xtask demo`: from nothing to a running cluster, showing each command on the way.

use std::env;

use anyhow::Result;

use crate::command::{Run, cmd};
use crate::lab::{Flavour, Lab, Topology};
use crate::suite::cargo;

pub fn run() -> Result<()> {
    println!("Building the installer.");
    cargo("build --package install").show()?;

    println!("\nStarting three bare hosts, a yum repository and a registry.");
    let lab = Lab::up(Lab::DEFAULT_NAME, Topology::Small, Flavour::Kubernetes)?;
    let inventory = lab.inventory();
    let inventory = inventory.strip_prefix(crate::workspace()).unwrap_or(&inventory);

    // This program was built into the same folder, so it finds ours ahead of coreutils'.
    let built = env::current_exe()?.with_file_name("");
    let path = env::join_paths(
        [built].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
    )?;
    println!();
    cmd!("install", "apply", "-i", inventory)
        .env("PATH", path)
        .current_dir(crate::workspace())
        .show()?;
    println!();
    lab.ssh("master1")?.arg("kubectl get nodes").show()?;

    println!(
        "
Look around:
  cargo xtask lab ssh master1 -- kubectl get pods -A
  cargo run -q -- status -i {0}
  cargo run -q -- plan --diff -i {0}

Remove it all:
  cargo xtask lab down",
        inventory.display()
    );
    Ok(())
}
