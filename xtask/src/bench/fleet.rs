//! `check` and `prerequisites` on many hosts.

use std::path::Path;

use anyhow::Result;

use super::measure;
use super::site::{Site, idle};
use crate::lab::{Flavour, Topology};

const SIZES: [Topology; 2] = [Topology::Twenty, Topology::TwoHundred];
const PREREQUISITES: &str = "apply --phase prerequisites";

pub fn run(binary: &Path) -> Result<()> {
    for topology in SIZES {
        let site = Site::up(binary, topology, Flavour::Kubernetes)?;
        let (cost, _) = measure::once(&mut site.install("check"))?;
        cost.row(&format!("`check` of {} bare hosts", site.lab.hosts().len()));
    }
    // 200 copies of the packages would take some 50 GB.
    let image = {
        let site = Site::up(binary, Topology::Small, Flavour::Kubernetes)?;
        measure::once(&mut site.install(PREREQUISITES))?;
        site.lab.image_of("node1")?
    };
    for topology in SIZES {
        let site = Site::up_from(binary, topology, &image)?;
        measure::once(&mut site.install(&format!("{PREREQUISITES} --forks 10")))?;
        let hosts = site.lab.hosts().len();
        measure::median(|| idle(&mut site.install(PREREQUISITES)))?
            .row(&format!("`prerequisites` on {hosts} hosts, with nothing to change"));
    }
    Ok(())
}
