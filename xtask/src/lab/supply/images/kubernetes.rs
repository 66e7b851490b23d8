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

const SANDBOX: Image = image("kubernetes/pause", &["3.10.1", "3.10"], &[PAUSE])
    .entrypoint(PAUSE_COMMAND)
    .user("65535:65535");

pub const IMAGES: &[Image] = &[COREDNS, INGRESS, POLICIES, REGISTRY, SANDBOX];
