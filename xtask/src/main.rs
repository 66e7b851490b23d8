//! `cargo xtask`: the command line of the project's chores.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use xtask::lab::{Flavour, Lab, OpenshiftAnsible, Options, Topology};

/// The project's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Manages bare hosts to install clusters on.
    Lab {
        /// Which lab; labs of different names coexist.
        #[arg(long, global = true, default_value = Lab::DEFAULT_NAME)]
        name: String,
        #[command(subcommand)]
        action: LabAction,
    },
    /// Measures the installer, beside openshift-ansible and kubeadm.
    Bench(xtask::bench::Options),
    /// Disturbs installs, and checks that each ends as an undisturbed one does.
    Chaos {
        /// Chooses the hosts and the moments.
        #[arg(long, default_value = "1")]
        seed: u64,
        /// Only the tests whose names have one of these words.
        faults: Vec<String>,
    },
    /// Builds a static binary, and a tarball and an RPM of it, in target/dist.
    Dist,
    /// Installs Kubernetes on three lab hosts, and leaves it running.
    Demo,
    /// Runs the lints, the unit tests and the black-box tests.
    Test {
        /// Only the tests that need no lab and no root.
        #[arg(long)]
        quick: bool,
    },
}

#[derive(Subcommand)]
enum LabAction {
    /// Starts bare hosts, replacing any of this lab, and writes their inventory.
    Up {
        topology: Topology,
        /// Serves the Origin release in this folder or tarball instead of Kubernetes.
        #[arg(long, value_name = "PATH")]
        origin: Option<PathBuf>,
        /// Serves no cluster binaries, under an OpenShift 3.11 inventory.
        #[arg(long, conflicts_with = "origin")]
        base: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Serves these Origin releases, names the last in the inventory, and leaves the hosts as they are.
    Restock { paths: Vec<PathBuf> },
    /// Installs Origin 3.9 to 3.11 on the hosts with this checkout of openshift-ansible.
    Ansible { checkout: PathBuf },
    /// Runs a command, or a shell, on a host.
    Ssh {
        host: String,
        #[arg(last = true)]
        command: Vec<String>,
    },
    /// Cuts the power of a host, the registry or the repository.
    Stop {
        #[arg(value_name = "HOST|registry|repository")]
        member: String,
    },
    /// Starts again what was stopped, with its state and address.
    Start {
        #[arg(value_name = "HOST|registry|repository")]
        member: String,
    },
    /// Removes everything that `up` made.
    Down,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Lab { name, action } => lab(&name, action),
        Task::Bench(options) => xtask::bench::run(options),
        Task::Chaos { seed, faults } => xtask::chaos::run(seed, &faults),
        Task::Dist => xtask::dist::run(),
        Task::Demo => xtask::demo::run(),
        Task::Test { quick: true } => xtask::suite::quick(),
        Task::Test { quick: false } => xtask::suite::run(),
    }
}

fn lab(name: &str, action: LabAction) -> Result<()> {
    match action {
        LabAction::Up { topology, origin, base, options } => {
            let flavour = match origin {
                Some(path) => Flavour::Origin(path),
                None if base => Flavour::Base,
                None => Flavour::Kubernetes,
            };
            let lab = Lab::up_with(name, topology, flavour, options)?;
            for host in lab.hosts() {
                println!("{:<18}{}", host.name(), host.address());
            }
            println!("{:<18}{}", "inventory", lab.inventory().display());
            println!("{:<18}{}", "overrides", lab.overrides().display());
            println!("{:<18}{}", "ssh_config", lab.ssh_config().display());
            Ok(())
        }
        LabAction::Restock { paths } => Lab::open(name)?.restock(&paths),
        LabAction::Ansible { checkout } => {
            let lab = Lab::open(name)?;
            let inventory = OpenshiftAnsible::new(&checkout)?.install(&lab)?;
            println!("{:<18}{}", "inventory", inventory.display());
            Ok(())
        }
        LabAction::Ssh { host, command } => {
            Err(Lab::open(name)?.ssh(&host)?.args(command).exec()).context("cannot run ssh")
        }
        LabAction::Stop { member } => Lab::open(name)?.stop(&member),
        LabAction::Start { member } => Lab::open(name)?.start(&member),
        LabAction::Down => Lab::remove(name),
    }
}
