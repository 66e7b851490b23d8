//! Where a release keeps its files on a host: kubeadm's paths, or openshift-ansible's.

use strum::Display;

use crate::{ControlPlane, Host, NamedCertificate, Release};

#[derive(PartialEq)]
pub struct Layout {
    /// The releases that use this layout, as messages name them.
    pub releases: &'static str,
    /// Whether the control plane runs in static pods, and kubelets ask for their certificates.
    pub static_pods: bool,
    /// A node's copy of the cluster's CA.
    pub node_ca: &'static str,
    /// Applies only with static pods; see [`Layout::kubeconfig_of`].
    pub kubelet_kubeconfig: &'static str,
    pub kubelet_config: &'static str,
    /// Where the kubelet keeps the certificates that it is issued.
    pub kubelet_certificates: &'static str,
    /// The folder of a master's keys.
    pub keys: &'static str,
    named_certificates: &'static str,
    /// On the masters of a cluster that has had today's defaults from its start. It is kept, and
    /// backed up, with the CA.
    pub founding_mark: &'static str,
    pub etcd_ca: &'static str,
    /// A master's copy of etcd's CA.
    pub master_etcd_ca: &'static str,
    /// A master's kubeconfig with the API's internal URL. Unlike the admin's, nobody logs in with
    /// it, which would change its server.
    pub api_kubeconfig: &'static str,
    /// The static pod manifests of the API and of etcd, which name their images.
    pub api_manifest: &'static str,
    pub etcd_manifest: &'static str,
    /// Those of a master's other servers.
    pub controller_manifests: &'static [&'static str],
    /// Paths without `.crt` and `.key`.
    pub etcd_server: &'static str,
    pub etcd_peer: &'static str,
    /// The file in which a member's settings end up.
    pub etcd_settings: &'static str,
    /// The files with the settings of the API server, and of the controllers.
    pub master_settings: [&'static str; 2],
}

impl Layout {
    pub const ALL: [&Self; 3] = [&Self::PODS, &Self::UNITS, &Self::KUBERNETES];

    pub const KUBERNETES: Self = Self {
        releases: "Kubernetes",
        static_pods: true,
        node_ca: "/etc/kubernetes/pki/ca.crt",
        kubelet_kubeconfig: "/etc/kubernetes/kubelet.conf",
        kubelet_config: "/var/lib/kubelet/config.yaml",
        kubelet_certificates: "/var/lib/kubelet/pki",
        keys: "/etc/kubernetes/pki",
        named_certificates: "/etc/kubernetes/pki/named",
        founding_mark: "/etc/kubernetes/install-hardened",
        etcd_ca: "/etc/kubernetes/pki/etcd/ca.crt",
        master_etcd_ca: "/etc/kubernetes/pki/etcd/ca.crt",
        api_kubeconfig: "/etc/kubernetes/super-admin.conf",
        api_manifest: "/etc/kubernetes/manifests/kube-apiserver.yaml",
        etcd_manifest: "/etc/kubernetes/manifests/etcd.yaml",
        controller_manifests: &[
            "/etc/kubernetes/manifests/kube-controller-manager.yaml",
            "/etc/kubernetes/manifests/kube-scheduler.yaml",
        ],
        etcd_server: "/etc/kubernetes/pki/etcd/server",
        etcd_peer: "/etc/kubernetes/pki/etcd/peer",
        etcd_settings: "/etc/kubernetes/manifests/etcd.yaml",
        master_settings: [
            "/etc/kubernetes/manifests/kube-apiserver.yaml",
            "/etc/kubernetes/manifests/kube-controller-manager.yaml",
        ],
    };

    pub const PODS: Self = Self {
        releases: "OpenShift 3.10 or 3.11",
        static_pods: true,
        node_ca: "/etc/origin/node/client-ca.crt",
        kubelet_kubeconfig: "/etc/origin/node/node.kubeconfig",
        kubelet_config: "/etc/origin/node/node-config.yaml",
        kubelet_certificates: "/etc/origin/node/certificates",
        keys: "/etc/origin/master",
        named_certificates: "/etc/origin/master/named_certificates",
        founding_mark: "/etc/origin/master/install-defaults",
        etcd_ca: "/etc/etcd/ca.crt",
        master_etcd_ca: "/etc/origin/master/master.etcd-ca.crt",
        api_kubeconfig: "/etc/origin/master/aggregator-front-proxy.kubeconfig",
        api_manifest: "/etc/origin/node/pods/apiserver.yaml",
        etcd_manifest: "/etc/origin/node/pods/etcd.yaml",
        controller_manifests: &["/etc/origin/node/pods/controller.yaml"],
        etcd_server: "/etc/etcd/server",
        etcd_peer: "/etc/etcd/peer",
        etcd_settings: "/etc/etcd/etcd.conf",
        master_settings: ["/etc/origin/master/master-config.yaml"; 2],
    };

    pub const UNITS: Self = Self {
        releases: "OpenShift 3.9 or older",
        static_pods: false,
        node_ca: "/etc/origin/node/ca.crt",
        ..Self::PODS
    };

    pub fn of(release: &Release) -> &'static Self {
        match release.control_plane {
            ControlPlane::OpenShiftUnits(_) => &Self::UNITS,
            ControlPlane::OpenShiftStaticPods => &Self::PODS,
            ControlPlane::Upstream(_) => &Self::KUBERNETES,
        }
    }

    pub fn others(&self) -> impl Iterator<Item = &'static Self> {
        Self::ALL.into_iter().filter(move |it| *it != self)
    }

    /// The kubeconfig of a host's kubelet.
    pub fn kubeconfig_of(&self, host: &Host) -> String {
        match self.static_pods {
            true => self.kubelet_kubeconfig.to_owned(),
            false => format!("/etc/origin/node/system:node:{}.kubeconfig", host.node_name),
        }
    }

    /// A master's file of the cluster's CA.
    pub fn ca(&self) -> String {
        format!("{}/ca.crt", self.keys)
    }

    /// The controllers refuse to sign with a file of two CAs, as `ca.crt` is during a rotation.
    /// This one then has the CA that signs.
    pub fn signer(&self) -> String {
        format!("{}/ca-signer.crt", self.keys)
    }

    /// The certificate's path, and the key's.
    pub fn named_paths(&self, named: &NamedCertificate) -> [String; 2] {
        pair_paths(&format!("{}/{}", self.named_certificates, named.stem))
    }

    /// A file with one of the kubelet's certificates and its key.
    pub fn kubelet_pem(&self, purpose: Purpose, edition: PemFile) -> String {
        format!("{}/kubelet-{purpose}-{edition}.pem", self.kubelet_certificates)
    }
}

/// A certificate's path, and its key's.
pub fn pair_paths(stem: &str) -> [String; 2] {
    [format!("{stem}.crt"), format!("{stem}.key")]
}

/// What a kubelet's certificate is used for.
#[derive(Clone, Copy, PartialEq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Purpose {
    Client,
    Server,
}

impl Purpose {
    pub const BOTH: [Self; 2] = [Self::Client, Self::Server];
}

/// Which of the files with a kubelet's certificate.
#[derive(Clone, Copy, Display)]
#[strum(serialize_all = "lowercase")]
pub enum PemFile {
    /// Issued by install, for a kubelet that starts before the API.
    First,
    /// The link to the one in use.
    Current,
    /// Issued by install, to replace a certificate that the kubelet did not renew.
    Renewed,
}
