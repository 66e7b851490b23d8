//! Systems on which the release cannot be installed.

use cluster::{Deployment, Distribution, Product, variables::ORIGIN_REPO};
use host::Selinux;

use crate::{Problem, Subject};

pub(crate) fn operating_system(subject: &Subject) -> Vec<Problem> {
    let &Subject { cluster, host, .. } = subject;
    let (release, os) = (cluster.config.release, &host.survey.facts.os);
    if os.ostree {
        return vec![Problem::error(
            "is an Atomic or CoreOS host, on which packages cannot be installed",
            "use a host with yum or dnf",
        )];
    }
    let is_this = |(system, majors): &(Distribution, std::ops::RangeInclusive<u32>)| {
        Distribution::of(os) == Some(*system)
            && os.major().is_some_and(|major| majors.contains(&major))
    };
    if release.systems.iter().any(is_this) {
        return Vec::from_iter(architecture(subject));
    }
    let systems =
        release.systems.iter().map(|(system, majors)| match (majors.start(), majors.end()) {
            (first, last) if first == last => format!("{system} {first}"),
            (first, &u32::MAX) => format!("{system} {first} or later"),
            (first, last) => format!("{system} {first} to {last}"),
        });
    vec![Problem::error(
        format!("runs {os}, but {release} needs {}", systems.collect::<Vec<_>>().join(", or ")),
        "use one of those",
    )]
}

fn architecture(&Subject { cluster, host, .. }: &Subject) -> Option<Problem> {
    let (release, architecture) = (cluster.config.release, &host.survey.facts.architecture);
    let takes_our_builds = release.deployment == Deployment::Origin
        && host.config.packages.default_repositories
        && (host.roles.master || host.roles.node);
    (takes_our_builds && architecture != "x86_64").then(|| Problem::error(
   format!("is of the architecture {architecture}, and the default sources of {release} are for x86_64"),
   format!("bring your own packages and images, and set {ORIGIN_REPO}=false"),
 ))
}

pub(crate) fn cgroup_version(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let release = cluster.config.release;
    Problem::error(
        format!("uses cgroup v2, on which {release} cannot run"),
        "boot it with systemd.unified_cgroup_hierarchy=0",
    )
    .only_if(host.roles.node && host.survey.facts.cgroup_v2 && !release.runs_on_cgroup_v2)
}

pub(crate) fn selinux(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let applies = host.roles.node && cluster.config.release.product == Product::OpenShift;
    Problem::warning(
        "has SELinux disabled, with which OpenShift runs but does not confine its pods",
        "set SELINUX=enforcing in /etc/selinux/config, touch /.autorelabel and reboot",
    )
    .only_if(applies && host.survey.facts.selinux == Selinux::Disabled)
}

pub(crate) fn clock(&Subject { seen, .. }: &Subject) -> Vec<Problem> {
    let (offset, help) = (seen.clock_offset, "set the clock that is wrong");
    let side = if offset < 0 { "behind" } else { "ahead of" };
    let message = format!("has a clock that is {} s {side} this machine's", offset.unsigned_abs());
    match offset {
        -60..=60 => Vec::new(),
        _ if offset <= -pki::BACKDATING.as_secs() => vec![Problem::error(
            format!("{message}, so it would refuse new certificates as not yet valid"),
            help,
        )],
        _ => vec![Problem::warning(
            format!("{message}, and tokens and certificates need them within a minute or so"),
            help,
        )],
    }
}
