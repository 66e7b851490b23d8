//! The data that a [`Distro`](crate::Distro) gives.

use cluster::Repository;
use engine::Resources;
use resources::{
    api::{Bootstrapper, Object},
    etcd::Founded,
    system::{Command, File, Package, Port, Process, ShellCondition},
};

/// What is the same for every cluster of a distro.
pub struct Traits {
    /// In the names of files, such as those in `sysctl.d`.
    pub name: &'static str,
    /// Whether a host that runs no firewall is given one.
    pub installs_firewall: bool,
    /// Whether another installer's cluster can be taken over.
    pub adopts: bool,
    /// SELinux's booleans that a node needs.
    pub booleans: &'static [&'static str],
    /// Where a host may have certificates.
    pub certificate_folders: &'static [&'static str],
    /// The namespaces of the cluster's own parts.
    pub namespaces: &'static [&'static str],
    /// The objects of a namespace from which its pods learn of the cluster's CA.
    pub published_authority: &'static str,
    /// The path at which an API server says `ok` while it should be sent requests.
    pub api_health: &'static str,
    /// The API version of an Eviction.
    pub evictions: &'static str,
    /// The API path of certificate signing requests.
    pub signing_requests: &'static str,
    /// How a new kubelet makes its first request.
    pub bootstrapper: Bootstrapper,
    /// A client on the masters, and credentials for it that need no binding.
    pub master_client: [&'static str; 2],
}

/// What one host is given, and listens on.
#[derive(Default)]
pub struct Software {
    pub repositories: Vec<Repository>,
    /// What must be there when the packages' scripts run.
    pub before_packages: Option<Command>,
    pub packages: Vec<Package>,
    pub excluders: Option<Excluders>,
    /// Beside those of the API, etcd and the kubelet.
    pub ports: Vec<Port>,
    pub images: Images,
}

/// OpenShift's packages that keep a system update away from the cluster's own, and from Docker.
pub struct Excluders {
    pub packages: Vec<Package>,
    pub in_force: Vec<Command>,
    /// The program that hides OpenShift's own packages.
    pub program: String,
}

#[derive(Default)]
pub struct Images {
    /// What the host's units need, the kubelet among them, but for etcd.
    pub units: Vec<String>,
    /// What a master's static pods need.
    pub master: Vec<String>,
    /// What the pods on every node need.
    pub node: Vec<String>,
    /// What the controllers run for users' deployments, builds and released volumes.
    pub on_demand: Vec<String>,
}

pub struct PodHost {
    /// Where the host itself resolves the cluster's names.
    pub resolver: Option<Resources>,
    pub runtime: Resources,
}

/// Names without their dashes, and values.
pub type EtcdFlags = [(String, String)];

pub struct Member {
    pub resources: Resources,
    /// Gives a founder that runs the same settings, without restarting it.
    pub founded: Founded,
}

pub struct Master {
    /// What its servers read.
    pub files: Resources,
    /// Commands for operators, and the files that those need.
    pub tools: Vec<File>,
}

/// A server of the control plane on one master.
pub struct Server {
    pub role: Role,
    /// Its static pod, or its unit with its settings.
    pub resources: Resources,
    pub process: Process,
    pub healthy: ShellCondition,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Api,
    Controllers,
    Scheduler,
}

#[derive(Default)]
pub struct Node {
    /// What its kubelet first asks for a certificate with.
    pub bootstrap: Resources,
    pub kubelet: Resources,
    /// The labels and taints that its roles call for, beside its group's.
    pub labels: Vec<&'static str>,
    pub taints: Vec<serde_json::Value>,
}

/// What gives pods their services and names.
pub struct Services {
    pub objects: Vec<Object>,
    /// The SDN's Open vSwitch. With it, the installer replaces its pods and the proxy's itself.
    pub switch: Option<Object>,
    /// The DaemonSet that must run on each node.
    pub proxy: Object,
    /// Where DNS has servers of its own: what they need, and their Deployment.
    pub dns: Option<(Vec<Object>, Object)>,
}
