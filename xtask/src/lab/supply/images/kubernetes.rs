//! The images that a Kubernetes cluster of any release has.

use super::layers::{BUSYBOX, PAUSE, PAUSE_COMMAND, SHELL, SKELETON, TRUST};
use super::{Image, image};
use crate::lab::supply::content::Item::{Debian, Folder, Place, Script, Take, Text};
use crate::lab::supply::content::Source::{self, Conda};
use crate::lab::supply::packages::{ETCD_3_4, ETCD_PROGRAMS, IPTABLES};
use crate::lab::tree::Mode::Executable;

#[rustfmt::skip]
pub const ETCD: Image = image("kubernetes/etcd", &["3.4.16"], &[
    SKELETON, SHELL, &[Take(ETCD_3_4, &["etcd", "etcdctl"], "/usr/local/bin")],
]).command(&["etcd"]);

#[rustfmt::skip]
pub const DEBIANS_ETCD: Image = image("kubernetes/etcd", &[], &[
    SKELETON, SHELL, &[Take(Source::Debian("/usr/bin"), ETCD_PROGRAMS, "/usr/local/bin")],
]).tagged_as("etcd-server").command(&["etcd"]);

#[rustfmt::skip]
pub const COREDNS: Image = image("kubernetes/coredns/coredns", &["v1.8.4"], &[
    SKELETON, SHELL, &[Take(Conda("coredns", "1.8.4"), &["coredns"], "/")],
]).entrypoint(&["/coredns"]);

#[rustfmt::skip]
pub const INGRESS: Image = image("library/traefik", &["v3.7.1"], &[
    SKELETON, BUSYBOX, TRUST,
    &[
        Take(Conda("traefik", "3.7.1"), &["traefik"], "/usr/local/bin"),
        Script("/entrypoint.sh", include_str!("../../assets/images/traefik.sh")),
    ],
]).entrypoint(&["/entrypoint.sh"]).command(&["traefik"]);

#[rustfmt::skip]
pub const REGISTRY: Image = image("library/registry", &["2.8.3"], &[
    SKELETON, BUSYBOX, TRUST,
    &[
        Place(Source::Debian("/usr/bin"), "docker-registry", "/usr/bin/registry"),
        Script("/entrypoint.sh", include_str!("../../assets/images/registry.sh")),
        Text("/etc/docker/registry/config.yml", include_str!("../../assets/images/registry.yml")),
        Folder("/var/lib/registry", Executable),
    ],
])
.entrypoint(&["/entrypoint.sh"])
.command(&["/etc/docker/registry/config.yml"])
.volumes(&["/var/lib/registry"]);

#[rustfmt::skip]
pub const POLICIES: Image = image("cloudnativelabs/kube-router", &["latest"], &[
    SKELETON, SHELL, IPTABLES,
    &[Debian("/usr/sbin", &["ipset"]), Take(Source::Given("KUBE_ROUTER"), &["kube-router"], "/usr/local/bin")],
]).entrypoint(&["/usr/local/bin/kube-router"]);

#[rustfmt::skip]
pub const PROVISIONER: Image = image("rancher/local-path-provisioner", &["latest"], &[
    SKELETON, &[Take(Source::Given("LOCAL_PATH_PROVISIONER"), &["local-path-provisioner"], "/usr/bin")],
]);

#[rustfmt::skip]
pub const METRICS: Image = image("kubernetes/metrics-server/metrics-server", &["latest"], &[
    SKELETON, &[Take(Source::Given("METRICS_SERVER"), &["metrics-server"], "/")],
]).entrypoint(&["/metrics-server"]);

/// Debian's build cannot discover Kubernetes' nodes.
#[rustfmt::skip]
pub const PROMETHEUS: Image = image("prom/prometheus", &["latest"], &[
    SKELETON, BUSYBOX, &[Take(Conda("prometheus", "2.34.0"), &["prometheus"], "/usr/bin")],
]).entrypoint(&["/bin/prometheus"]);

#[rustfmt::skip]
pub const ALERTMANAGER: Image = image("prom/alertmanager", &["latest"], &[
    SKELETON, BUSYBOX,
    &[
        Place(Source::Debian("/usr/bin"), "prometheus-alertmanager", "/usr/bin/alertmanager"),
        Debian("/usr/share/prometheus", &["alertmanager"]),
    ],
]).entrypoint(&["/bin/alertmanager"]);

#[rustfmt::skip]
pub const EXPORTER: Image = image("prom/node-exporter", &["latest"], &[
    SKELETON, BUSYBOX,
    &[Place(Source::Debian("/usr/bin"), "prometheus-node-exporter", "/usr/bin/node_exporter")],
]).entrypoint(&["/bin/node_exporter"]);

const SANDBOX: Image = image("kubernetes/pause", &["3.10.1", "3.10"], &[PAUSE])
    .entrypoint(PAUSE_COMMAND)
    .user("65535:65535");

pub const IMAGES: &[Image] = &[
    ALERTMANAGER,
    COREDNS,
    EXPORTER,
    INGRESS,
    METRICS,
    POLICIES,
    PROMETHEUS,
    PROVISIONER,
    REGISTRY,
    SANDBOX,
];
