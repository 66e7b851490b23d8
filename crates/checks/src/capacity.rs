//! Hosts that are smaller than recommended.

use cluster::{
    Cluster, Host, Needs,
    variables::{MIN_DISK, MIN_MEMORY},
};

use crate::{Problem, Subject, storage};

const GIB: f64 = (1_u64 << 30) as f64;
const GB: f64 = 1e9;
pub(crate) const PATHS: [&str; 3] = ["/var", "/usr/local/bin", "/tmp"];

/// The most that any of the host's roles needs.
fn recommended(cluster: &Cluster, host: &Host, of: fn(&Needs) -> f64) -> f64 {
    let (release, roles) = (cluster.config.release, host.roles);
    let needs =
        [(roles.master, &release.master), (roles.node, &release.node), (roles.etcd, &release.etcd)];
    needs.into_iter().filter(|(has, _)| *has).map(|(_, needs)| of(needs)).fold(0.0, f64::max)
}

pub(crate) fn memory(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let standard = recommended(cluster, host, |needs| needs.memory_gib);
    let wanted = host.config.thresholds.memory_gib.unwrap_or(standard);
    let has = host.survey.facts.memory_bytes as f64 / GIB;
    // The kernel keeps some for itself.
    let slack = (wanted / 5.0).min(1.0);
    Problem::error(
        format!("has {has:.1} GiB of memory, below the recommended {wanted} GiB"),
        format!("add memory, set {MIN_MEMORY}"),
    )
    .only_if(has + slack < wanted)
}

pub(crate) fn disk(subject @ &Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let problem = |(path, &bytes): (&String, &u64)| {
        let standard =
            if path == "/var" { recommended(cluster, host, |needs| needs.var_gb) } else { 1.0 };
        let (wanted, has) = (
            host.config.thresholds.disk_gb.get(path).copied().unwrap_or(standard),
            bytes as f64 / GB,
        );
        let message =
            format!("has {has:.1} GB free under {path}, below the recommended {wanted} GB");
        (has < wanted).then(|| Problem::error(message, format!("make room, set {MIN_DISK}")))
    };
    let small = host.survey.facts.free_bytes.iter().filter_map(problem);
    small.chain(storage::pressure(subject)).collect()
}

pub(crate) fn cpus(&Subject { host, .. }: &Subject) -> Vec<Problem> {
    Problem::warning("has one CPU, below the 2 recommended for a master", "add a CPU")
        .only_if(host.roles.master && host.survey.facts.cpus == 1)
}
