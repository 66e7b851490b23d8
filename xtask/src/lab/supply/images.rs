//! The images in the lab's registry. Equal lists of lower layers are shared.

use super::KUBERNETES_VERSION;
use super::content::Item::{self, Applets, Debian, Folder, Links, Take, Text};
use super::content::Source::{self, Conda, Origin};
use super::packages::{ETCD_3_2, ETCD_3_4, IPTABLES, KUBERNETES_NODE};
use crate::lab::Flavour;
use crate::lab::tree::Mode::{Executable, Sticky};

type Layer = &'static [Item];

pub struct Image {
    pub name: &'static str,
    pub tags: &'static [&'static str],
    /// The files, but for shared libraries, which are found from them.
    pub layers: &'static [Layer],
    pub entrypoint: &'static [&'static str],
    pub command: &'static [&'static str],
    pub user: &'static str,
}

pub fn of(flavour: &Flavour) -> Vec<&'static Image> {
    let tables: &[&[Image]] = match flavour {
        Flavour::Base => &[&[TEST_IMAGE, ORIGIN_ETCD]],
        Flavour::Origin(_) => &[&[TEST_IMAGE, ORIGIN_ETCD], ORIGIN],
        Flavour::Kubernetes => &[&[TEST_IMAGE, KUBERNETES_ETCD, COREDNS], KUBERNETES],
    };
    tables.iter().copied().flatten().collect()
}

const fn image(
    name: &'static str,
    tags: &'static [&'static str],
    layers: &'static [Layer],
) -> Image {
    Image { name, tags, layers, entrypoint: &[], command: &[], user: "" }
}

impl Image {
    /// The name with the first tag.
    pub fn reference(&self) -> String {
        format!("{}:{}", self.name, self.tags.first().unwrap_or(&"latest"))
    }

    const fn entrypoint(self, entrypoint: &'static [&'static str]) -> Self {
        Self { entrypoint, ..self }
    }

    const fn command(self, command: &'static [&'static str]) -> Self {
        Self { command, ..self }
    }

    const fn user(self, user: &'static str) -> Self {
        Self { user, ..self }
    }
}

const SKELETON: Layer = &[
    Links("/", &["bin"], "usr/bin"),
    Links("/", &["sbin"], "usr/sbin"),
    Links("/", &["lib"], "usr/lib"),
    Links("/", &["lib64"], "usr/lib/x86_64-linux-gnu"),
    Links("/var", &["run"], "../run"),
    Folder("/root", Executable),
    Folder("/run", Executable),
    Folder("/tmp", Sticky),
    Text("/etc/passwd", "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"),
    Text("/etc/group", "root:x:0:\nnobody:x:65534:\n"),
    // Without this, older Go programs ask DNS before /etc/hosts.
    Text("/etc/nsswitch.conf", "hosts: files dns\n"),
    Debian("/etc", &["protocols"]),
];

const BUSYBOX: Layer = &[Debian("/usr/bin", &["busybox"]), Applets("/usr/bin")];

#[rustfmt::skip]
const SHELL: Layer = &[
    Debian("/usr/bin", &[
        "bash", "base64", "basename", "cat", "chmod", "chown", "cp", "cut", "date", "dirname",
        "echo", "env", "false", "head", "id", "ln", "ls", "md5sum", "mkdir", "mktemp", "mv",
        "readlink", "rm", "seq", "sha256sum", "sleep", "sort", "stat", "sync", "tail", "tee",
        "test", "timeout", "touch", "tr", "true", "uname", "uniq", "wc",
    ]),
    Links("/usr/bin", &["sh"], "bash"),
];

const CONNTRACK: Layer = &[Debian("/usr/sbin", &["conntrack"])];

/// Debian's static catatonit, which with `-P` only reaps children and waits for a signal.
const PAUSE: Layer = &[Debian("/usr/bin", &["catatonit"])];
const PAUSE_COMMAND: &[&str] = &["/usr/bin/catatonit", "-P"];

const TEST_IMAGE: Image = image("lab/busybox", &["latest"], &[SKELETON, BUSYBOX]).command(&["sh"]);

#[rustfmt::skip]
pub const ORIGIN_ETCD: Image = image("coreos/etcd", &["v3.2.21"], &[
    SKELETON, SHELL, &[Take(ETCD_3_2, &["etcd", "etcdctl"], "/usr/local/bin")],
]).command(&["etcd"]);

const ORIGIN_TAGS: &[&str] = &["v3.11", "v3.11.0"];
const OPENSHIFT: Layer = &[Take(Origin, &["openshift"], "/usr/bin")];
const OC: Layer = &[Take(Origin, &["oc"], "/usr/bin"), Links("/usr/bin", &["kubectl"], "oc")];
const HYPERKUBE: Layer = &[Take(Origin, &["hyperkube"], "/usr/bin")];

#[rustfmt::skip]
const ORIGIN: &[Image] = &[
    image("openshift/origin-control-plane", ORIGIN_TAGS, &[
        SKELETON, SHELL, OPENSHIFT, OC, HYPERKUBE,
    ]).entrypoint(&["/usr/bin/openshift"]),
    image("openshift/origin-node", ORIGIN_TAGS, &[
        SKELETON, SHELL, OPENSHIFT, OC, HYPERKUBE, IPTABLES, CONNTRACK,
        &[
            Take(Origin, &["openshift-node-config"], "/usr/bin"),
            Debian("/usr/bin", &["cmp", "diff", "find", "grep", "ip", "mawk", "sed", "xargs"]),
            Debian("/usr/bin", &["kill", "pgrep", "pkill", "ps"]),
            Debian("/usr/sbin", &["sysctl"]),
            Links("/usr/bin", &["awk"], "mawk"),
        ],
    ]).command(&["bash"]),
    image("openshift/origin-pod", ORIGIN_TAGS, &[PAUSE]).entrypoint(PAUSE_COMMAND).user("1001"),
];

#[rustfmt::skip]
pub const KUBERNETES_ETCD: Image = image("kubernetes/etcd", &["3.4.16"], &[
    SKELETON, SHELL, &[Take(ETCD_3_4, &["etcd", "etcdctl"], "/usr/local/bin")],
]).command(&["etcd"]);

#[rustfmt::skip]
pub const COREDNS: Image = image("kubernetes/coredns/coredns", &["v1.8.4"], &[
    SKELETON, SHELL, &[Take(Conda("coredns", "1.8.4"), &["coredns"], "/")],
]).entrypoint(&["/coredns"]);

const KUBERNETES_TAGS: &[&str] = &["v1.34.3"];
const SERVER: Source = Conda("kubernetes-server", KUBERNETES_VERSION);

#[rustfmt::skip]
const KUBERNETES: &[Image] = &[
    image("kubernetes/kube-apiserver", KUBERNETES_TAGS, &[
        SKELETON, SHELL, &[Take(SERVER, &["kube-apiserver"], "/usr/local/bin")],
    ]).command(&["kube-apiserver"]),
    image("kubernetes/kube-controller-manager", KUBERNETES_TAGS, &[
        SKELETON, SHELL, &[Take(SERVER, &["kube-controller-manager"], "/usr/local/bin")],
    ]).command(&["kube-controller-manager"]),
    image("kubernetes/kube-scheduler", KUBERNETES_TAGS, &[
        SKELETON, SHELL, &[Take(SERVER, &["kube-scheduler"], "/usr/local/bin")],
    ]).command(&["kube-scheduler"]),
    image("kubernetes/kube-proxy", KUBERNETES_TAGS, &[
        SKELETON, SHELL, IPTABLES, CONNTRACK,
        &[Take(KUBERNETES_NODE, &["kube-proxy"], "/usr/local/bin")],
    ]).command(&["kube-proxy"]),
    image("kubernetes/pause", &["3.10.1"], &[PAUSE]).entrypoint(PAUSE_COMMAND).user("65535:65535"),
];
