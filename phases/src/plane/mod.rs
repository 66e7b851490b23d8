//! The ways to run a control plane. Phases say what happens and in which order; a plane supplies
//! the files, pods and objects that differ.

mod common;
mod kubernetes;
mod openshift;

use cluster::{Cluster, ControlPlane, Finding, Host, NamedCertificate, Repository, SdnPlugin};
pub(crate) use common::{ROOT_KUBECONFIG, kubelet_address, kubelet_server, root_kubeconfig};
use engine::{Step, StepName};
use jiff::Timestamp;
pub(crate) use kubernetes::CONTROL_PLANE;
pub use openshift::installed::{recorded_release, release_records};
use resources::{
    Result,
    api::{Bootstrapper, Object},
    etcd::Founded,
    system::{
        Command, File, Footprint, Holds, Package, Port, Process, Runtime, Service, StaticPod,
    },
};
use serde_json::Value;
use strum::Display;

use crate::{
    Install, Stored,
    trust::{Anchor, Identity, Root, Secret, pair_paths},
};

pub(crate) fn of(cluster: &Cluster) -> &'static dyn Plane {
    match &cluster.config.release.control_plane {
        ControlPlane::Upstream(upstream) => upstream,
        ControlPlane::OpenShiftUnits(_) | ControlPlane::OpenShiftStaticPods => {
            openshift::of(cluster)
        }
    }
}

pub(crate) const LAYOUTS: [&Layout; 3] = [&openshift::PODS, &openshift::UNITS, &kubernetes::LAYOUT];

pub(crate) fn other_layouts(plane: &dyn Plane) -> impl Iterator<Item = &'static Layout> {
    LAYOUTS.into_iter().filter(|layout| layout.releases != plane.layout().releases)
}

/// Any of these on a host shows a cluster, of whichever release and installer.
pub fn cluster_marks() -> Vec<String> {
    let marks = |it: &Layout| [it.node_ca.into(), it.etcd_ca.into(), format!("{}/ca.crt", it.keys)];
    LAYOUTS.into_iter().flat_map(marks).collect()
}

/// The kubeconfigs from which a master's `api_url` is read, of whichever release.
pub fn api_url_paths() -> Vec<&'static str> {
    let mut paths = Vec::from(LAYOUTS.map(|it| it.api_kubeconfig));
    paths.dedup();
    paths
}

/// Names and paths that shared phases need.
pub(crate) struct Layout {
    /// Names the files in `sysctl.d` and `modules-load.d`.
    pub(crate) product: &'static str,
    /// The releases that are laid out so, as a sentence names them.
    pub(crate) releases: &'static str,
    /// Whether the control plane runs in static pods, and kubelets ask for their certificates.
    pub(crate) static_pods: bool,
    /// Whether a host that runs no firewall is given one.
    pub(crate) installs_firewall: bool,
    /// Whether another installer's cluster can be taken over.
    pub(crate) adopts: bool,
    /// The API version of an Eviction.
    pub(crate) evictions: &'static str,
    /// Where a host may have certificates.
    pub(crate) certificate_folders: &'static [&'static str],
    /// The namespaces of the cluster's own parts.
    pub(crate) namespaces: &'static [&'static str],
    /// The objects of a namespace from which its pods learn of the cluster's CA.
    pub(crate) published_authority: &'static str,
    /// The path at which an API server says `ok` while it should be sent requests.
    pub(crate) api_health: &'static str,
    /// A node's copy of the cluster's CA.
    pub(crate) node_ca: &'static str,
    pub(crate) kubelet_kubeconfig: &'static str,
    /// The file from which [`Plane::installed_runtime`] reads.
    pub(crate) kubelet_config: &'static str,
    /// Where the kubelet keeps the certificates that it is issued.
    pub(crate) kubelet_certificates: &'static str,
    /// The API path of certificate signing requests.
    pub(crate) signing_requests: &'static str,
    /// How a new kubelet makes its first request.
    pub(crate) bootstrapper: Bootstrapper,
    /// A client on the masters, and credentials for it that need no binding.
    pub(crate) master_client: [&'static str; 2],
    /// The folder of a master's keys.
    pub(crate) keys: &'static str,
    pub(crate) named_certificates: &'static str,
    pub(crate) etcd_ca: &'static str,
    /// A master's copy of it.
    pub(crate) master_etcd_ca: &'static str,
    /// A master's kubeconfig for the cluster's own name of the API. Nobody logs in with it, which
    /// would change its server.
    pub(crate) api_kubeconfig: &'static str,
    /// Where static pods run them, the files that name the images of the API and of etcd.
    pub(crate) api_manifest: &'static str,
    pub(crate) etcd_manifest: &'static str,
    /// Paths without `.crt` and `.key`.
    pub(crate) etcd_server: &'static str,
    pub(crate) etcd_peer: &'static str,
    /// The file in which a member's settings end up.
    pub(crate) etcd_settings: &'static str,
    /// The files of a master from which [`Plane::installed_networks`] reads.
    pub(crate) installed_settings: &'static [&'static str],
}

impl Layout {
    /// The certificate's path, and the key's.
    pub(crate) fn named_paths(&self, named: &NamedCertificate) -> [String; 2] {
        pair_paths(&format!("{}/{}", self.named_certificates, named.stem))
    }

    /// A file with one of the kubelet's certificates and its key.
    pub(crate) fn kubelet_pem(&self, purpose: Purpose, edition: Edition) -> String {
        format!("{}/kubelet-{purpose}-{edition}.pem", self.kubelet_certificates)
    }
}

#[derive(Clone, Copy, PartialEq, Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Purpose {
    Client,
    Server,
}

impl Purpose {
    pub(crate) const BOTH: [Self; 2] = [Self::Client, Self::Server];
}

#[derive(Clone, Copy, Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Edition {
    /// Ours, for a kubelet that starts before the API.
    First,
    /// The link to the one in use.
    Current,
    /// Ours, in place of one that the kubelet did not have renewed.
    Renewed,
}

/// As the inventory would spell them; `None` where nothing is installed.
#[derive(Default)]
pub(crate) struct InstalledNetworks {
    pub(crate) pods: Option<String>,
    pub(crate) services: Option<String>,
    pub(crate) host_bits: Option<String>,
}

pub(crate) struct InstalledSdn {
    /// `None` for another pod network.
    pub(crate) plugin: Option<SdnPlugin>,
    /// `None` for the default.
    pub(crate) port: Option<u16>,
}

/// A server of the control plane on one master.
pub(crate) struct Component {
    pub(crate) step: StepName,
    pub(crate) server: Server,
    pub(crate) healthy: Holds,
}

pub(crate) enum Server {
    Pod(StaticPod),
    /// With its unit file and settings.
    Unit(Vec<File>, Service),
}

impl Server {
    pub(crate) fn add_to(self, step: Step) -> Step {
        match self {
            Self::Pod(pod) => step.with(pod),
            Self::Unit(files, service) => step.with_all(files).with(service),
        }
    }
}

/// What gives pods their services and names.
pub(crate) struct Services {
    pub(crate) objects: Vec<Object>,
    /// The SDN's Open vSwitch. With it, the installer replaces its pods and the proxy's itself.
    pub(crate) switch: Option<Object>,
    /// The DaemonSet that must run on each node.
    pub(crate) proxy: Object,
    /// Where DNS has servers of its own: what they need, and their Deployment.
    pub(crate) dns: Option<(Vec<Object>, Object)>,
}

pub(crate) trait Plane: Sync {
    fn layout(&self) -> &'static Layout;
    fn installed_networks(&self, master: &Host, stored: &Stored) -> InstalledNetworks;
    /// Where the SDN is a choice, and the master is installed.
    fn installed_sdn(&self, _master: &Host, _stored: &Stored) -> Option<InstalledSdn> {
        None
    }
    /// Where there is a choice of runtimes.
    fn installed_runtime(&self, _kubelet_config: &[u8]) -> Option<Runtime> {
        None
    }
    fn kubelet_kubeconfig(&self, _host: &Host) -> String {
        self.layout().kubelet_kubeconfig.to_owned()
    }
    /// The files from which [`Plane::other_install`] reads. Packages bring some of them.
    fn service_settings(&self) -> Vec<String> {
        Vec::new()
    }
    /// Whether the host runs another release or edition than the inventory's, or in another way.
    fn other_install(&self, _cluster: &Cluster, _host: &Host, _stored: &Stored) -> Option<Finding> {
        None
    }

    /// What keeps this host of another installer's from being taken over as the inventory has it.
    fn obstacles(&self, _cluster: &Cluster, _host: &Host, _stored: &Stored) -> Vec<Finding> {
        Vec::new()
    }
    /// Its servers, and what they leave on the host by themselves.
    fn footprint(&self, cluster: &Cluster, host: &Host) -> Footprint;

    // prerequisites
    fn repositories(&self, cluster: &Cluster, host: &Host) -> Vec<Repository>;
    fn packages(&self, cluster: &Cluster, host: &Host) -> Vec<Package>;
    /// What must be there when the packages' scripts run.
    fn before_packages(&self, _host: &Host) -> Option<Command> {
        None
    }
    /// Beside those of the API, etcd and the kubelet.
    fn ports(&self, _host: &Host) -> Vec<Port> {
        Vec::new()
    }
    /// Where the host itself resolves the cluster's names.
    fn resolver(&self, _cluster: &Cluster, _host: &Host, _step: Step) -> Option<Step> {
        None
    }
    /// `None` on a host that runs no pods.
    fn runtime(&self, host: &Host) -> Option<Runtime>;
    /// What holds each pod's namespaces.
    fn sandbox_image(&self, cluster: &Cluster) -> String;
    /// What the host's units need, the kubelet among them, but for etcd.
    fn server_images(&self, cluster: &Cluster, host: &Host) -> Vec<String>;
    /// What a master's static pods need.
    fn master_images(&self, cluster: &Cluster) -> Vec<String>;
    /// What the pods on every node need.
    fn node_images(&self, cluster: &Cluster) -> Vec<String>;

    // certificates
    fn roots(&self, cluster: &Cluster, now: Timestamp) -> Vec<Root>;
    fn secrets(&self) -> Vec<Secret>;
    /// A master's first is the installer's own, and the one marked `for_operators` theirs.
    fn identities(&self, cluster: &Cluster, host: &Host) -> Vec<Identity>;
    fn anchors(&self, host: &Host) -> Vec<Anchor>;

    // etcd
    /// `settings` are etcd's flags, without their dashes.
    fn etcd_member(
        &self,
        install: &Install,
        host: &Host,
        settings: &[(String, String)],
        step: Step,
    ) -> Result<Step>;
    /// `settings` are the member's, once it may no longer found a cluster.
    fn etcd_founded(
        &self,
        install: &Install,
        host: &Host,
        settings: &[(String, String)],
    ) -> Result<Founded>;
    /// Whether the member is the system's own package, and not an image.
    fn etcd_is_packaged(&self, _host: &Host) -> bool {
        false
    }
    fn etcd_process(&self, host: &Host) -> Process;

    // masters
    /// The files that the components read, added to the API server's step.
    fn master_files(&self, install: &Install, host: &Host, step: Step) -> Result<Step>;
    fn components(&self, cluster: &Cluster, host: &Host) -> Result<Vec<Component>>;
    /// Commands for operators, and the files that those need.
    fn master_tools(&self) -> Vec<File> {
        Vec::new()
    }

    // masters-additional
    fn node_access(&self, install: &Install, step: Step) -> Result<Step>;

    // nodes
    /// Gives a node what it first introduces itself with.
    fn bootstrap(&self, install: &Install, host: &Host, step: Step) -> Result<Step>;
    fn kubelet(&self, install: &Install, host: &Host, step: Step) -> Result<Step>;
    /// Adds to a Node's desired fields what its roles call for.
    fn mark_node(&self, _cluster: &Cluster, _host: &Host, _node: &mut Value) {}

    // network
    /// `None` where each node's own process does this work.
    fn services(&self, install: &Install) -> Result<Option<Services>>;
}
