//! The steps of earlier phases that an addon may wait for. Those phases take the names from here.

use engine::StepName;

pub const PREREQUISITES: &str = "prerequisites";

/// On a host: it has its packages.
pub const PACKAGES: StepName = StepName::new(PREREQUISITES, "packages");
pub const NFS_SERVER: StepName = StepName::new("nfs", "server");
pub const NFS_CLIENT: StepName = StepName::new("nfs", "client");
/// On the cluster: the API serves, and its controllers work.
pub const NODE_ACCESS: StepName = StepName::new("masters-additional", "node access");
/// On a node: it has its Node.
pub const REGISTER: StepName = StepName::new("nodes", "register");
pub const LABEL: StepName = StepName::new("nodes", "label");
/// On a node: it can run pods.
pub const NODE_READY: StepName = StepName::new("network", "ready");
