//! The steps of earlier phases that an addon may wait for. Those phases take the names from here.

use engine::StepName;

pub const PREREQUISITES: &str = "prerequisites";

/// Done when the host's packages are installed.
pub const PACKAGES: StepName = StepName::new(PREREQUISITES, "packages");
pub const NFS_SERVER: StepName = StepName::new("nfs", "server");
pub const NFS_CLIENT: StepName = StepName::new("nfs", "client");
/// Done when the API serves and its controllers are working.
pub const NODE_ACCESS: StepName = StepName::new("masters-additional", "node access");
/// Done when the host's Node object exists.
pub const REGISTER: StepName = StepName::new("nodes", "register");
pub const LABEL: StepName = StepName::new("nodes", "label");
/// Done when the node can run pods.
pub const NODE_READY: StepName = StepName::new(crate::NETWORK, "ready");

pub const VERIFY: &str = "verify";
/// Done when the test pod on the host has reached other pods, a Service and DNS.
pub const TEST_SERVICES: StepName = StepName::new(VERIFY, "services and dns");
