//! The images of a Kubernetes cluster.

use super::layers::{CONNTRACK, PAUSE, PAUSE_COMMAND, SHELL, SKELETON};
use super::{Image, image};
use crate::lab::supply::KUBERNETES_VERSION;
use crate::lab::supply::content::Item::Take;
use crate::lab::supply::content::Source::{self, Conda};
use crate::lab::supply::packages::{ETCD_3_4, IPTABLES, KUBERNETES_NODE};

#[rustfmt::skip]
pub const ETCD: Image = image("kubernetes/etcd", &["3.4.16"], &[
    SKELETON, SHELL, &[Take(ETCD_3_4, &["etcd", "etcdctl"], "/usr/local/bin")],
]).command(&["etcd"]);

#[rustfmt::skip]
pub const COREDNS: Image = image("kubernetes/coredns/coredns", &["v1.8.4"], &[
    SKELETON, SHELL, &[Take(Conda("coredns", "1.8.4"), &["coredns"], "/")],
]).entrypoint(&["/coredns"]);

const TAGS: &[&str] = &["v1.34.3"];
const SERVER: Source = Conda("kubernetes-server", KUBERNETES_VERSION);

#[rustfmt::skip]
pub const IMAGES: &[Image] = &[
    ETCD,
    COREDNS,
    image("kubernetes/kube-apiserver", TAGS, &[
        SKELETON, SHELL, &[Take(SERVER, &["kube-apiserver"], "/usr/local/bin")],
    ]).command(&["kube-apiserver"]),
    image("kubernetes/kube-controller-manager", TAGS, &[
        SKELETON, SHELL, &[Take(SERVER, &["kube-controller-manager"], "/usr/local/bin")],
    ]).command(&["kube-controller-manager"]),
    image("kubernetes/kube-scheduler", TAGS, &[
        SKELETON, SHELL, &[Take(SERVER, &["kube-scheduler"], "/usr/local/bin")],
    ]).command(&["kube-scheduler"]),
    image("kubernetes/kube-proxy", TAGS, &[
        SKELETON, SHELL, IPTABLES, CONNTRACK,
        &[Take(KUBERNETES_NODE, &["kube-proxy"], "/usr/local/bin")],
    ]).command(&["kube-proxy"]),
    image("kubernetes/pause", &["3.10.1"], &[PAUSE]).entrypoint(PAUSE_COMMAND).user("65535:65535"),
];
