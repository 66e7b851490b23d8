//! Running the binary on a lab host, for inventories with `ansible_connection=local`.

use std::fs;

use host::quote;

use crate::{Run, TestLab, binary};

const FOLDER: &str = "/root/bastion";

/// Runs as root, with the lab's overrides as `-e`.
pub struct LocalInstaller<'a> {
    lab: &'a TestLab,
    host: &'a str,
}

impl<'a> LocalInstaller<'a> {
    /// Copies the binary and the inventory to `host`.
    pub fn new(lab: &'a TestLab, host: &'a str, inventory: &str) -> Self {
        lab.sh(host, &format!("mkdir -p {FOLDER}"));
        lab.put(host, &format!("{FOLDER}/install"), "755", fs::read(binary()).unwrap());
        let installer = Self { lab, host };
        installer.set_inventory(inventory);
        installer
    }

    pub fn set_inventory(&self, inventory: &str) -> &Self {
        self.lab.put(self.host, &format!("{FOLDER}/hosts"), "644", inventory);
        self
    }

    /// Runs `install ARGUMENTS -i hosts`. `arguments` are read by a shell.
    pub fn run(&self, arguments: &str) -> Run {
        let overrides = fs::read_to_string(self.lab.overrides()).unwrap();
        let (command, rest) = arguments.split_once(' ').unwrap_or((arguments, ""));
        let line = format!("./install {command} -e {} {rest} -i hosts", quote(&overrides));
        self.lab.try_sh(self.host, &format!("cd {FOLDER}; HOME=/root timeout 900 {line}"))
    }

    pub fn json(&self, arguments: &str) -> Run {
        self.run(&format!("{arguments} --output json"))
    }
}
