//! A lab's SSH keys, and the client configuration that trusts only them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Host, Lab};
use crate::command::{Run, cmd};

pub const PORT: u16 = 22;

pub struct Keys {
    folder: PathBuf,
}

impl Keys {
    /// Makes a client key and a key for each host, and writes `known_hosts` and `ssh_config`.
    pub fn generate(lab: &Lab) -> Result<Self> {
        let keys = Self { folder: lab.folder().join("keys") };
        fs::create_dir_all(&keys.folder)?;
        generate(&keys.client_key())?;

        let known_hosts = lab.folder().join("known_hosts");
        let (mut known, mut config) = (String::new(), String::new());
        for host in lab.hosts() {
            let (names, address) = (host.names(), host.address());
            generate(&keys.host_key(host))?;
            known += &format!("{},{address} {}", names.join(","), public(&keys.host_key(host))?);
            config += &format!("Host {}\n    HostName {address}\n\n", names.join(" "));
        }
        config += &format!(
            "Host *\n    User root\n    IdentityFile \"{}\"\n    IdentitiesOnly yes\n    \
             UserKnownHostsFile \"{}\"\n    StrictHostKeyChecking yes\n",
            keys.client_key().display(),
            known_hosts.display()
        );
        fs::write(known_hosts, known)?;
        fs::write(lab.ssh_config(), config)?;
        Ok(keys)
    }

    /// The client's line for `authorized_keys`.
    pub fn client(&self) -> Result<String> {
        public(&self.client_key())
    }

    pub fn host_key(&self, host: &Host) -> PathBuf {
        self.folder.join(host.label())
    }

    fn client_key(&self) -> PathBuf {
        self.folder.join("client")
    }
}

fn generate(key: &Path) -> Result<()> {
    cmd!("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", key).run()
}

fn public(key: &Path) -> Result<String> {
    Ok(fs::read_to_string(key.with_extension("pub"))?)
}
