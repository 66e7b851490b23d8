//! The clock, SELinux, tuning, the journal, Cockpit and the storage daemons.

use cluster::{CloudKind, Host};
use distros::Context;
use engine::Step;
use host::sh;
use manifests::{formats, selinux};
use resources::system::{Command, File, Package, Service};

use super::{PACKAGES, SYSTEM, storage_clients};

/// Room for the connections, neighbours, processes and watched files of many pods.
const TUNING: [(&str, &str); 8] = [
    ("fs.inotify.max_user_instances", "8192"),
    ("fs.inotify.max_user_watches", "65536"),
    ("kernel.pid_max", ">131072"),
    ("net.ipv4.conf.all.arp_announce", "2"),
    ("net.ipv4.neigh.default.gc_thresh1", "8192"),
    ("net.ipv4.neigh.default.gc_thresh2", "32768"),
    ("net.ipv4.neigh.default.gc_thresh3", "65536"),
    ("net.netfilter.nf_conntrack_max", "1048576"),
];

/// A host with another time service gets no chrony, since starting chrony would stop that service.
fn needs_chrony(host: &Host) -> bool {
    host.config.keeps_time && !host.survey.facts.has_other_clock
}

pub(super) fn packages(host: &Host) -> Vec<Package> {
    let wanted = [(needs_chrony(host), "chrony"), (host.config.is_tuned, "tuned")];
    let own = wanted.into_iter().filter(|(needs, _)| *needs).map(|(_, name)| Package::any(name));
    own.chain(host.config.system.cockpit.iter().flatten().map(Package::any)).collect()
}

pub(super) fn step(context: &Context, host: &Host) -> Step {
    let booleans = context.distro.traits().booleans;
    // Azure's shared volumes are SMB shares.
    let cloud = context.cluster.config.cloud.as_ref();
    let has_shares = host.roles.node && cloud.is_some_and(|it| it.kind == CloudKind::Azure);
    let step = Step::on(&host.name, SYSTEM)
        .needs(PACKAGES)
        .with_all(needs_chrony(host).then(|| Service::running("chronyd")))
        .with_all(
            selinux::booleans(host, booleans).filter(|_| host.roles.node && !booleans.is_empty()),
        )
        .with_all(selinux::booleans(host, &["virt_use_samba"]).filter(|_| has_shares))
        .with_all(host.config.system.cockpit.as_ref().map(|_| Service::running("cockpit.socket")))
        .with_all(selinux::of_our_folders(host))
        .and(storage_clients::services(host));
    let step = if host.config.system.journal.is_empty() { step } else { journal(host, step) };
    if host.config.is_tuned { tuned(host, step) } else { step }
}

fn journal(host: &Host, step: Step) -> Step {
    let settings = host.config.system.journal.iter().map(|(name, value)| format!("{name}={value}"));
    let file = File::new(
        "/etc/systemd/journald.conf.d/install.conf",
        formats::lines(["[Journal]".to_owned()].into_iter().chain(settings)),
    );
    let service = Service::running("systemd-journald").restart_on([file.path()]);
    step.with(file).with(service)
}

/// Installs and activates a tuned profile, under the name that openshift-ansible gives it.
fn tuned(host: &Host, step: Step) -> Step {
    let (name, own) = if host.roles.master {
        ("openshift-control-plane", ("kernel.sched_migration_cost_ns", "5000000"))
    } else {
        ("openshift-node", ("net.ipv4.tcp_fastopen", "3"))
    };
    let head = [
        "[main]",
        "include=${f:virt_check:virtual-guest:throughput-performance}",
        "[selinux]",
        "avc_cache_threshold=8192",
        "[net]",
        "nf_conntrack_hashsize=131072",
        "[sysctl]",
    ];
    let values = TUNING.into_iter().chain([own]).map(|(key, value)| format!("{key}={value}"));
    let profile = File::new(
        format!("/etc/tuned/{name}/tuned.conf"),
        formats::lines(head.map(str::to_owned).into_iter().chain(values)),
    );
    let service = Service::running("tuned").restart_on([profile.path()]);
    let is_active = sh!("grep -qx {} /etc/tuned/active_profile", name);
    let choice =
        Command::new(format!("tuned profile {name}"), is_active, sh!("tuned-adm profile {}", name))
            .rewriting(&["/etc/tuned/active_profile", "/etc/tuned/profile_mode"]);
    step.with(profile).with(service).with(choice)
}
