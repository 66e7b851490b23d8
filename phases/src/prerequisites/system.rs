//! The clock, SELinux and tuning.

use cluster::Host;
use resources::system::Package;

use crate::Install;

pub(super) fn packages(_: &Install, _: &Host) -> Vec<Package> {
    Vec::new()
}
