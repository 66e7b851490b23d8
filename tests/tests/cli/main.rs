//! The binary, in all that needs no host.

mod components;
mod day_two;
mod el7;
mod flags;
mod golden;
mod handover;
mod init;
mod input;
mod kubelets;
mod layers;
mod limits;
mod offline;
mod releases;
mod reports;
mod secrecy;
mod settings;
mod sources;
mod variables;

use std::{fs, path::PathBuf};

use tests::Installer;

fn examples() -> PathBuf {
    xtask::workspace().join("inventories")
}

fn example(name: &str) -> Installer {
    Installer::new(fs::read_to_string(examples().join(name)).unwrap())
}
