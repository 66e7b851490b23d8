//! The data that a [`Distro`](crate::Distro) gives.

use cluster::Repository;
use engine::Resources;
use resources::{
    api::{Bootstrapper, Object, PodTokens},
    etcd::Founded,
    system::{Command, File, Package, Port, Process, ShellCondition, Task},
};

/// What is the same for every cluster of a distro.
pub struct Traits {
    /// The product's name as used in file names, such as those in `sysctl.d`.
    pub name: &'static str,
    /// Whether a host that runs no firewall is given one.
    pub installs_firewall: bool,
    /// SELinux's booleans that a node needs.
    pub booleans: &'static [&'static str],
    /// Where a host may have certificates.
    pub certificate_folders: &'static [&'static str],
    /// The namespaces of the cluster's own components.
    pub namespaces: &'static [&'static str],
    /// The API query for the objects in a namespace that give its pods the cluster's CA.
    pub published_authority: &'static str,
    pub pod_tokens: PodTokens,
    /// The path at which an API server says `ok` while it should be sent requests.
    pub api_health: &'static str,
    /// The API version of an Eviction.
    pub evictions: &'static str,
    /// The API path of certificate signing requests.
    pub signing_requests: &'static str,
    /// How a new kubelet authenticates its first certificate signing request.
    pub bootstrapper: Bootstrapper,
    /// The CLI on the masters, and a flag for a kubeconfig that works without any role binding.
    pub master_client: [&'static str; 2],
}

/// The repositories, packages, ports and images of one host.
#[derive(Default)]
pub struct Software {
    pub repositories: Vec<Repository>,
    /// A command that must run before the packages' install scripts do.
    pub before_packages: Option<Command>,
    pub packages: Vec<Package>,
    /// Packages that come with those, at the same version.
    pub tied: Vec<Package>,
    /// What an upgrade updates along with the release's own packages.
    pub updated: Vec<Package>,
    pub excluders: Option<Excluders>,
    /// Ports to open in addition to those of the API, etcd and the kubelet.
    pub ports: Vec<Port>,
    pub images: Images,
}

/// The excluder packages, which keep `yum update` from upgrading OpenShift and Docker.
pub struct Excluders {
    pub packages: Vec<Package>,
    pub in_force: Vec<Command>,
    /// The program that hides OpenShift's packages from yum.
    pub program: String,
}

#[derive(Default)]
pub struct Images {
    /// The images that the host's systemd units need, including the kubelet but not etcd.
    pub units: Vec<String>,
    /// What a master's static pods need.
    pub master: Vec<String>,
    /// What the pods on every node need.
    pub node: Vec<String>,
    /// What the controllers run for users' deployments, builds and released volumes.
    pub on_demand: Vec<String>,
}

pub struct PodHost {
    /// The local DNS resolver, if the host itself must resolve the cluster's names.
    pub resolver: Option<Resources>,
    pub runtime: Resources,
    /// Replacements that turn the runtime's files into what they would be without our defaults.
    pub defaults: Vec<(String, String)>,
}

/// etcd's flags as (name, value), without the leading dashes.
pub type EtcdFlags = [(String, String)];

pub struct Member {
    pub resources: Resources,
    /// Sets a founding member's `initial-cluster-state` to `existing` once the cluster is up.
    pub founded: Founded,
}

pub struct Master {
    /// The files that the master's servers read.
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
    /// The credentials with which the kubelet requests its first certificate.
    pub bootstrap: Resources,
    pub kubelet: Resources,
    /// The labels and taints that the host's roles call for, in addition to its node group's.
    pub labels: Vec<&'static str>,
    pub taints: Vec<serde_json::Value>,
}

/// The workloads that give pods Services and DNS.
pub struct Services {
    pub objects: Vec<Object>,
    /// The SDN's Open vSwitch DaemonSet. If set, the installer rolls its pods and the proxy's.
    pub switch: Option<Object>,
    /// The service proxy's DaemonSet, which must run on each node.
    pub proxy: Object,
    /// The DNS servers' supporting objects and Deployment, if DNS runs apart from the proxy.
    pub dns: Option<(Vec<Object>, Object)>,
}

/// What brings the objects that a cluster stores up to date with its release.
pub struct Migration {
    /// Holds unless the operator has edited what `policy` would reset.
    pub unedited: ShellCondition,
    pub policy: Task,
    pub storage: Task,
}
