//! The kernel's modules and settings that pods need.

use cluster::{Distribution, Host};
use engine::Step;
use host::sh;
use resources::system::{Command, File, Sysctl};

use super::{KERNEL, PACKAGES};
use crate::{Install, formats};

/// Pods' traffic is forwarded, and passes the service proxy's rules even within one bridge.
const SYSCTLS: [Sysctl; 2] = [
    Sysctl { key: "net.ipv4.ip_forward", value: "1" },
    Sysctl { key: "net.bridge.bridge-nf-call-iptables", value: "1" },
];

/// EL10 keeps br_netfilter and iptables' matches in a package that must be the running kernel's.
pub fn installs_kernel_modules(host: &Host) -> bool {
    let os = &host.survey.facts.os;
    Distribution::of(os) == Some(Distribution::EnterpriseLinux) && os.major() >= Some(10)
}

pub(super) fn step(install: &Install, host: &Host) -> Step {
    let product = install.plane.layout().product;
    let settings = SYSCTLS.map(|Sysctl { key, value }| format!("{key} = {value}"));
    let modules = installs_kernel_modules(host).then(|| {
        let present = sh!("test -d /proc/sys/net/bridge || modinfo br_netfilter");
        Command::new(
            "extra kernel modules",
            present,
            sh!(r#"dnf -y install "kernel-modules-extra-$(uname -r)""#),
        )
    });
    Step::on(&host.name, KERNEL)
        .needs(PACKAGES)
        .with_all(modules)
        .with(File::new(
            format!("/etc/modules-load.d/{product}.conf"),
            formats::lines(["br_netfilter"]),
        ))
        .with(Command::new(
            "module br_netfilter",
            sh!("test -d /proc/sys/net/bridge"),
            sh!("modprobe br_netfilter"),
        ))
        .with(File::new(format!("/etc/sysctl.d/99-{product}.conf"), formats::lines(settings)))
        .with_all(SYSCTLS)
}
