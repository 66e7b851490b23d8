//! The layers that images of both products stand on.

use super::Layer;
use crate::lab::supply::content::Item::{Applets, Debian, Folder, Links, Place, Text};
use crate::lab::supply::content::Source::Host;
use crate::lab::tree::Mode::{Executable, Sticky};

pub const SKELETON: Layer = &[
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

pub const BUSYBOX: Layer = &[Debian("/usr/bin", &["busybox"]), Applets("/usr/bin")];

#[rustfmt::skip]
pub const SHELL: Layer = &[
    Debian("/usr/bin", &[
        "bash", "base64", "basename", "cat", "chmod", "chown", "cp", "cut", "date", "dirname",
        "echo", "env", "false", "head", "id", "ln", "ls", "md5sum", "mkdir", "mktemp", "mv",
        "readlink", "rm", "seq", "sha256sum", "sleep", "sort", "stat", "sync", "tail", "tee",
        "test", "timeout", "touch", "tr", "true", "uname", "uniq", "wc",
    ]),
    Links("/usr/bin", &["sh"], "bash"),
];

/// At the paths of both RHEL and Alpine.
pub const TRUST: Layer = &[
    Place(Host, "etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"),
    Links("/etc/ssl/certs", &["ca-certificates.crt"], "/etc/pki/tls/certs/ca-bundle.crt"),
];

/// What probes and scripts expect of CentOS, beyond a shell.
pub const TOOLS: Layer = &[
    Debian("/usr/bin", &["curl", "egrep", "find", "grep", "mawk", "ps", "sed", "socat"]),
    Debian("/usr/sbin", &["killall5"]),
    Links("/usr/bin", &["awk"], "mawk"),
    Links("/usr/sbin", &["pidof"], "killall5"),
];

pub const CONNTRACK: Layer = &[Debian("/usr/sbin", &["conntrack"])];

/// Debian's static catatonit, which with `-P` only reaps children and waits for a signal.
pub const PAUSE: Layer = &[Debian("/usr/bin", &["catatonit"])];
pub const PAUSE_COMMAND: &[&str] = &["/usr/bin/catatonit", "-P"];
