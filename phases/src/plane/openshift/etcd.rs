//! An etcd member: a static pod on a node, and the system's own package anywhere else.

use cluster::Host;
use engine::Step;
use resources::{
    Result,
    system::{Directory, File, Process, Runtime, Service},
};
use serde_json::json;

use super::{LAYOUT, master::static_pod};
use crate::{
    Install,
    etcd::{DATA_DIR, key_files},
    formats,
    pod::{Access, HostPaths},
};

pub(super) fn user(host: &Host) -> &'static str {
    if host.roles.node { "root" } else { "etcd" }
}

pub(super) fn process(host: &Host) -> Process {
    if host.roles.node {
        Process::Pod { runtime: Runtime::Docker, name: format!("master-etcd-{}", host.node_name) }
    } else {
        Process::Unit("etcd".into())
    }
}

pub(super) fn member(
    install: &Install,
    host: &Host,
    settings: &[(&str, String)],
    step: Step,
) -> Result<Step> {
    let variables = settings
        .iter()
        .map(|(flag, value)| (format!("ETCD_{}", flag.to_uppercase().replace('-', "_")), value));
    let inputs = key_files(&LAYOUT).into_iter().chain([LAYOUT.etcd_settings.to_owned()]);
    let step = step
        .with(Directory::new(DATA_DIR, 0o700).owner(user(host)))
        .with(File::new(LAYOUT.etcd_settings, formats::environment(variables)))
        .with(File::new("/etc/profile.d/etcdctl.sh", include_str!("assets/etcdctl.sh")));
    if !host.roles.node {
        return Ok(
            step.with(Service::running("etcd").restart_on(inputs).without_waiting().disruptive())
        );
    }
    // No liveness probe: a member looks dead when its peers are, and a restart would not help.
    let container = json!({
        "image": install.cluster.config.software.etcd_image,
        "workingDir": DATA_DIR,
        "command": ["/bin/sh", "-c", format!("set -a; . {}; exec etcd", LAYOUT.etcd_settings)],
    });
    let paths = HostPaths(&[("/etc/etcd", Access::Read), (DATA_DIR, Access::Write)]);
    Ok(step.with(static_pod(host, "etcd", "etcd.yaml", container, &paths)?.restart_on(inputs)))
}
