//! The CRI-O of OpenShift 3, which reads one configuration file and no drop-in directory.

use cluster::{Cluster, Host, Registry};
use engine::Resources;
use host::sh;
use manifests::{formats, logins, selinux};
use resources::{
    Result,
    system::{Command, File, Link, Runtime},
};
use serde_json::json;

use crate::{CNI_PLUGINS, common::runtime_service};

/// The port on which CRI-O serves streams, such as those of `oc exec`.
pub const STREAM_PORT: u16 = 10010;

/// The CNI configurations in CRI-O's package, which would take precedence over the cluster's.
const OWN_NETWORKS: [&str; 2] =
    ["/etc/cni/net.d/100-crio-bridge.conf", "/etc/cni/net.d/200-loopback.conf"];

pub(super) fn describe(cluster: &Cluster, host: &Host) -> Result<Resources> {
    let config = &host.config.runtime;
    let own = Registry::address();
    let is_plain = cluster.config.hosted.registry.as_ref().is_some_and(|it| it.insecure);
    let insecure: Vec<_> =
        config.insecure_registries.iter().chain(is_plain.then_some(&own)).collect();
    let hub = (!config.blocked_registries.iter().any(|it| it == "all" || it == "docker.io"))
        .then_some("docker.io");
    let searched: Vec<_> =
        config.additional_registries.iter().map(String::as_str).chain(hub).collect();
    let has_bridge = cluster.config.network.mode.has_bridge();
    let settings = json!({ "crio": {
        "file_locking": false,
        "storage_driver": "overlay",
        // RHEL 7's kernel supports the overlay driver, but fails its version check.
        "storage_option": ["overlay.override_kernel_check=1"],
        "api": { "stream_address": host.ip, "stream_port": STREAM_PORT.to_string() },
        "runtime": {
            "conmon": "/usr/libexec/crio/conmon",
            "selinux": selinux::is_enabled(host),
            "cgroup_manager": cluster.cgroup_driver(host),
            "log_size_max": 50 << 20,
            // Gives RHEL containers the host's subscription entitlements.
            "default_mounts": ["/usr/share/rhel/secrets:/run/secrets"],
        },
        "image": {
            "pause_image": super::sandbox_image(cluster),
            "pause_command": "/usr/bin/pod",
            "insecure_registries": insecure,
            "registries": searched,
        },
        "network": { "plugin_dir": if has_bridge { CNI_PLUGINS } else { "/opt/cni/bin" } },
    }});
    let [bridge, loopback] = OWN_NETWORKS;
    let networks = Command::new(
        "no network of CRI-O's own",
        sh!("[ ! -e {} -a ! -e {} ]", bridge, loopback),
        sh!("rm -f {} {}", bridge, loopback),
    );
    let trust = Link::new(
        format!("/etc/containers/certs.d/{own}/node-client-ca.crt"),
        cluster.layout().node_ca,
    );
    let settings = File::new("/etc/crio/crio.conf", formats::toml(&settings)?);
    // CRI-O looks for registry credentials under `$HOME`.
    let home =
        (!cluster.config.logins.is_empty()).then(|| format!("Environment=HOME={}", logins::HOME));
    let home = File::new(
        "/etc/systemd/system/crio.service.d/30-install-logins.conf",
        formats::lines(["[Service]".to_owned()].into_iter().chain(home)),
    );
    let all = Resources::default().with(networks).with(trust);
    Ok(runtime_service(cluster, host, Runtime::Crio.unit(), vec![settings, home], all))
}
