//! Upstream Kubernetes: static pods under containerd or CRI-O, in the files that kubeadm uses.

mod control_plane;
mod coredns;
mod keys;
mod kubelet;
mod proxy;
mod software;

use cluster::{Cluster, Host, Repository, Upstream};
use engine::Step;
use jiff::Timestamp;
use resources::{
    Result,
    api::{Bootstrapper, Found, Revocable},
    etcd::Founded,
    system::{Directory, Footprint, Package, Process, Runtime},
};
use serde_json::Value;

use super::{Component, InstalledNetworks, Layout, Plane, Services};
use crate::{
    Install, Stored,
    rights::{self, Rights},
    trust::{Anchor, Identity, Root, Secret},
};

const CONFIG: &str = "/etc/kubernetes";
const PKI: &str = "/etc/kubernetes/pki";
const MANIFESTS: &str = "/etc/kubernetes/manifests";
const CONTROLLER_MANAGER: &str = "/etc/kubernetes/manifests/kube-controller-manager.yaml";
const API_SERVER: &str = "/etc/kubernetes/manifests/kube-apiserver.yaml";
const ETCD: &str = "/etc/kubernetes/manifests/etcd.yaml";
const NAMESPACE: &str = "kube-system";
/// kubeadm's name for the group of `admin.conf`.
const OPERATORS: &str = "kubeadm:cluster-admins";
/// The group of the nodes' bootstrap tokens.
const BOOTSTRAPPERS: &str = "system:bootstrappers:install";
/// The masters' label and taint.
pub(crate) const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";

pub(super) const LAYOUT: Layout = Layout {
    product: "kubernetes",
    releases: "Kubernetes",
    static_pods: true,
    installs_firewall: false,
    adopts: false,
    evictions: "policy/v1",
    certificate_folders: &[CONFIG, PKI, "/var/lib/kubelet/pki"],
    namespaces: &["default", NAMESPACE],
    published_authority: "configmaps?fieldSelector=metadata.name%3Dkube-root-ca.crt",
    api_health: "/readyz",
    node_ca: "/etc/kubernetes/pki/ca.crt",
    kubelet_kubeconfig: kubelet::KUBECONFIG,
    kubelet_config: kubelet::CONFIG,
    kubelet_certificates: "/var/lib/kubelet/pki",
    signing_requests: "/apis/certificates.k8s.io/v1/certificatesigningrequests",
    bootstrapper: Bootstrapper::Token { kubeconfig: kubelet::BOOTSTRAP_KUBECONFIG },
    master_client: ["kubectl", "--kubeconfig=/etc/kubernetes/super-admin.conf"],

    keys: PKI,
    named_certificates: "/etc/kubernetes/pki/named",
    etcd_ca: "/etc/kubernetes/pki/etcd/ca.crt",
    master_etcd_ca: "/etc/kubernetes/pki/etcd/ca.crt",
    api_kubeconfig: "/etc/kubernetes/super-admin.conf",
    api_manifest: API_SERVER,
    etcd_manifest: ETCD,
    etcd_server: "/etc/kubernetes/pki/etcd/server",
    etcd_peer: "/etc/kubernetes/pki/etcd/peer",
    etcd_settings: ETCD,
    installed_settings: &[API_SERVER, CONTROLLER_MANAGER],
};

fn runtime(host: &Host) -> Runtime {
    if host.config.runtime.crio { Runtime::Crio } else { Runtime::Containerd }
}

impl Plane for Upstream {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn installed_networks(&self, master: &Host, stored: &Stored) -> InstalledNetworks {
        stored.get(master, CONTROLLER_MANAGER).map(control_plane::networks).unwrap_or_default()
    }

    fn installed_runtime(&self, kubelet_config: &[u8]) -> Option<Runtime> {
        kubelet::installed_runtime(kubelet_config)
    }

    fn footprint(&self, cluster: &Cluster, host: &Host) -> Footprint {
        let Some(runtime) = self.runtime(host) else { return Footprint::default() };
        Footprint {
            runtime: Some(runtime),
            units: vec![cluster.config.release.deployment.node_package().into()],
            data: vec!["/var/lib/kubelet", kubelet::KUBECONFIG],
            settings: vec![CONFIG.into()],
            ..Footprint::default()
        }
    }

    fn repositories(&self, cluster: &Cluster, host: &Host) -> Vec<Repository> {
        let wanted = host.config.packages.default_repositories && self.runtime(host).is_some();
        if wanted { software::repositories(cluster, host) } else { Vec::new() }
    }

    fn packages(&self, cluster: &Cluster, host: &Host) -> Vec<Package> {
        self.runtime(host).map(|_| software::packages(cluster, host)).unwrap_or_default()
    }

    /// Today's systems have no etcd package, so a member on its own host is a static pod too.
    fn runtime(&self, host: &Host) -> Option<Runtime> {
        (host.roles.node || host.roles.etcd).then(|| runtime(host))
    }

    fn sandbox_image(&self, cluster: &Cluster) -> String {
        cluster.config.software.tagged("pause", self.pause)
    }

    fn server_images(&self, cluster: &Cluster, _: &Host) -> Vec<String> {
        vec![self.sandbox_image(cluster)]
    }

    fn master_images(&self, cluster: &Cluster) -> Vec<String> {
        control_plane::SERVERS.map(|server| cluster.config.software.image(server)).into()
    }

    fn node_images(&self, cluster: &Cluster) -> Vec<String> {
        vec![
            cluster.config.software.image(proxy::NAME),
            cluster.config.software.coredns_image(self),
        ]
    }

    fn roots(&self, cluster: &Cluster, _: Timestamp) -> Vec<Root> {
        keys::roots(cluster)
    }

    fn secrets(&self) -> Vec<Secret> {
        keys::secrets()
    }

    fn identities(&self, cluster: &Cluster, host: &Host) -> Vec<Identity> {
        keys::identities(cluster, host)
    }

    fn anchors(&self, host: &Host) -> Vec<Anchor> {
        keys::anchors(host)
    }

    fn etcd_member(
        &self,
        install: &Install,
        host: &Host,
        settings: &[(String, String)],
        step: Step,
    ) -> Result<Step> {
        let pod = control_plane::etcd(install.cluster, host, settings)?;
        let pod = pod.needed_by_api(crate::etcd::dependent_api(install, host));
        Ok(step.with(Directory::new(resources::etcd::DATA_DIR, 0o700)).with(pod))
    }

    fn etcd_founded(
        &self,
        install: &Install,
        host: &Host,
        settings: &[(String, String)],
    ) -> Result<Founded> {
        control_plane::etcd(install.cluster, host, settings).map(Founded::Flags)
    }

    fn etcd_process(&self, host: &Host) -> Process {
        Process::Pod { runtime: runtime(host), name: format!("etcd-{}", host.node_name) }
    }

    /// All of their settings are flags.
    fn master_files(&self, _: &Install, _: &Host, step: Step) -> Result<Step> {
        Ok(step)
    }

    fn components(&self, cluster: &Cluster, host: &Host) -> Result<Vec<Component>> {
        control_plane::components(cluster, host)
    }

    /// A token only lets a kubelet ask. Its first certificate is approved by the installer.
    fn node_access(&self, _: &Install, step: Step) -> Result<Step> {
        let bind = |name, role, group| Rights::V1.cluster_binding(name, role, rights::group(group));
        let bindings = [
            bind("install:kubelet-bootstrap", "system:node-bootstrapper", BOOTSTRAPPERS),
            bind("install:kubelet-api", "system:kubelet-api-admin", keys::KUBELET_CLIENTS),
        ];
        // A certificate cannot be revoked, so an operator who has lost `admin.conf` deletes this.
        let operators = Revocable::new(
            bind(OPERATORS, "cluster-admin", OPERATORS),
            &bindings,
            format!(
                "admin.conf, root's kubeconfig and `install kubeconfig` have no rights; use {CONFIG}/super-admin.conf on a master"
            ),
        );
        // They are healthy for seconds before they work, and a kubelet that is kept waiting for its
        // certificate meanwhile backs off from registering.
        let first_work = "/api/v1/namespaces/default/serviceaccounts/default";
        let at_work = Found::new("the controllers to begin", first_work, |_| Ok(()));
        Ok(step.with(operators.clone()).warns_unless(operators).with_all(bindings).until(at_work))
    }

    fn bootstrap(&self, install: &Install, host: &Host, step: Step) -> Result<Step> {
        Ok(kubelet::bootstrap(install, host, step))
    }

    fn kubelet(&self, install: &Install, host: &Host, step: Step) -> Result<Step> {
        kubelet::describe(install, host, step)
    }

    fn mark_node(&self, cluster: &Cluster, host: &Host, node: &mut Value) {
        kubelet::mark(cluster, host, node);
    }

    fn services(&self, install: &Install) -> Result<Option<Services>> {
        let (objects, proxy) = proxy::objects(install.cluster)?;
        Ok(Some(Services {
            objects,
            switch: None,
            proxy,
            dns: Some(coredns::objects(install.cluster, self)),
        }))
    }
}
