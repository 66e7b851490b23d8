//! Kubernetes on three hosts: `install`, and a script around kubeadm.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result};

use super::measure;
use super::site::Site;
use crate::command::Run;
use crate::lab::{Flavour, Role, Service, Topology};

/// Functions that set a lab host up as kubeadm's users do.
pub const KUBEADM: &str = include_str!("kubeadm.sh");

pub fn run(binary: &Path) -> Result<()> {
    let bare = || Site::up(binary, Topology::Small, Flavour::Kubernetes);
    bare()?.measure_installer()?;

    let site = bare()?;
    let [repository, registry] = [Service::Repository, Service::Registry].map(Service::authority);
    let script = format!("repository={repository} registry={registry}\n{KUBEADM}");
    let join = OnceLock::new();
    let time = measure::time(|| {
        site.on_each(|host| {
            let call =
                |words: &str| site.lab.ssh(host.label())?.arg(format!("{script}\n{words}")).read();
            if host.role() == Role::Master {
                let result = call("prepare; init");
                join.get_or_init(|| result.as_ref().ok().cloned());
                return result.map(drop);
            }
            call("prepare")?;
            let join = join.wait().as_ref().context("kubeadm init failed")?;
            call(&format!("{join} --ignore-preflight-errors=all")).map(drop)
        })
    })?;
    measure::row("A script of the packages, `kubeadm init` and `join`", time);
    Ok(())
}
