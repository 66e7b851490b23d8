//! Files that a run leaves on a host, and by which a later one knows what was done there.

use resources::system::StateFile;

/// The first file that any host is given.
pub const REPOSITORIES: &str = "/etc/yum.repos.d/install.repo";
pub const HAPROXY: &str = "/etc/haproxy/haproxy.cfg";
/// On each host that may hold the API's virtual address.
pub const KEEPALIVED: &str = "/etc/keepalived/install.conf";
/// The cluster's CA, on a host whose roles give it no other copy.
pub const CLUSTER_CA: StateFile = StateFile("cluster-ca.crt");
/// A folder, on each host that was taken over.
pub const ADOPTED: StateFile = StateFile("adopted");
/// On each host that was taken over from kubeadm: the settings that it had.
pub const FOUND: StateFile = StateFile("adopted/kubeadm.json");
/// On every master of a cluster that was taken over.
pub const ADOPTION: StateFile = StateFile("adopted.json");
/// On the masters of a Kubernetes cluster that has the `vxlan` network, so that its backups say so.
pub const VXLAN: &str = "/etc/kubernetes/install-vxlan";
/// On a host from its first install until pods there have been shown to reach the others.
pub const UNVERIFIED: StateFile = StateFile("unverified");
/// On each etcd member during a restore. An apply refuses to run while it exists.
pub const RESTORING: StateFile = StateFile("restoring");
/// On a host from the end of its drain until it takes pods again, in an upgrade, a reboot or a restart.
pub const TURN: StateFile = StateFile("turn");
/// Names the last reboot or restart in which the host had its whole turn.
pub const ROLLED: StateFile = StateFile("rolled");
/// On every master of a cluster whose keys have been rotated.
pub const ROTATIONS: StateFile = StateFile("rotations.json");
