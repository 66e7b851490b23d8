//! What OpenShift SDN needs: Open vSwitch and the CNI plugins.
//!
//! The kernel has no module for Open vSwitch, so two wrappers keep it in userspace. That carries
//! traffic within a host, and none through the tunnels between hosts.

use super::content::Item::{self, Debian, Links, Script, Take};
use super::content::Source::{self, Origin};
use super::packages::Package;

/// Debian's packages to unpack beside the lab's other programs.
pub const PROGRAMS: &[&str] = &["ethtool", "hostname", "openvswitch-switch", "util-linux"];

/// The top layer of the node image, left out if the Origin release lacks a file of it.
#[rustfmt::skip]
pub const LAYER: &[Item] = &[
    Take(Origin, &["sdn-cni-plugin"], "/opt/cni/bin"),
    Links("/opt/cni/bin", &["openshift-sdn"], "sdn-cni-plugin"),
    Take(Source::Debian("/usr/lib/cni"), &["host-local", "loopback"], "/opt/cni/bin"),
    Take(Source::Debian("/usr/lib/openvswitch-switch"), &["ovs-vswitchd"], "/usr/sbin"),
    Debian("/usr/sbin", &["ethtool", "ovsdb-server"]),
    Debian("/usr/bin", &["ovs-appctl", "ovs-ofctl", "ovs-vsctl", "ovsdb-client", "ovsdb-tool"]),
    Debian("/usr/bin", &["cksum", "expr", "hostname", "install", "nice", "nproc", "nsenter", "uuidgen"]),
    Debian("/usr/share/openvswitch", &["vswitch.ovsschema"]),
    Debian("/usr/share/openvswitch/scripts", &["ovs-ctl", "ovs-kmod-ctl", "ovs-lib"]),
    Script("/usr/local/bin/modprobe", include_str!("../assets/switch/modprobe.sh")),
    Script("/usr/local/bin/ovs-vsctl", include_str!("../assets/switch/ovs-vsctl.sh")),
];

/// Packages for Origin, each left out if the release lacks a file of it.
pub const PACKAGES: &[Package] = &[];
