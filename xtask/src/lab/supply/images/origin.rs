//! The images of an Origin cluster's masters and nodes.

use super::layers::{CONNTRACK, PAUSE, PAUSE_COMMAND, SHELL, SKELETON};
use super::{Image, Layer, image};
use crate::lab::supply::content::Item::{Debian, Links, Take};
use crate::lab::supply::content::Source::Origin;
use crate::lab::supply::packages::{ETCD_3_2, IPTABLES};
use crate::lab::supply::switch;

#[rustfmt::skip]
pub const ETCD: Image = image("coreos/etcd", &["v3.2.21"], &[
    SKELETON, SHELL, &[Take(ETCD_3_2, &["etcd", "etcdctl"], "/usr/local/bin")],
]).command(&["etcd"]);

pub const TAGS: &[&str] = &["v3.11", "v3.11.0"];
const OPENSHIFT: Layer = &[Take(Origin, &["openshift"], "/usr/bin")];
const OC: Layer = &[Take(Origin, &["oc"], "/usr/bin"), Links("/usr/bin", &["kubectl"], "oc")];
const HYPERKUBE: Layer = &[Take(Origin, &["hyperkube"], "/usr/bin")];

#[rustfmt::skip]
pub const IMAGES: &[Image] = &[
    image("openshift/origin-control-plane", TAGS, &[
        SKELETON, SHELL, OPENSHIFT, OC, HYPERKUBE,
    ]).entrypoint(&["/usr/bin/openshift"]),
    image("openshift/origin-node", TAGS, &[
        SKELETON, SHELL, OPENSHIFT, OC, HYPERKUBE, IPTABLES, CONNTRACK,
        &[
            Take(Origin, &["openshift-node-config"], "/usr/bin"),
            Debian("/usr/bin", &["cmp", "diff", "find", "grep", "ip", "mawk", "sed", "xargs"]),
            Debian("/usr/bin", &["kill", "pgrep", "pkill", "ps"]),
            Debian("/usr/sbin", &["sysctl"]),
            Links("/usr/bin", &["awk"], "mawk"),
        ],
    ]).optional_layers(&[switch::LAYER]).command(&["bash"]),
    image("openshift/origin-pod", TAGS, &[PAUSE]).entrypoint(PAUSE_COMMAND).user("1001"),
];
