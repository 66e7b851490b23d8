//! Makes each host ready on its own, without waiting for any other.

mod availability;
mod docker;
mod excluders;
mod firewall;
pub(crate) mod old_crio;
mod packages;
mod runtime;
mod subscription;
mod system;

use std::collections::HashSet;

pub use availability::Availability;
use cluster::{Distribution, Host, variables::DISABLE_CHECK};
use engine::{Step, StepName};
use host::sh;
use resources::{
    Result,
    system::{Command, File, Image, RegistryAnswers, Runtime, Sysctl},
};

use crate::{Install, Phase, formats, logins};

pub(crate) const PHASE: Phase = Phase {
    name: "prerequisites",
    about: "Repositories, packages, firewall, container runtime and images",
    steps,
};

const REGISTRIES: StepName = StepName::new(PHASE.name, "registries");
pub const PACKAGES: StepName = StepName::new(PHASE.name, "packages");
pub(crate) const FIREWALL: StepName = StepName::new(PHASE.name, "firewall");
/// Steps that set SELinux's booleans follow it, since the policy has one writer at a time.
pub(crate) const SYSTEM: StepName = StepName::new(PHASE.name, "system");
const KERNEL: StepName = StepName::new(PHASE.name, "kernel");
const RESOLVER: StepName = StepName::new(PHASE.name, "resolver");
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
        steps.push(registries(install, host));
        steps.push(packages::describe(install, host).needs(REGISTRIES));
        steps.push(firewall::describe(
            install,
            host,
            Step::on(&host.name, FIREWALL).needs(PACKAGES),
        ));
        steps.push(system::describe(install, host, Step::on(&host.name, SYSTEM).needs(PACKAGES)));
        let Some(runtime) = plane.runtime(cluster, host) else { continue };
        steps.push(kernel(install, host));
        // Starting a firewall clears the rules that a runtime adds.
        let mut step = Step::on(&host.name, RUNTIME).needs(FIREWALL).needs(KERNEL).needs(SYSTEM);
        // A pod keeps the copy of resolv.conf that it started with.
        if let Some(resolver) = plane.resolver(cluster, host, Step::on(&host.name, RESOLVER)) {
            steps.push(resolver.needs(PACKAGES));
            step = step.needs(RESOLVER);
        }
        steps.push(runtime::describe(install, host, runtime, step)?);
        steps.push(pull(
            install,
            runtime,
            images(install, host),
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

/// Only on a bare host. On any other, the pull itself is as quick to fail.
fn registries(install: &Install, host: &Host) -> Step {
    const CHECK: &str = "docker_image_availability";
    let Install { cluster, plane, .. } = install;
    let step = Step::on(&host.name, REGISTRIES);
    let wanted = host.survey.installed_version.is_none() && !host.config.disables(CHECK);
    let Some(runtime) = plane.runtime(cluster, host).filter(|_| wanted) else { return step };
    let mut all = images(install, host);
    all.extend(host.roles.node.then(|| plane.node_images(cluster)).into_iter().flatten());
    let mut asked = HashSet::new();
    let one_of_each = all
        .into_iter()
        .map(|reference| Image { runtime, reference, logins: None })
        .filter(|image| asked.insert(image.registry().map(str::to_owned)));
    one_of_each.fold(step, |step, image| {
        let hint = format!(
            "If the runtime has a mirror of its own for it, add {CHECK} to {DISABLE_CHECK}."
        );
        step.until(RegistryAnswers {
            image,
            proxy: formats::environment(cluster.proxy_environment(host)),
            hint,
        })
    })
}

fn kernel(install: &Install, host: &Host) -> Step {
    let (product, os) = (install.plane.layout().product, &host.survey.facts.os);
    let settings = SYSCTLS.map(|Sysctl { key, value }| format!("{key} = {value}"));
    // EL10 keeps br_netfilter and iptables' matches in a package that must be the running kernel's.
    let modules = (Distribution::of(os) == Some(Distribution::EnterpriseLinux)
        && os.major() >= Some(10))
    .then(|| {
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
fn images(install: &Install, host: &Host) -> Vec<String> {
    let Install { cluster, plane, .. } = install;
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
