//! OpenShift 3, in the files that openshift-ansible uses. Its control plane runs as systemd `units`
//! up to 3.9, and as static `pods` from 3.10; the other modules serve both.

mod dns;
mod etcd;
mod footprint;
mod image;
mod inherited;
pub(super) mod installed;
mod keys;
mod master;
mod node_config;
mod pods;
mod runtime;
mod software;
mod units;

use cluster::{Cluster, Finding, Host, PodNetwork, Repository};
use engine::Step;
use host::sh;
use jiff::Timestamp;
use resources::{
    Result,
    api::Bootstrapper,
    etcd::Founded,
    system::{Command, File, Footprint, Package, Port, Process, Runtime},
};

use super::{Component, InstalledNetworks, InstalledSdn, Layout, Plane, Services};
use crate::{
    Install, Stored,
    prerequisites::old_crio,
    trust::{Anchor, CATALOG_KEYS, Identity, Root, Secret},
};

const MASTER: &str = "/etc/origin/master";
const NODE: &str = "/etc/origin/node";
const MASTER_CONFIG: &str = "/etc/origin/master/master-config.yaml";
const NODE_CONFIG: &str = "/etc/origin/node/node-config.yaml";
const DATA: &str = "/var/lib/origin";
const CONTROLLERS_PORT: u16 = 8444;
const DNS_PORT: u16 = 8053;

pub(super) const PODS: Layout = Layout {
    product: "openshift",
    releases: "OpenShift 3.10 or 3.11",
    static_pods: true,
    installs_firewall: true,
    adopts: true,
    evictions: "policy/v1beta1",
    certificate_folders: &[MASTER, NODE, CATALOG_KEYS, "/etc/etcd"],
    namespaces: &[
        "default",
        "kube-system",
        "openshift-node",
        "openshift-sdn",
        "openshift-web-console",
        "openshift-console",
        "kube-service-catalog",
        "openshift-template-service-broker",
        "openshift-ansible-service-broker",
    ],
    published_authority: "secrets?fieldSelector=type%3Dkubernetes.io%2Fservice-account-token",
    api_health: "/healthz",
    node_ca: "/etc/origin/node/client-ca.crt",
    kubelet_kubeconfig: "/etc/origin/node/node.kubeconfig",
    kubelet_config: NODE_CONFIG,
    kubelet_certificates: "/etc/origin/node/certificates",
    signing_requests: "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests",
    bootstrapper: Bootstrapper::Shared {
        user: "system:serviceaccount:openshift-infra:node-bootstrapper",
        key: "/etc/origin/node/certificates/kubelet-client.key.tmp",
    },
    master_client: ["oc", "--config=/etc/origin/master/openshift-master.kubeconfig"],

    keys: MASTER,
    named_certificates: "/etc/origin/master/named_certificates",
    etcd_ca: "/etc/etcd/ca.crt",
    master_etcd_ca: "/etc/origin/master/master.etcd-ca.crt",
    api_kubeconfig: "/etc/origin/master/aggregator-front-proxy.kubeconfig",
    api_manifest: "/etc/origin/node/pods/apiserver.yaml",
    etcd_manifest: "/etc/origin/node/pods/etcd.yaml",
    etcd_server: "/etc/etcd/server",
    etcd_peer: "/etc/etcd/peer",
    etcd_settings: "/etc/etcd/etcd.conf",
    installed_settings: &[MASTER_CONFIG],
};

pub(super) const UNITS: Layout = Layout {
    releases: "OpenShift 3.9 or older",
    static_pods: false,
    node_ca: "/etc/origin/node/ca.crt",
    ..PODS
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum OpenShift {
    Units,
    Pods,
}

pub(super) fn of(cluster: &Cluster) -> &'static dyn Plane {
    if cluster.config.release.units().is_some() { &OpenShift::Units } else { &OpenShift::Pods }
}

impl Plane for OpenShift {
    fn layout(&self) -> &'static Layout {
        match self {
            Self::Units => &UNITS,
            Self::Pods => &PODS,
        }
    }

    fn installed_networks(&self, master: &Host, stored: &Stored) -> InstalledNetworks {
        stored.get(master, MASTER_CONFIG).map(installed::networks).unwrap_or_default()
    }

    fn installed_sdn(&self, master: &Host, stored: &Stored) -> Option<InstalledSdn> {
        installed::sdn(stored.get(master, MASTER_CONFIG)?)
    }

    fn installed_runtime(&self, kubelet_config: &[u8]) -> Option<Runtime> {
        runtime::installed(kubelet_config)
    }

    fn kubelet_kubeconfig(&self, host: &Host) -> String {
        match self {
            Self::Units => units::node::kubeconfig(host),
            Self::Pods => PODS.kubelet_kubeconfig.to_owned(),
        }
    }

    fn service_settings(&self) -> Vec<String> {
        installed::settings().map(|(_, path)| path).collect()
    }

    fn other_install(&self, cluster: &Cluster, host: &Host, stored: &Stored) -> Option<Finding> {
        installed::other(cluster, host, stored)
    }

    fn obstacles(&self, cluster: &Cluster, host: &Host, stored: &Stored) -> Vec<Finding> {
        inherited::obstacles(cluster, host, stored)
    }

    fn footprint(&self, cluster: &Cluster, host: &Host) -> Footprint {
        Footprint { runtime: self.runtime(host), ..footprint::of(*self, cluster, host) }
    }

    fn repositories(&self, cluster: &Cluster, host: &Host) -> Vec<Repository> {
        software::repositories(cluster, host)
    }

    fn packages(&self, cluster: &Cluster, host: &Host) -> Vec<Package> {
        software::packages(cluster, host)
    }

    /// On a host without this file, the master's package makes a cluster of its own, with a CA.
    fn before_packages(&self, host: &Host) -> Option<Command> {
        let has_package =
            *self == Self::Units && host.roles.master && host.config.containers.is_none();
        let (exists, create) = (
            sh!("test -e {}", MASTER_CONFIG),
            sh!("install -D -m 600 /dev/null {}", MASTER_CONFIG),
        );
        has_package.then(|| Command::new("no cluster of the package's own", exists, create))
    }

    fn ports(&self, host: &Host) -> Vec<Port> {
        let own = [Port::tcp(CONTROLLERS_PORT), Port::tcp(DNS_PORT), Port::udp(DNS_PORT)];
        let streams =
            (host.roles.node && host.config.runtime.crio).then(|| Port::tcp(old_crio::STREAM_PORT));
        own.into_iter().filter(|_| host.roles.master).chain(streams).collect()
    }

    fn resolver(&self, cluster: &Cluster, host: &Host, step: Step) -> Option<Step> {
        host.roles.node.then(|| dns::resolver(cluster, host, step))
    }

    fn runtime(&self, host: &Host) -> Option<Runtime> {
        let Host { roles, config, .. } = host;
        (roles.node || (config.containers.is_some() && (roles.master || roles.etcd)))
            .then(|| runtime::of(host))
    }

    fn sandbox_image(&self, cluster: &Cluster) -> String {
        cluster.config.software.image("pod")
    }

    fn server_images(&self, cluster: &Cluster, host: &Host) -> Vec<String> {
        let mut images = Vec::from_iter(host.roles.node.then(|| self.sandbox_image(cluster)));
        if *self == Self::Units {
            images.extend(units::images(cluster, host));
        }
        images
    }

    fn master_images(&self, cluster: &Cluster) -> Vec<String> {
        vec![pods::master::image(cluster)]
    }

    fn node_images(&self, cluster: &Cluster) -> Vec<String> {
        Vec::from_iter((*self == Self::Pods).then(|| cluster.config.software.image("node")))
    }

    fn roots(&self, cluster: &Cluster, now: Timestamp) -> Vec<Root> {
        keys::roots(cluster, now)
    }

    fn secrets(&self) -> Vec<Secret> {
        keys::secrets()
    }

    fn identities(&self, cluster: &Cluster, host: &Host) -> Vec<Identity> {
        let mut identities =
            keys::identities(cluster, host, crate::etcd::user(self.etcd_is_packaged(host)));
        identities.extend(match self {
            Self::Units => units::node::identities(cluster, host),
            Self::Pods => super::common::kubelet_seeds(cluster, host, &PODS),
        });
        identities
    }

    fn anchors(&self, host: &Host) -> Vec<Anchor> {
        keys::anchors(host, self.layout())
    }

    fn etcd_member(
        &self,
        install: &Install,
        host: &Host,
        settings: &[(String, String)],
        step: Step,
    ) -> Result<Step> {
        etcd::member(install, host, etcd::Way::of(*self, host), settings, step)
    }

    fn etcd_founded(
        &self,
        _: &Install,
        host: &Host,
        settings: &[(String, String)],
    ) -> Result<Founded> {
        Ok(Founded::File { file: etcd::file(settings), process: etcd::Way::of(*self, host).name() })
    }

    fn etcd_is_packaged(&self, host: &Host) -> bool {
        etcd::Way::of(*self, host) == etcd::Way::Package
    }

    fn etcd_process(&self, host: &Host) -> Process {
        etcd::Way::of(*self, host).process(host)
    }

    fn master_files(&self, install: &Install, host: &Host, step: Step) -> Result<Step> {
        let step = match self {
            Self::Units => units::master::files(install.cluster, host, step),
            Self::Pods => pods::master::files(install.cluster, host, step),
        };
        master::files(install, host, step)
    }

    fn components(&self, cluster: &Cluster, host: &Host) -> Result<Vec<Component>> {
        let servers = master::servers(cluster).into_iter();
        match self {
            Self::Units => {
                Ok(servers.map(|it| units::master::component(cluster, host, it)).collect())
            }
            Self::Pods => servers.map(|it| pods::master::component(cluster, host, it)).collect(),
        }
    }

    fn master_tools(&self) -> Vec<File> {
        let commands = (*self == Self::Pods).then(pods::master::commands);
        commands.into_iter().flatten().chain(master::serials()).collect()
    }

    fn node_access(&self, install: &Install, step: Step) -> Result<Step> {
        match self {
            Self::Units => Ok(units::node::access(step)),
            Self::Pods => pods::node_groups::access(install, step),
        }
    }

    fn bootstrap(&self, install: &Install, host: &Host, step: Step) -> Result<Step> {
        Ok(match self {
            Self::Units => step,
            Self::Pods => pods::node::bootstrap(install, host, step),
        })
    }

    fn kubelet(&self, install: &Install, host: &Host, step: Step) -> Result<Step> {
        match self {
            Self::Units => units::node::kubelet(install, host, step),
            Self::Pods => pods::node::kubelet(install, host, step),
        }
    }

    fn services(&self, install: &Install) -> Result<Option<Services>> {
        // The network that openshift-ansible set up has a proxy of its own, and goes on as it is.
        let is_ours =
            install.adopted.is_none() || install.cluster.config.network.mode == PodNetwork::Routed;
        (*self == Self::Pods && is_ours).then(|| pods::services(install)).transpose()
    }
}
