//! The Debian roots: the bare host, and the programs that packages and images are cut from.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::cache::{self, Cache};
use super::switch;
use crate::command::{Run, cmd};
use crate::lab::Options;

/// The release of Debian that all roots of a lab come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suite {
    Bookworm,
    /// The first with a kernel that runs Kubernetes, and an SELinux policy that knows it.
    Trixie,
    Unstable,
}

/// What a host has beyond Debian's essential packages and its package manager.
const HOST: &str = "ca-certificates curl dbus iproute2 kmod mawk netbase openssh-server procps \
    python3-dbus rpm sudo systemd systemd-sysv";

/// What a host has beyond that if it has a kernel of its own.
const VM: &str = "network-manager policycoreutils selinux-policy-default selinux-utils udev \
    user-mode-linux";

const PROGRAMS: &str = "bash busybox-static catatonit chrony conntrack containerd \
    containernetworking-plugins coreutils curl diffutils dnsmasq-base docker-registry docker.io \
    findutils firewalld grep haproxy iproute2 ipset iptables keepalived libgcc-s1 mawk mount netbase nfs-kernel-server \
    procps prometheus-alertmanager prometheus-node-exporter runc sed socat sysvinit-utils tini";

const CUSTOMIZE: &str = include_str!("../assets/host/customize.sh");
const CUSTOMIZE_DNF5: &str = include_str!("../assets/host/dnf5.sh");
const CUSTOMIZE_VM: &str = include_str!("../assets/vm/customize.sh");

/// Unpacking alone does not merge `/usr`, and the tables name every file by its path there.
const MERGE_USR: &str =
    r#"for d in bin sbin lib lib64; do mkdir -p "$1/usr/$d"; ln -s "usr/$d" "$1/$d"; done"#;

/// systemd 258 dropped cgroup v1, and a container has only the cgroups that the machine has.
const OLDER_SYSTEMD: &str = r#"cd "$1/etc/apt"
sed -n 's/ unstable / trixie /p' sources.list >sources.list.d/trixie.list
printf 'Package: src:systemd\nPin: release n=trixie\nPin-Priority: 990\n' >preferences.d/systemd"#;

impl Suite {
    pub fn of(options: Options) -> Self {
        match options {
            Options { newest: true, .. } => Self::Unstable,
            Options { vm: true, .. } => Self::Trixie,
            _ => Self::Bookworm,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Bookworm => "bookworm",
            Self::Trixie => "trixie",
            Self::Unstable => "unstable",
        }
    }
}

pub fn host_root(cache: &Cache, suite: Suite) -> Result<PathBuf> {
    let scripts: &[_] = match suite {
        Suite::Bookworm | Suite::Trixie => &[CUSTOMIZE],
        Suite::Unstable => &[CUSTOMIZE, CUSTOMIZE_DNF5],
    };
    installed(cache, "host", suite, HOST, scripts)
}

pub fn vm_root(cache: &Cache, suite: Suite) -> Result<PathBuf> {
    installed(cache, "vm", suite, &[HOST, VM].join(" "), &[CUSTOMIZE, CUSTOMIZE_VM])
}

/// A root with `packages` and a package manager, in which `scripts` have run.
fn installed(
    cache: &Cache,
    name: &str,
    suite: Suite,
    packages: &str,
    scripts: &[&str],
) -> Result<PathBuf> {
    let (more, setup) = match suite {
        Suite::Bookworm | Suite::Trixie => ("dnf", "true"),
        Suite::Unstable => ("dnf5 passwd", OLDER_SYSTEMD),
    };
    let packages = [packages, more].join(" ");
    cache.entry(name, (suite.name(), &packages, setup, scripts), |root| {
        mmdebstrap("essential", &packages)?
            .arg("--dpkgopt=force-unsafe-io")
            .args(
                ["doc", "man", "locale"]
                    .map(|d| format!("--dpkgopt=path-exclude=/usr/share/{d}/*")),
            )
            .args(["--setup-hook", setup, suite.name()])
            .arg(root)
            .run()?;
        scripts.iter().try_for_each(|script| cmd!("chroot", root, "/bin/sh", "-c", script).run())
    })
}

/// A root in which the programs and their dependencies are unpacked but not configured.
pub fn programs(cache: &Cache, suite: Suite) -> Result<PathBuf> {
    let more = match suite {
        Suite::Bookworm => switch::PROGRAMS,
        Suite::Trixie | Suite::Unstable => &["etcd-client", "etcd-server"],
    };
    let (packages, suite) = ([&[PROGRAMS], more].concat().join(" "), suite.name());
    cache.entry("programs", (suite, &packages), |root| {
        mmdebstrap("extract", &packages)?.args(["--setup-hook", MERGE_USR, suite]).arg(root).run()
    })
}

/// The upstream version of a package in the root of [`programs`], which has no dpkg database.
pub fn version(programs: &Path, package: &str) -> Result<String> {
    let changelog = programs.join("usr/share/doc").join(package).join("changelog.Debian.gz");
    let changelog = cmd!("zcat", changelog).read()?;
    let version = upstream_version(&changelog).map(str::to_owned);
    version.with_context(|| format!("the changelog of {package} begins with no version"))
}

fn upstream_version(changelog: &str) -> Option<&str> {
    let without_epoch = changelog.split(['(', ')']).nth(1)?.rsplit(':').next()?;
    without_epoch.split(['-', '+', '~']).next()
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

fn mmdebstrap(variant: &str, packages: &str) -> Result<Command> {
    let mut command =
        cmd!("mmdebstrap", "--mode=root", "--variant", variant, "--include", packages);
    // Unstable's index expires in a week. Whether an older mirror will do is for the machine's
    // apt to say, whose settings mmdebstrap does not read.
    let expiry = cmd!("apt-config", "dump", "Acquire::Check-Valid-Until").read()?;
    command.args(expiry.lines().map(|setting| format!("--aptopt={setting}")));
    Ok(command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_loses_debians_additions() {
        for version in ["1.6.20-1", "1:1.6.20-4+deb12u1", "1.6.20~ds1-1", "1.6.20+ds1-3"] {
            let changelog = format!("name ({version}) unstable; urgency=medium\n\n  * Fix (2:3)");
            assert_eq!(upstream_version(&changelog), Some("1.6.20"));
        }
    }
}
