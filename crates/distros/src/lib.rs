//! What differs between OpenShift with units, OpenShift with static pods, and Kubernetes.
//!
//! A distro says what a host, a master, a member or a node consists of. When each part is put in
//! place, and after what, is for the phases to say.

// No I/O and no clock.
#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]
// The larger documents are written as one `json!` each.
#![recursion_limit = "256"]

mod common;
mod context;
mod kubernetes;
mod openshift;
mod parts;

use cluster::{Cluster, ControlPlane, Host, Release};
pub use common::{CNI_PLUGINS, ROOT_KUBECONFIG, etcd_tool, etcd_user, root_kubeconfig};
pub use context::{Context, Intent, RestoredKeys};
use engine::Resources;
use jiff::Timestamp;
pub use kubernetes::{AUDIT_LOGS, CONTROL_PLANE, containerd_hosts, provider_answers};
use live::Live;
pub use openshift::{
    CATALOG_KEYS, COMPONENT_KEYS, DOCKER_SETTINGS, PRIVILEGED_ACCOUNTS, cloud, to_pods,
};
pub use parts::*;
use resources::{
    Result,
    system::{Footprint, Process, Runtime, Task},
    verify,
};
use trust::Keys;

pub fn of(cluster: &Cluster) -> &'static dyn Distro {
    match &cluster.config.release.control_plane {
        ControlPlane::Upstream(upstream) => upstream,
        ControlPlane::OpenShiftUnits(_) => &openshift::OpenShift::Units,
        ControlPlane::OpenShiftStaticPods => &openshift::OpenShift::Pods,
    }
}

pub trait Distro: Sync {
    fn traits(&self) -> &'static Traits;
    /// `None` on a host that runs no pods.
    fn runtime(&self, host: &Host) -> Option<Runtime>;
    /// The unit or pod that an etcd member on this host would run as.
    fn etcd_process(&self, host: &Host) -> Process;
    fn software(&self, cluster: &Cluster, host: &Host) -> Software;
    /// The container runtime and DNS resolver of a host that runs pods.
    fn pod_host(&self, context: &Context, host: &Host) -> Result<PodHost>;
    /// `now` goes into the names of new CAs.
    fn keys(&self, cluster: &Cluster, now: Timestamp) -> Keys;

    fn member(&self, context: &Context, host: &Host, flags: &EtcdFlags) -> Result<Member>;
    fn servers(&self, cluster: &Cluster, live: &Live, master: &Host) -> Result<Vec<Server>>;
    fn master(&self, context: &Context, host: &Host) -> Result<Master>;
    /// What the API must hold before nodes can join.
    fn node_access(&self, context: &Context) -> Result<Resources>;
    fn node(&self, context: &Context, host: &Host) -> Result<Node>;
    /// The service proxy and DNS workloads. `None` if the installer deploys none.
    fn services(&self, context: &Context) -> Result<Option<Services>>;
    /// The host's services and the files that they create by themselves.
    fn footprint(&self, cluster: &Cluster, host: &Host) -> Footprint;
    /// What `verify` runs on each node.
    fn test_server(&self, cluster: &Cluster) -> verify::Server;

    /// What makes a node's system forget a CA that the node's own file no longer has.
    fn distrust(&self) -> Option<Task> {
        None
    }

    /// What an upgrade runs on a master of `release`, before it leaves that or once it has it.
    fn migration(&self, _: &Release) -> Option<Migration> {
        None
    }

    /// What a host must be rid of that had the product's other kind of control plane.
    fn superseded(&self, _: &Cluster, _: &Live, _: &Host) -> Footprint {
        Footprint::default()
    }

    /// Whether the host's etcd comes from the system's package rather than an image.
    fn etcd_is_packaged(&self, host: &Host) -> bool {
        matches!(self.etcd_process(host), Process::Unit(unit) if unit == "etcd")
    }
}
