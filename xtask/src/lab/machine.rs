//! What the lab needs of the machine that it runs on.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use rlimit::Resource;

use crate::command::{Run, cmd};

/// Programs, by name or absolute path, and the Debian packages that hold them.
const TOOLS: &[(&str, &str)] = &[
    ("podman", "podman"),
    ("runc", "runc"),
    ("/usr/lib/podman/netavark", "netavark"),
    ("iptables", "iptables"),
    ("ip", "iproute2"),
    ("ssh-keygen", "openssh-client"),
    ("mmdebstrap", "mmdebstrap"),
    ("mkfs.ext4", "e2fsprogs"),
    ("readelf", "binutils"),
    ("rpmbuild", "rpm"),
    ("createrepo_c", "createrepo-c"),
];

pub fn prepare() -> Result<()> {
    ensure!(fs::metadata("/proc/self")?.uid() == 0, "the lab needs root");
    install(TOOLS)
}

/// Each host's systemd takes a few of root's inotify instances, of which there may be only 128.
pub fn make_room(hosts: usize) -> Result<()> {
    let (path, needed) = ("/proc/sys/fs/inotify/max_user_instances", 16 * hosts);
    if fs::read_to_string(path)?.trim().parse::<usize>()? < needed {
        fs::write(path, needed.to_string())?;
    }
    Ok(())
}

/// Installs the tools that are missing.
pub fn install(tools: &[(&str, &str)]) -> Result<()> {
    let missing: Vec<_> =
        tools.iter().filter(|(program, _)| !has(program)).map(|&(_, package)| package).collect();
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("lab: installing {}", missing.join(", "));
    // One unreachable source fails the update, though the others may hold all that is needed.
    if let Err(error) = cmd!("apt-get", "update").run() {
        eprintln!("lab: {error}");
    }
    cmd!("apt-get", "install", "--yes", "--no-install-recommends", "-oDPkg::Lock::Timeout=300")
        .args(&missing)
        .env("DEBIAN_FRONTEND", "noninteractive")
        .run()
        .with_context(|| format!("the lab needs {}", missing.join(", ")))
}

/// Podman's options for the highest limits that this process could take itself. Podman's
/// defaults are higher, and without `CAP_SYS_RESOURCE` no container would start.
pub fn ulimits() -> Result<[String; 2]> {
    let option = |name: &str, resource: Resource, ceiling: u64| {
        let limit = resource.get_hard()?.min(ceiling);
        anyhow::Ok(format!("--ulimit={name}={limit}:{limit}"))
    };
    let pid_max = fs::read_to_string("/proc/sys/kernel/pid_max")?.trim().parse()?;
    Ok([option("nofile", Resource::NOFILE, 1 << 20)?, option("nproc", Resource::NPROC, pid_max)?])
}

pub fn has(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| folder.join(Path::new(program)).is_file())
}
