//! OpenShift 3.11: static pods under Docker, in the files that openshift-ansible uses.

mod dns;
mod etcd;
mod keys;
mod master;
mod node;
mod node_groups;
mod proxy;
mod sdn;

use cluster::{Cluster, Distribution, Host, PodNetwork, Repository};
use engine::Step;
use jiff::Timestamp;
use resources::{
    Result,
    system::{Package, Port, Process, Runtime},
};

use super::{
    Component, InstalledNetworks, InstalledSdn, Layout, Plane, Services, common::signed_repository,
};
use crate::{
    Install, Stored,
    trust::{Anchor, Identity, Root, Secret},
};

const MASTER: &str = "/etc/origin/master";
const NODE: &str = "/etc/origin/node";
const PODS: &str = "/etc/origin/node/pods";
const MASTER_CONFIG: &str = "/etc/origin/master/master-config.yaml";
const CONTROLLERS_PORT: u16 = 8444;
const DNS_PORT: u16 = 8053;

pub(super) const LAYOUT: Layout = Layout {
    product: "openshift",
    installs_firewall: true,
    api_health: "/healthz",
    node_ca: "/etc/origin/node/client-ca.crt",
    kubelet_unit: "origin-node",
    kubelet_kubeconfig: node::KUBECONFIG,
    kubelet_config: node::CONFIG,
    kubelet_certificates: "/etc/origin/node/certificates",
    signing_requests: "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests",
    bootstrapper: "system:serviceaccount:openshift-infra:node-bootstrapper",
    keys: MASTER,
    named_certificates: "/etc/origin/master/named_certificates",
    etcd_ca: "/etc/etcd/ca.crt",
    etcd_server: "/etc/etcd/server",
    etcd_peer: "/etc/etcd/peer",
    etcd_settings: "/etc/etcd/etcd.conf",
    installed_settings: &[MASTER_CONFIG],
};

pub(super) struct OpenShift;

impl Plane for OpenShift {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn installed_networks(&self, master: &Host, stored: &Stored) -> InstalledNetworks {
        stored.get(master, MASTER_CONFIG).map(master::networks).unwrap_or_default()
    }

    fn installed_sdn(&self, master: &Host, stored: &Stored) -> Option<InstalledSdn> {
        sdn::installed(stored.get(master, MASTER_CONFIG)?)
    }

    fn repositories(&self, cluster: &Cluster, host: &Host) -> Vec<Repository> {
        let (major, minor) = cluster.config.release.minor;
        let repository = signed_repository(
            "okd",
            &format!(
                "https://vault.centos.org/7.9.2009/paas/$basearch/openshift-origin{major}{minor}/"
            ),
            "https://www.centos.org/keys/RPM-GPG-KEY-CentOS-SIG-PaaS",
        );
        // Fedora carries the packages itself.
        let is_el = Distribution::of(&host.survey.facts.os) == Some(Distribution::EnterpriseLinux);
        Vec::from_iter(
            (cluster.config.software.default_repositories && is_el && host.roles.node)
                .then_some(repository),
        )
    }

    fn packages(&self, cluster: &Cluster, host: &Host) -> Vec<Package> {
        if !host.roles.node {
            return Vec::from_iter(host.roles.etcd.then(|| Package::any("etcd")));
        }
        let version = &cluster.config.software.package_version;
        let mut packages = Vec::from(
            ["origin-node", "origin-hyperkube", "origin-clients"]
                .map(|name| Package::pinned(name, version)),
        );
        packages.extend(["docker", "iptables", "conntrack-tools", "dnsmasq"].map(Package::any));
        packages.extend(
            (cluster.config.network.mode == PodNetwork::Routed)
                .then(|| Package::any("containernetworking-plugins")),
        );
        packages
    }

    fn ports(&self, host: &Host) -> Vec<Port> {
        if host.roles.master {
            vec![Port::tcp(CONTROLLERS_PORT), Port::tcp(DNS_PORT), Port::udp(DNS_PORT)]
        } else {
            Vec::new()
        }
    }

    fn resolver(&self, cluster: &Cluster, host: &Host, step: Step) -> Option<Step> {
        Some(dns::resolver(cluster, host, step))
    }

    fn runtime(&self, _: &Cluster, host: &Host) -> Option<Runtime> {
        host.roles.node.then_some(Runtime::Docker)
    }

    fn sandbox_image(&self, cluster: &Cluster) -> String {
        cluster.config.software.image("pod")
    }

    fn master_images(&self, cluster: &Cluster) -> Vec<String> {
        vec![cluster.config.software.image("control-plane")]
    }

    fn node_images(&self, cluster: &Cluster) -> Vec<String> {
        vec![cluster.config.software.image("node")]
    }

    fn roots(&self, cluster: &Cluster, now: Timestamp) -> Vec<Root> {
        keys::roots(cluster, now)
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
        settings: &[(&str, String)],
        step: Step,
    ) -> Result<Step> {
        etcd::member(install, host, settings, step)
    }

    fn etcd_process(&self, _: &Cluster, host: &Host) -> Process {
        etcd::process(host)
    }

    fn master_files(&self, install: &Install, host: &Host, step: Step) -> Result<Step> {
        master::files(install.cluster, host, step)
    }

    fn components(&self, cluster: &Cluster, host: &Host) -> Result<Vec<Component>> {
        master::components(cluster, host)
    }

    fn master_tools(&self, install: &Install, _: &Host, step: Step) -> Result<Step> {
        master::tools(install, step)
    }

    fn node_access(&self, install: &Install, step: Step) -> Result<Step> {
        node_groups::access(install, step)
    }

    fn bootstrap(&self, install: &Install, host: &Host, step: Step) -> Result<Step> {
        Ok(node::bootstrap(install, host, step))
    }

    fn kubelet(&self, install: &Install, host: &Host, step: Step) -> Result<Step> {
        node::kubelet(install, host, step)
    }

    fn services(&self, install: &Install) -> Result<Services> {
        match install.cluster.config.network.mode {
            PodNetwork::Sdn => sdn::services(install.cluster),
            PodNetwork::Routed | PodNetwork::None => Ok(proxy::services(install.cluster)),
        }
    }
}
