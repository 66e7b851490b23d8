//! `check` on many hosts.

use std::path::Path;

use anyhow::Result;

use super::measure;
use super::site::Site;
use crate::lab::{Flavour, Topology};

pub fn run(binary: &Path) -> Result<()> {
    for topology in [Topology::Twenty, Topology::TwoHundred] {
        let site = Site::up(binary, topology, Flavour::Kubernetes)?;
        let (cost, _) = measure::once(&mut site.install("check"))?;
        cost.row(&format!("`check` of {} bare hosts", site.lab.hosts().len()));
    }
    Ok(())
}
