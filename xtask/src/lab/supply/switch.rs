//! What OpenShift SDN needs: Open vSwitch and the CNI plugins.
//!
//! The kernel has no module for Open vSwitch, so two wrappers keep it in userspace. That carries
//! traffic within a host, and none through the tunnels between hosts.

use super::content::Item::{self, Debian, Place, Script, Take, Text};
use super::content::Source::{self, Origin};
use super::packages::{Package, asset, package};
use crate::lab::edition::UNITS;

/// Debian's packages to unpack beside the lab's other programs.
pub const PROGRAMS: &[&str] = &["ethtool", "hostname", "openvswitch-switch", "util-linux"];

pub const PLUGIN: &[Item] = &[Place(Origin, "sdn-cni-plugin", "/opt/cni/bin/openshift-sdn")];
pub const HELPERS: Item =
    Take(Source::Debian("/usr/lib/cni"), &["host-local", "loopback"], "/opt/cni/bin");

const DAEMON: Item =
    Take(Source::Debian("/usr/lib/openvswitch-switch"), &["ovs-vswitchd"], "/usr/sbin");
const SERVER: Item = Debian("/usr/sbin", &["ethtool", "ovsdb-server"]);
const TOOLS: Item = Debian(
    "/usr/bin",
    &["ovs-appctl", "ovs-ofctl", "ovs-vsctl", "ovsdb-client", "ovsdb-tool", "uuidgen"],
);
const SCHEMA: Item = Debian("/usr/share/openvswitch", &["vswitch.ovsschema"]);
const SCRIPTS: Item =
    Debian("/usr/share/openvswitch/scripts", &["ovs-ctl", "ovs-kmod-ctl", "ovs-lib"]);
const WRAPPER: Item =
    Script("/usr/local/bin/ovs-vsctl", include_str!("../assets/switch/ovs-vsctl.sh"));

/// All but the SDN's own plugin, for a node's image.
#[rustfmt::skip]
pub const LAYER: &[Item] = &[
    HELPERS, DAEMON, SERVER, TOOLS, SCHEMA, SCRIPTS, WRAPPER,
    Debian("/usr/bin", &["cksum", "expr", "hostname", "install", "nice", "nproc", "nsenter"]),
    Script("/usr/local/bin/modprobe", include_str!("../assets/switch/modprobe.sh")),
];

#[rustfmt::skip]
pub const PACKAGES: &[Package] = &[
    package("openvswitch", "3.1.0", &[
        DAEMON, SERVER, TOOLS, SCHEMA, SCRIPTS, WRAPPER,
        Text("/usr/lib/systemd/system/openvswitch.service", asset!("openvswitch.service")),
        Text("/usr/lib/modprobe.d/openvswitch.conf", "install openvswitch test -c /dev/net/tun\n"),
    ]).only(UNITS),
];
