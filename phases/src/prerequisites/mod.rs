//! Makes each host ready on its own, without waiting for any other.

mod firewall;
mod runtime;

use cluster::Host;
use engine::{Step, StepName};
use host::sh;
use resources::{
    Result,
    system::{Command, File, Image, Packages, Runtime, Sysctl},
};

use crate::{Install, Phase, formats};

pub(crate) const PHASE: Phase = Phase {
    name: "prerequisites",
    about: "Repositories, packages, firewall, container runtime and images",
    steps,
};

pub(crate) const PACKAGES: StepName = StepName::new(PHASE.name, "packages");
pub(crate) const FIREWALL: StepName = StepName::new(PHASE.name, "firewall");
const KERNEL: StepName = StepName::new(PHASE.name, "kernel");
const RUNTIME: StepName = StepName::new(PHASE.name, "runtime");
pub(crate) const IMAGES: StepName = StepName::new(PHASE.name, "images");
pub(crate) const NODE_IMAGES: StepName = StepName::new(PHASE.name, "node images");

/// Pods' traffic is forwarded, and passes the service proxy's rules even within one bridge.
const SYSCTLS: [Sysctl; 2] = [
    Sysctl { key: "net.ipv4.ip_forward", value: "1" },
    Sysctl { key: "net.bridge.bridge-nf-call-iptables", value: "1" },
];

fn steps(install: &Install) -> Result<Vec<Step>> {
    let Install { cluster, plane, .. } = install;
    let mut steps = Vec::new();
    for host in &cluster.hosts {
        steps.push(packages(install, host));
        steps.push(firewall::describe(
            install,
            host,
            Step::on(&host.name, FIREWALL).needs(PACKAGES),
        ));
        let Some(runtime) = plane.runtime(cluster, host) else { continue };
        steps.push(kernel(host));
        // Starting a firewall clears the rules that a runtime adds.
        steps.push(runtime::describe(
            install,
            host,
            runtime,
            Step::on(&host.name, RUNTIME).needs(FIREWALL).needs(KERNEL),
        ));
        steps.push(pull(
            runtime,
            plane.images(cluster, host),
            Step::on(&host.name, IMAGES).needs(RUNTIME),
        ));
        if host.roles.node {
            steps.push(pull(
                runtime,
                plane.node_images(cluster),
                Step::on(&host.name, NODE_IMAGES).needs(IMAGES),
            ));
        }
    }
    Ok(steps)
}

fn packages(install: &Install, host: &Host) -> Step {
    let Install { cluster, plane, .. } = install;
    let defaults = plane.repositories(cluster, host);
    // Written even when empty, so that a repository that left the inventory leaves the host.
    let repositories = File::new(
        "/etc/yum.repos.d/install.repo",
        formats::repositories(defaults.iter().chain(&host.config.repositories)),
    );
    let mut packages = plane.packages(cluster, host);
    packages.extend(firewall::packages(install, host));
    Step::on(&host.name, PACKAGES).with(repositories).with(Packages(packages))
}

fn kernel(host: &Host) -> Step {
    let settings = SYSCTLS.map(|Sysctl { key, value }| format!("{key} = {value}"));
    Step::on(&host.name, KERNEL)
        .with(File::new("/etc/modules-load.d/openshift.conf", formats::lines(["br_netfilter"])))
        .with(Command::new(
            "module br_netfilter",
            sh!("test -d /proc/sys/net/bridge"),
            sh!("modprobe br_netfilter"),
        ))
        .with(File::new("/etc/sysctl.d/99-openshift.conf", formats::lines(settings)))
        .with_all(SYSCTLS)
}

fn pull(runtime: Runtime, images: Vec<String>, step: Step) -> Step {
    step.with_all(images.into_iter().map(|reference| Image { runtime, reference }))
}
