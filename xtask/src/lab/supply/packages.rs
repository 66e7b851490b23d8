//! The packages in the lab's repository, laid out like their namesakes on RHEL.

use super::content::Item::{self, Debian, Folder, Links, Script, Take, Text};
use super::content::Source::{self, Conda};
use super::content::Sources;
use super::debian::Suite;
use super::{kubernetes, node_clients, openshift, switch};
use crate::lab::edition::{EVERY, Releases};
use crate::lab::tree::Mode::Executable;
use crate::lab::{Flavour, Options};

/// Its texts are filled in by [`crate::lab::Edition::fill`].
pub struct Package {
    pub name: &'static str,
    pub version: Version,
    pub requires: &'static [&'static str],
    /// A system account to create, which owns the package's folders under `/var`.
    pub user: Option<&'static str>,
    /// The files, but for shared libraries, which are found from them.
    pub items: &'static [Item],
    /// Further files, left out if the Origin release or Debian lacks one of them.
    pub optional_items: &'static [Item],
    /// Sections of the spec, in Lua.
    pub scriptlets: &'static str,
    pub releases: Releases,
}

#[derive(Clone, Copy)]
pub enum Version {
    Fixed(&'static str),
    /// That of this package of Debian's, which differs between its suites.
    OfDebians(&'static str),
}

pub fn of(flavour: &Flavour, options: Options, sources: &Sources) -> Vec<&'static Package> {
    let tables = match flavour {
        Flavour::Base => vec![COMMON, CENTOS_7, node_clients::PACKAGES, openshift::EXCLUDERS],
        Flavour::Origin(_) => {
            vec![
                COMMON,
                CENTOS_7,
                node_clients::PACKAGES,
                openshift::EXCLUDERS,
                openshift::PACKAGES,
                switch::PACKAGES,
            ]
        }
        Flavour::Kubernetes => {
            let system = match Suite::of(options) {
                Suite::Bookworm => CENTOS_9,
                Suite::Trixie => CENTOS_9_WITH_KERNEL,
                Suite::Unstable => FEDORA,
            };
            let releases = kubernetes::served(options).into_iter().map(|it| it.packages);
            [COMMON, KUBERNETES, system].into_iter().chain(releases).collect()
        }
    };
    tables.into_iter().flatten().filter(|it| sources.edition.is_in(&it.releases)).collect()
}

pub const fn package(name: &'static str, version: &'static str, items: &'static [Item]) -> Package {
    Package {
        name,
        version: Version::Fixed(version),
        requires: &[],
        user: None,
        items,
        optional_items: &[],
        scriptlets: "",
        releases: EVERY,
    }
}

/// A package of the programs that Debian has in `original`.
const fn repackaged(name: &'static str, original: &'static str, items: &'static [Item]) -> Package {
    Package { version: Version::OfDebians(original), ..package(name, "", items) }
}

impl Package {
    pub const fn requires(self, requires: &'static [&'static str]) -> Self {
        Self { requires, ..self }
    }

    pub const fn optional(self, optional_items: &'static [Item]) -> Self {
        Self { optional_items, ..self }
    }

    pub const fn scriptlets(self, scriptlets: &'static str) -> Self {
        Self { scriptlets, ..self }
    }

    pub const fn only(self, releases: Releases) -> Self {
        Self { releases, ..self }
    }

    pub const fn user(self, user: &'static str) -> Self {
        Self { user: Some(user), ..self }
    }
}

macro_rules! asset {
    ($name:literal) => {
        include_str!(concat!("../assets/packages/", $name))
    };
}

pub(super) use asset;

macro_rules! unit {
    ($name:literal) => {
        $crate::lab::supply::content::Item::Text(
            concat!("/usr/lib/systemd/system/", $name),
            $crate::lab::supply::packages::asset!($name),
        )
    };
}

pub(super) use unit;

/// The legacy backend, the only one that Kubernetes 1.11 knows. Images use it too.
pub const IPTABLES: &[Item] = &[
    Debian("/usr/sbin", &["xtables-legacy-multi"]),
    Debian("/usr/lib/x86_64-linux-gnu", &["xtables"]),
    Links("/usr/sbin", &["iptables", "iptables-save", "iptables-restore"], "xtables-legacy-multi"),
    Links(
        "/usr/sbin",
        &["ip6tables", "ip6tables-save", "ip6tables-restore"],
        "xtables-legacy-multi",
    ),
];

pub const ETCD_3_2: Source = Conda("etcd", "3.2.21");
pub const ETCD_3_4: Source = Conda("etcd", "3.4.16");
pub const ETCD_PROGRAMS: &[&str] = &["etcd", "etcdctl", "etcdutl"];

const CNI: Source = Source::Debian("/usr/lib/cni");
const CNI_PLUGINS: &[&str] =
    &["bandwidth", "bridge", "firewall", "host-local", "loopback", "portmap", "ptp", "tuning"];

const CONTAINERD: Item = Debian("/usr/bin", &["containerd", "containerd-shim-runc-v2", "ctr"]);
pub const RUNC: Item = Take(Source::Debian("/usr/sbin"), &["runc"], "/usr/libexec/lab");
pub const RUNC_WRAPPER: Item = Script("/usr/bin/runc", asset!("runc.sh"));

const ETCD_UNIT: Item = unit!("etcd.service");
const ETCD_CONFIG: Item = Text("/etc/etcd/etcd.conf", asset!("etcd.conf"));
const ETCD_DATA: Item = Folder("/var/lib/etcd", Executable);

#[rustfmt::skip]
const FIREWALLD: &[Item] = &[
    Take(Source::Debian("/usr/sbin"), &["firewalld"], "/usr/libexec/lab"),
    Take(Source::Debian("/usr/bin"), &["firewall-cmd", "firewall-offline-cmd"], "/usr/libexec/lab"),
    Script("/usr/sbin/firewalld", asset!("platform-python.sh")),
    Script("/usr/bin/firewall-cmd", asset!("platform-python.sh")),
    Script("/usr/bin/firewall-offline-cmd", asset!("platform-python.sh")),
    Debian("/usr/lib", &["firewalld"]),
    Debian("/usr/lib/python3/dist-packages", &["firewall", "gi", "nftables"]),
    Debian("/usr/lib/x86_64-linux-gnu", &["girepository-1.0", "libnftables.so.1"]),
    Debian("/usr/share/dbus-1/system.d", &["FirewallD.conf"]),
    unit!("firewalld.service"),
];

#[rustfmt::skip]
const NFS: &[Item] = &[
    Debian("/usr/sbin", &["exportfs", "mount.nfs", "showmount"]),
    Links("/usr/sbin", &["mount.nfs4", "umount.nfs", "umount.nfs4"], "mount.nfs"),
    unit!("nfs-server.service"),
    Text("/etc/exports", ""),
    Folder("/etc/exports.d", Executable),
    Text("/var/lib/nfs/etab", ""),
    Text("/var/lib/nfs/rmtab", ""),
];

#[rustfmt::skip]
const COMMON: &[Package] = &[
    repackaged("chrony", "chrony", &[
        Debian("/usr/sbin", &["chronyd"]),
        Debian("/usr/bin", &["chronyc"]),
        unit!("chronyd.service"),
        Text("/usr/lib/systemd/ntp-units.d/50-chronyd.list", "chronyd.service\n"),
        Text("/etc/chrony.conf", "driftfile /var/lib/chrony/drift\n"),
        Folder("/var/lib/chrony", Executable),
    ]).user("chrony"),
    repackaged("conntrack-tools", "conntrack", &[Debian("/usr/sbin", &["conntrack"])]),
    repackaged("containernetworking-plugins", "containernetworking-plugins", &[Take(CNI, CNI_PLUGINS, "/usr/libexec/cni")]),
    repackaged("dnsmasq", "dnsmasq-base", &[
        Debian("/usr/sbin", &["dnsmasq"]),
        unit!("dnsmasq.service"),
        Text("/etc/dnsmasq.conf", "conf-dir=/etc/dnsmasq.d,.rpmnew,.rpmsave,.rpmorig\n"),
        Text("/etc/dbus-1/system.d/dnsmasq.conf", asset!("dnsmasq-dbus.conf")),
        Folder("/etc/dnsmasq.d", Executable),
    ]),
    repackaged("firewalld-core", "firewalld", FIREWALLD)
        .optional(&[Debian("/etc/firewalld", &["lockdown-whitelist.xml"])])
        .requires(&["iptables"]),
    repackaged("haproxy", "haproxy", &[
        Debian("/usr/sbin", &["haproxy"]),
        unit!("haproxy.service"),
        Text("/etc/haproxy/haproxy.cfg", asset!("haproxy.cfg")),
        Folder("/var/lib/haproxy", Executable),
    ]).user("haproxy"),
    repackaged("iptables", "iptables", IPTABLES),
    repackaged("iptables-services", "iptables", &[
        unit!("iptables.service"),
        Text("/etc/sysconfig/iptables", asset!("iptables.rules")),
    ]).requires(&["iptables"]),
    repackaged("keepalived", "keepalived", &[Debian("/usr/sbin", &["keepalived"])]),
    repackaged("socat", "socat", &[Debian("/usr/bin", &["socat"])]),
    // The program is in Debian's base system, which rpm knows nothing of.
    package("tar", "1.34", &[]),
];

#[rustfmt::skip]
const CENTOS_7: &[Package] = &[
    package("docker", "20.10.24", &[
        Debian("/usr/bin", &["docker", "tini-static"]),
        Debian("/usr/sbin", &["docker-proxy"]),
        Links("/usr/bin", &["docker-init"], "tini-static"),
        Take(Source::Debian("/usr/sbin"), &["dockerd"], "/usr/libexec/lab"),
        Script("/usr/bin/dockerd", asset!("dockerd.sh")),
        CONTAINERD, RUNC, RUNC_WRAPPER,
        unit!("docker.service"),
        Text("/etc/sysconfig/docker", asset!("docker.sysconfig")),
        Text("/etc/docker/daemon.json", "{}\n"),
    ]).requires(&["iptables"]),
    package("etcd", "3.2.21", &[
        Take(ETCD_3_2, &["etcd", "etcdctl"], "/usr/bin"), ETCD_UNIT, ETCD_CONFIG, ETCD_DATA,
    ]).user("etcd"),
    package("firewalld", "1.3.3", &[
        Text("/etc/firewalld/firewalld.conf", "DefaultZone=public\nFirewallBackend=iptables\n"),
    ]).requires(&["firewalld-core"]),
    package("nfs-utils", "2.6.2", NFS).user("nfsnobody"),
    package("tuned", "2.11.0", &[
        Script("/usr/sbin/tuned-adm", asset!("tuned-adm.sh")),
        unit!("tuned.service"),
        Folder("/etc/tuned/recommend.d", Executable),
        Text("/usr/lib/tuned/balanced/tuned.conf", "[main]\n"),
        Text("/usr/lib/tuned/throughput-performance/tuned.conf", "[main]\n"),
        Text("/usr/lib/tuned/virtual-guest/tuned.conf", "[main]\n"),
    ]),
];

#[rustfmt::skip]
const KUBERNETES: &[Package] = &[
    // Neither Debian nor conda-forge has what is in these two.
    package("container-selinux", "2.0.0", &[]),
    package("cri-tools", "1.34.0", &[]).optional(&[Take(Source::Given("CRICTL"), &["crictl"], "/usr/bin")]),
    repackaged("kubernetes-cni", "containernetworking-plugins", &[
        Take(CNI, CNI_PLUGINS, "/opt/cni/bin"),
    ]),
];

const CONTAINERD_UNIT: Item = unit!("containerd.service");
const WITHOUT_CRI: Item = Text("/etc/containerd/config.toml", "disabled_plugins = [\"cri\"]\n");

#[rustfmt::skip]
const ON_NFTABLES: Package = repackaged("firewalld", "firewalld", &[
    Text("/etc/firewalld/firewalld.conf", "DefaultZone=public\nFirewallBackend=nftables\n"),
]).requires(&["firewalld-core"]);

#[rustfmt::skip]
const DEBIANS_ETCD: Package = repackaged("etcd", "etcd-server", &[
    Debian("/usr/bin", ETCD_PROGRAMS), ETCD_UNIT, ETCD_CONFIG, ETCD_DATA,
]).user("etcd");

#[rustfmt::skip]
const CENTOS_9: &[Package] = &[
    repackaged("containerd.io", "containerd", &[
        CONTAINERD, RUNC, RUNC_WRAPPER, CONTAINERD_UNIT, WITHOUT_CRI,
    ]),
    package("etcd", "3.4.16", &[
        Take(ETCD_3_4, &["etcd", "etcdctl"], "/usr/bin"), ETCD_UNIT, ETCD_CONFIG, ETCD_DATA,
    ]).user("etcd"),
    ON_NFTABLES,
    repackaged("nfs-utils", "nfs-common", NFS),
];

#[rustfmt::skip]
const CENTOS_9_WITH_KERNEL: &[Package] = &[
    repackaged("containerd.io", "containerd", &[
        CONTAINERD, CONTAINERD_UNIT, WITHOUT_CRI,
        Debian("/usr/bin", &["runc"]),
        // For the wrapper that the containers among the hosts have.
        Links("/usr/libexec/lab", &["runc"], "/usr/bin/runc"),
    ]),
    DEBIANS_ETCD,
    // Debian's user-mode Linux is built without nftables for IPv4 and IPv6.
    repackaged("firewalld", "firewalld", &[
        Text("/etc/firewalld/firewalld.conf", "DefaultZone=public\nFirewallBackend=iptables\n"),
    ]).requires(&["firewalld-core"]),
    repackaged("nfs-utils", "nfs-common", NFS).requires(&["nfs-kernel-server"]),
    repackaged("nfs-kernel-server", "nfs-kernel-server", &[
        Debian("/usr/sbin", &["rpc.mountd", "rpc.nfsd"]),
        unit!("nfs-kernel-server.service"),
        Links(
            "/usr/lib/systemd/system/nfs-server.service.wants",
            &["nfs-kernel-server.service"],
            "../nfs-kernel-server.service",
        ),
    ]),
];

#[rustfmt::skip]
const FEDORA: &[Package] = &[
    repackaged("containerd", "containerd", &[CONTAINERD, CONTAINERD_UNIT]).requires(&["runc"]),
    DEBIANS_ETCD,
    ON_NFTABLES,
    repackaged("nfs-utils", "nfs-common", NFS),
    repackaged("runc", "runc", &[
        Take(Source::Debian("/usr/bin"), &["runc"], "/usr/libexec/lab"), RUNC_WRAPPER,
    ]),
];
