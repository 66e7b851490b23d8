//! `cargo xtask bench`: the shipped binary's speed and memory. `docs/benchmarks.md` has the method.

mod delay;
mod excess;
mod fleet;
mod inventories;
mod kubernetes;
mod measure;
mod origin;
mod site;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;

pub use self::kubernetes::KUBEADM;
use crate::lab::OpenshiftAnsible;

#[derive(clap::Args)]
pub struct Options {
    /// Only these. Default: all that the other options allow.
    suites: Vec<Suite>,
    /// Origin 3.11's files, in a folder or a tarball.
    #[arg(long, value_name = "PATH", env = "ORIGIN_3_11")]
    origin: Option<PathBuf>,
    /// A checkout of openshift-ansible's release-3.11, to measure beside.
    #[arg(long, value_name = "CHECKOUT", env = "OPENSHIFT_ANSIBLE")]
    ansible: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Suite {
    /// Checking, planning and refusing large inventories, offline.
    Offline,
    /// Installing Kubernetes, beside kubeadm.
    Kubernetes,
    /// Installing Origin 3.11, beside openshift-ansible and the work that none can avoid.
    Origin,
    /// Checking 20 and 200 hosts.
    Fleet,
}

pub fn run(Options { mut suites, origin, ansible }: Options) -> Result<()> {
    if suites.is_empty() {
        suites = Suite::value_variants().into();
        if origin.is_none() {
            println!("skipped origin: --origin is not given");
            suites.retain(|it| *it != Suite::Origin);
        }
    }
    let ansible = ansible.as_deref().map(OpenshiftAnsible::new).transpose()?;
    let binary = crate::dist::binary()?;
    for suite in suites {
        println!("\n## {suite:?}\n");
        match suite {
            Suite::Offline => inventories::run(&binary)?,
            Suite::Kubernetes => kubernetes::run(&binary)?,
            Suite::Origin => {
                let files = origin.as_deref().context("this suite needs --origin")?;
                origin::run(&binary, files, ansible.as_ref())?;
            }
            Suite::Fleet => fleet::run(&binary)?,
        }
    }
    Ok(())
}
