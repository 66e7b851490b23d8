//! The kernel's modules and settings that pods need.

use cluster::Host;
use distros::Context;
use engine::Step;
use host::sh;
use manifests::formats;
use resources::system::{Command, File, Package, Sysctl};

use super::{KERNEL, PACKAGES};

/// Pods' traffic is forwarded, and passes the service proxy's rules even within one bridge.
const SYSCTLS: [Sysctl; 2] = [
    Sysctl { key: "net.ipv4.ip_forward", value: "1" },
    Sysctl { key: "net.bridge.bridge-nf-call-iptables", value: "1" },
];

const OF_IPV6: [Sysctl; 2] = [
    Sysctl { key: "net.ipv6.conf.all.forwarding", value: "1" },
    Sysctl { key: "net.bridge.bridge-nf-call-ip6tables", value: "1" },
];

pub(super) fn step(context: &Context, host: &Host) -> Step {
    let product = context.distro.traits().name;
    let all = || SYSCTLS.into_iter().chain(OF_IPV6.into_iter().filter(|_| host.ipv6.is_some()));
    let settings = all().map(|Sysctl { key, value }| format!("{key} = {value}"));
    Step::on(&host.name, KERNEL)
        .needs(PACKAGES)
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
        .with_all(all())
}

/// The modules package that is installed before the others, for checking: repositories drop old kernels'.
pub(super) fn package(host: &Host) -> Option<Package> {
    let facts = &host.survey.facts;
    let lacks = host.has_extra_modules()
        && (host.roles.node || host.roles.etcd)
        && facts.missing_modules.iter().any(|name| name == "br_netfilter");
    let version = facts.kernel.strip_suffix(&format!(".{}", facts.architecture))?;
    lacks.then(|| Package::pinned("kernel-modules-extra", version))
}
