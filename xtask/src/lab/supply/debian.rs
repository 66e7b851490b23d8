//! The two Debian roots: the bare host, and the programs that packages and images are cut from.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::cache::{self, Cache};
use super::switch;
use crate::command::{Run, cmd};

const SUITE: &str = "bookworm";

/// What a host has beyond Debian's essential packages.
const HOST: &str = "ca-certificates curl dbus dnf iproute2 kmod mawk netbase openssh-server \
    procps rpm sudo systemd systemd-sysv";

const PROGRAMS: &str = "bash busybox-static catatonit chrony conntrack containerd \
    containernetworking-plugins coreutils curl diffutils dnsmasq-base docker-registry docker.io \
    findutils firewalld grep haproxy iproute2 iptables libgcc-s1 mawk mount netbase nfs-kernel-server \
    procps runc sed socat sysvinit-utils tini";

const CUSTOMIZE: &str = include_str!("../assets/host/customize.sh");

/// Unpacking alone does not merge `/usr`, and the tables name every file by its path there.
const MERGE_USR: &str =
    r#"for d in bin sbin lib lib64; do mkdir -p "$1/usr/$d"; ln -s "usr/$d" "$1/$d"; done"#;

pub fn host_root(cache: &Cache) -> Result<PathBuf> {
    cache.entry("host", (SUITE, HOST, CUSTOMIZE), |root| {
        mmdebstrap("essential", HOST)
            .arg("--dpkgopt=force-unsafe-io")
            .args(
                ["doc", "man", "locale"]
                    .map(|d| format!("--dpkgopt=path-exclude=/usr/share/{d}/*")),
            )
            .arg(SUITE)
            .arg(root)
            .run()?;
        cmd!("chroot", root, "/bin/sh", "-c", CUSTOMIZE).run()
    })
}

/// A root in which the programs and their dependencies are unpacked but not configured.
pub fn programs(cache: &Cache) -> Result<PathBuf> {
    let packages = [&[PROGRAMS], switch::PROGRAMS].concat().join(" ");
    cache.entry("programs", (SUITE, &packages), |root| {
        mmdebstrap("extract", &packages).args(["--setup-hook", MERGE_USR, SUITE]).arg(root).run()
    })
}

/// Imports the host's root into Podman, and returns the image's name.
pub fn host_image(cache: &Cache, root: &Path) -> Result<String> {
    let image = format!("localhost/install-lab-host:{}", cache::key(root));
    let _lock = cache.lock("host-image")?;
    if cmd!("podman", "images", "--quiet", format!("--filter=reference={image}")).read()?.is_empty()
    {
        eprintln!("lab: importing the host image");
        let archive = tempfile::NamedTempFile::new()?;
        cmd!("tar", "--create", "--numeric-owner", "--file", archive.path(), "-C", root, ".")
            .run()?;
        cmd!("podman", "import", "--quiet", archive.path(), &image).run()?;
    }
    Ok(image)
}

fn mmdebstrap(variant: &str, packages: &str) -> Command {
    cmd!("mmdebstrap", "--mode=root", "--variant", variant, "--include", packages)
}
