//! Kernels that lack what a node needs.

use cluster::{PodNetwork, Product, is_older};

use crate::{Problem, Subject};

/// The kernel that openshift-ansible asks of each of these releases of RHEL.
const ERRATA: [(&str, &str); 3] =
    [("7.5", "3.10.0-862.31.1"), ("7.6", "3.10.0-957.27.2"), ("7.7", "3.10.0-1062")];

pub(crate) fn version(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let facts = &host.survey.facts;
    let erratum =
        ERRATA.iter().find(|(version, _)| facts.os.id == "rhel" && facts.os.version == *version);
    let wanted = erratum.map_or(cluster.config.release.oldest.kernel, |(_, kernel)| kernel);
    // `.el7` becomes `.0`, so that 3.10.0-957 compares as older than 3.10.0-957.27.2.
    let running = facts
        .kernel
        .split_once(".el")
        .map_or(facts.kernel.clone(), |(numbers, _)| format!("{numbers}.0"));
    Problem::warning(
        format!("runs the kernel {}, older than the recommended {wanted}", facts.kernel),
        "run `yum update kernel` and reboot",
    )
    .only_if(host.roles.node && is_older(&running, wanted))
}

pub(crate) fn modules(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let is_needed = |module: &&str| match *module {
        "openvswitch" => host.roles.node && cluster.config.network.sdn.is_some(),
        "vxlan" => host.roles.node && cluster.config.network.mode == PodNetwork::Vxlan,
        "br_netfilter" if host.has_extra_modules() => false,
        _ => distros::of(cluster).runtime(host).is_some(),
    };
    let missing: Vec<_> =
        host.survey.facts.missing_modules.iter().map(String::as_str).filter(is_needed).collect();
    Problem::error(
            format!(
                "cannot load the kernel module {}, which its pods need",
                missing.join(", nor ")
            ),
            "install the modules of the running kernel, reboot if it was updated, and lift any bar in /etc/modprobe.d",
        ).only_if(!missing.is_empty())
}

/// Kubernetes' kubelet keeps pods out of swap by itself.
pub(crate) fn swap(&Subject { cluster, host, seen }: &Subject) -> Vec<Problem> {
    let applies = host.roles.node && cluster.config.release.product == Product::OpenShift;
    Problem::warning(
        format!(
            "has {} MiB of swap, and none is recommended: pods can use it to exceed their limits",
            seen.swap_bytes >> 20
        ),
        "run `swapoff -a` and take it out of /etc/fstab",
    )
    .only_if(applies && seen.swap_bytes > 0)
}
