//! The ports that no variable changes.

pub const ETCD_CLIENT: u16 = 2379;
pub const ETCD_PEER: u16 = 2380;
pub const KUBELET: u16 = 10250;
pub const PROXY_HEALTH: u16 = 10256;
/// NFSv4 needs no other port.
pub const NFS: u16 = 2049;
