//! The Podman containers of a lab.

use std::net::Ipv4Addr;
use std::process::{Command, Output};

use anyhow::{Context, Result};

use super::name::LabName;
use super::{machine, network};
use crate::command::{Run, cmd};

pub struct Container<'a> {
    lab: &'a LabName,
    name: String,
}

impl<'a> Container<'a> {
    pub fn new(lab: &'a LabName, label: &str) -> Self {
        Self { lab, name: format!("{}.{label}", lab.qualified()) }
    }

    /// `podman run` on the lab's network; the caller adds what to run.
    pub fn launch(&self, address: Ipv4Addr) -> Result<Command> {
        let mut command = podman();
        command
            .args(["run", "--detach", "--name", &self.name, "--label", &self.lab.label()])
            .args(["--network", &self.lab.qualified(), "--ip", &address.to_string()])
            .args(["--mac-address", &network::mac(address)])
            // Podman would mount these files from the machine, and they could not be replaced.
            .args(["--no-hosts", "--dns=none", "--http-proxy=false"])
            .arg("--pids-limit=-1")
            .args(machine::ulimits()?);
        Ok(command)
    }

    /// A volume that is removed with the lab.
    pub fn volume(&self) -> Result<&str> {
        podman().args(["volume", "create", "--label", &self.lab.label(), &self.name]).run()?;
        Ok(&self.name)
    }

    pub fn exec(&self, script: &str) -> Result<Output> {
        podman()
            .args(["exec", &self.name, "bash", "-c", script])
            .output()
            .context("cannot run podman")
    }

    pub fn stop(&self) -> Result<()> {
        self.end(&["stop"])
    }

    pub fn start(&self) -> Result<()> {
        podman().args(["start", &self.name]).run()
    }

    pub fn remove(&self) -> Result<()> {
        self.end(&["rm", "--force"])
    }

    /// A host's runtime freezes a pod for an instant when it starts it. Under cgroup v1, a pod
    /// that is frozen when its host is killed does not die until it is thawed.
    fn end(&self, command: &[&str]) -> Result<()> {
        let end = || podman().args(command).args(["--time=0", &self.name]).run();
        end().or_else(|_| {
            let id =
                podman().args(["container", "inspect", "--format={{.Id}}", &self.name]).read()?;
            let cgroup = format!("/sys/fs/cgroup/freezer/libpod_parent/libpod-{id}");
            for entry in walkdir::WalkDir::new(cgroup).into_iter().flatten() {
                if entry.file_name() == "freezer.state" {
                    // A cgroup goes away as soon as its processes have.
                    let _ = std::fs::write(entry.path(), "THAWED");
                }
            }
            end()
        })
    }

    pub fn commit(&self) -> Result<Image> {
        podman().args(["commit", "--quiet", &self.name]).read().map(Image)
    }

    pub fn logs(&self) -> Result<String> {
        let output = podman().args(["logs", "--tail=20", &self.name]).output()?;
        Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }
}

/// By its id. It is removed with this value, unless a container has it.
pub struct Image(pub(super) String);

impl Drop for Image {
    fn drop(&mut self) {
        if let Err(error) = podman().args(["rmi", &self.0]).run() {
            eprintln!("cannot remove an image: {error:#}");
        }
    }
}

pub fn remove_all(lab: &LabName) -> Result<()> {
    let filter = format!("--filter=label={}", lab.label());
    let containers = podman().args(["ps", "--all", "--quiet", &filter]).read()?;
    if !containers.is_empty() {
        podman().args(["rm", "--force", "--time=0"]).args(containers.lines()).run()?;
    }
    let volumes = podman().args(["volume", "ls", "--quiet", &filter]).read()?;
    if !volumes.is_empty() {
        podman().args(["volume", "rm"]).args(volumes.lines()).run()?;
    }
    Ok(())
}

/// crun, Podman's default runtime, refuses machines with hybrid cgroups.
fn podman() -> Command {
    cmd!("podman", "--runtime=runc")
}
