//! Makes each host ready on its own, without waiting for any other.

mod availability;
mod docker;
mod excluders;
mod firewall;
pub(crate) mod old_crio;
mod packages;
mod pullable;
mod runtime;
mod subscription;
mod system;

pub use availability::{Availability, CHECK as PACKAGE_CHECK};
use cluster::{Cluster, Distribution, Host};
use engine::{Step, StepName};
use host::sh;
pub(crate) use pullable::images as needed_images;
pub use pullable::{CHECK as IMAGE_CHECK, unpullable};
use resources::{
    Result,
    system::{Command, File, Image, Runtime, Sysctl},
};

use crate::{Install, Phase, adoption::unless_as_found, formats, logins, plane};

pub(crate) const PHASE: Phase = Phase {
    name: "prerequisites",
    about: "Repositories, packages, firewall, container runtime and images",
    steps,
};

pub const PACKAGES: StepName = StepName::new(PHASE.name, "packages");
pub(crate) const FIREWALL: StepName = StepName::new(PHASE.name, "firewall");
/// Steps that set SELinux's booleans follow it, since the policy has one writer at a time.
pub(crate) const SYSTEM: StepName = StepName::new(PHASE.name, "system");
const KERNEL: StepName = StepName::new(PHASE.name, "kernel");
const RESOLVER: StepName = StepName::new(PHASE.name, "resolver");
const RUNTIME: StepName = StepName::new(PHASE.name, "runtime");
pub(crate) const IMAGES: StepName = StepName::new(PHASE.name, "images");
pub(crate) const NODE_IMAGES: StepName = StepName::new(PHASE.name, "node images");

/// On an inherited host, doing these our way would restart its pods or cut them off.
pub(crate) const LEFT_AS_FOUND: [StepName; 3] = [FIREWALL, RESOLVER, RUNTIME];

/// Pods' traffic is forwarded, and passes the service proxy's rules even within one bridge.
const SYSCTLS: [Sysctl; 2] = [
    Sysctl { key: "net.ipv4.ip_forward", value: "1" },
    Sysctl { key: "net.bridge.bridge-nf-call-iptables", value: "1" },
];

fn steps(install: &Install) -> Result<Vec<Step>> {
    let Install { cluster, plane, .. } = install;
    let mut steps = Vec::new();
    for host in &cluster.hosts {
        steps.push(packages::describe(install, host));
        let step =
            firewall::describe(install, host, Step::on(&host.name, FIREWALL).needs(PACKAGES));
        let ports = firewall::ports(install, host)
            .into_iter()
            .map(|port| format!("{}/{} ", port.span('-'), port.protocol));
        steps.push(unless_as_found(install, host, step, &String::from_iter(ports))?);
        steps.push(system::describe(install, host, Step::on(&host.name, SYSTEM).needs(PACKAGES)));
        let Some(runtime) = plane.runtime(cluster, host) else { continue };
        steps.push(kernel(install, host));
        // Starting a firewall clears the rules that a runtime adds.
        let mut step = Step::on(&host.name, RUNTIME).needs(FIREWALL).needs(KERNEL).needs(SYSTEM);
        // A pod keeps the copy of resolv.conf that it started with.
        if let Some(resolver) = plane.resolver(cluster, host, Step::on(&host.name, RESOLVER)) {
            steps.push(unless_as_found(install, host, resolver.needs(PACKAGES), "")?);
            step = step.needs(RESOLVER);
        }
        steps.push(unless_as_found(
            install,
            host,
            runtime::describe(install, host, runtime, step)?,
            "",
        )?);
        steps.push(pull(
            install,
            runtime,
            images(cluster, host),
            Step::on(&host.name, IMAGES).needs(RUNTIME).with_all(logins::file(cluster)),
        ));
        if host.roles.node {
            steps.push(pull(
                install,
                runtime,
                plane.node_images(cluster),
                Step::on(&host.name, NODE_IMAGES).needs(IMAGES),
            ));
        }
    }
    Ok(steps)
}

/// EL10 keeps br_netfilter and iptables' matches in a package that must be the running kernel's.
pub fn installs_kernel_modules(host: &Host) -> bool {
    let os = &host.survey.facts.os;
    Distribution::of(os) == Some(Distribution::EnterpriseLinux) && os.major() >= Some(10)
}

fn kernel(install: &Install, host: &Host) -> Step {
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

/// What the host's own servers need.
fn images(cluster: &Cluster, host: &Host) -> Vec<String> {
    let plane = plane::of(cluster);
    let mut images = plane.server_images(cluster, host);
    let runs_etcd = host.roles.etcd && !plane.etcd_is_packaged(host);
    images.extend(runs_etcd.then(|| cluster.config.software.etcd_image.clone()));
    images
}

fn pull(install: &Install, runtime: Runtime, images: Vec<String>, step: Step) -> Step {
    step.with_all(images.into_iter().map(|reference| Image {
        runtime,
        logins: logins::for_image(install.cluster, &reference),
        reference,
    }))
}
