//! What OpenShift SDN needs: Open vSwitch and the CNI plugins.

use super::content::Item;
use super::packages::Package;

/// Debian's packages to unpack beside the lab's other programs.
pub const PROGRAMS: &[&str] = &[];

/// The top layer of the node image, left out if the Origin release lacks a file of it.
pub const LAYER: &[Item] = &[];

/// Packages for Origin, each left out if the release lacks a file of it.
pub const PACKAGES: &[Package] = &[];
