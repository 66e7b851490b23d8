//! A lab's bridge and addresses, cut off from everything beyond this machine.

use std::fs;
use std::net::Ipv4Addr;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::name::LabName;
use crate::command::{Run, cmd};

/// Labs take the /24s of this /16, which is clear of the default pod, service and Docker ranges.
const RANGE: [u8; 2] = [10, 77];

/// The lab's /24, by its third octet.
#[derive(Debug, Serialize, Deserialize)]
pub struct Network(u8);

impl Network {
    /// Takes the first free subnet.
    pub fn create(lab: &LabName) -> Result<Self> {
        for network in (0..=u8::MAX).map(Self) {
            let created = cmd!("podman", "network", "create", "--internal", "--disable-dns")
                .args(["--subnet", &network.subnet(), "--label", &lab.label(), &lab.qualified()])
                .run();
            match created {
                Err(error) if error.to_string().contains("already used") => continue,
                result => result?,
            }
            // While the bridge is absent, its addresses must not follow the default route.
            cmd!("ip", "route", "replace").args(unreachable(&network.subnet())).run()?;
            return Ok(network);
        }
        bail!("every subnet is taken; remove a lab with `cargo xtask lab down --name NAME`")
    }

    /// Makes this machine the gateway, and one that forwards nothing. The bridge must exist,
    /// which it does from the first container on.
    pub fn isolate(&self, lab: &LabName) -> Result<()> {
        let bridge = inspect(lab, "{{.NetworkInterface}}")?;
        fs::write(format!("/proc/sys/net/ipv4/conf/{bridge}/forwarding"), "0")
            .with_context(|| format!("cannot turn off forwarding on {bridge}"))?;
        // Left alone, a bridge borrows a port's MAC and changes it when that host stops.
        cmd!("ip", "link", "set", &bridge, "address", mac(self.gateway())).run()?;
        cmd!("ip", "address", "replace", format!("{}/24", self.gateway()), "dev", &bridge).run()
    }

    pub fn remove(lab: &LabName) -> Result<()> {
        let filter = format!("label={}", lab.label());
        if cmd!("podman", "network", "ls", "--quiet", "--filter", filter).read()?.is_empty() {
            return Ok(());
        }
        // The route goes first: once the network is gone, another lab may take the subnet.
        let subnet = inspect(lab, "{{range .Subnets}}{{.Subnet}}{{end}}")?;
        cmd!("ip", "route", "flush", "type").args(unreachable(&subnet)).run()?;
        cmd!("podman", "network", "rm", lab.qualified()).run()
    }

    pub fn address(&self, octet: u8) -> Ipv4Addr {
        Ipv4Addr::new(RANGE[0], RANGE[1], self.0, octet)
    }

    pub fn gateway(&self) -> Ipv4Addr {
        self.address(1)
    }

    fn subnet(&self) -> String {
        format!("{}/24", self.address(0))
    }
}

/// A locally administered MAC that follows from the address, so that neighbours' caches
/// stay true across a restart.
pub fn mac(address: Ipv4Addr) -> String {
    let [a, b, c, d] = address.octets();
    format!("02:00:{a:02x}:{b:02x}:{c:02x}:{d:02x}")
}

/// A route that yields to the bridge's own.
fn unreachable(subnet: &str) -> [&str; 4] {
    ["unreachable", subnet, "metric", "4096"]
}

fn inspect(lab: &LabName, template: &str) -> Result<String> {
    cmd!("podman", "network", "inspect", "--format", template, lab.qualified()).read()
}
