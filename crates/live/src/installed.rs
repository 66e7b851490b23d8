//! What one host's files say of the cluster that it carries.

use cluster::{Cluster, Host, Layout, PemFile, Product, Purpose, SdnPlugin, Version};
use pki::Certificate;
use resources::{system::Runtime, yaml};
use serde_json::Value;

use crate::{
    Files, etcd,
    kubeadm::{self, Found},
    marks, services,
};

/// `None` stands for what the host does not have.
#[derive(Clone, Default)]
pub struct Installed {
    /// The keys, settings and records that were asked for and exist.
    pub files: Files,
    /// The name under which its kubelet registers.
    pub node_name: Option<String>,
    /// The URL at which its kubelet reaches the API.
    pub kubelet_server: Option<String>,
    pub runtime: Option<Runtime>,
    /// The file that shows an API server to have been set up here.
    pub api_settings: Option<&'static str>,
    pub api_image: Option<Image>,
    pub controller_images: Vec<Image>,
    pub networks: Networks,
    /// The SDN's settings, on an OpenShift master.
    pub sdn: Option<Sdn>,
    pub etcd: etcd::Member,
    /// On a host that kubeadm set up.
    pub found: Option<Found>,
}

/// The installed network settings, in the form of the inventory's variables.
#[derive(Clone, Default)]
pub struct Networks {
    pub pods: Option<String>,
    pub services: Option<String>,
    pub host_bits: Option<String>,
    /// On a master of Kubernetes. Each is empty without dual stack.
    pub ipv6_pods: Option<String>,
    pub ipv6_services: Option<String>,
    /// On a node of Kubernetes.
    pub domain: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Sdn {
    /// `None` for another pod network.
    pub plugin: Option<SdnPlugin>,
    /// `None` for the default.
    pub port: Option<u16>,
}

/// A reference to a container image.
#[derive(Clone, PartialEq)]
pub struct Image(pub String);

impl Image {
    pub fn tag(&self) -> Option<&str> {
        let name = self.0.split('@').next()?.rsplit('/').next()?;
        Some(name.split_once(':')?.1)
    }

    pub fn version(&self) -> Option<Version> {
        self.tag()?.parse().ok()
    }
}

impl Installed {
    /// Whether its API server still runs from kubeadm's manifest.
    pub fn has_kubeadms_api(&self) -> bool {
        let manifest = self.files.get(Layout::KUBERNETES.api_manifest);
        self.found.is_some() && manifest.is_some_and(|it| !kubeadm::is_ours(it))
    }

    /// Of each server of the control plane that runs here in a static pod.
    pub fn server_versions(&self) -> impl Iterator<Item = Version> {
        self.api_image.iter().chain(&self.controller_images).filter_map(Image::version)
    }

    /// The files that [`Installed::new`] reads, and those that show another release or a restore.
    pub fn paths(cluster: &Cluster, host: &Host) -> Vec<String> {
        let layout = cluster.layout();
        let mut fixed = vec![layout.kubelet_config];
        fixed.extend(layout.others().map(|it| it.node_ca));
        if host.roles.master {
            fixed.extend(layout.master_settings.into_iter().chain([layout.api_manifest]));
            fixed.extend(layout.controller_manifests);
        }
        if host.roles.etcd {
            fixed.extend([layout.etcd_settings, layout.etcd_manifest]);
        }
        let mut paths = Vec::from_iter(fixed.into_iter().map(str::to_owned));
        paths.extend([
            layout.kubeconfig_of(host),
            layout.kubelet_pem(Purpose::Client, PemFile::Current),
        ]);
        paths.extend(host.roles.etcd.then(|| marks::RESTORING.path()));
        let of_master = [
            marks::ADOPTION.path(),
            marks::ROTATIONS.path(),
            layout.founding_mark.into(),
            marks::VXLAN.into(),
        ];
        paths.extend(of_master.into_iter().filter(|_| host.roles.master));
        paths.extend(host.roles.node.then(|| marks::UNVERIFIED.path()));
        paths.extend([marks::TURN.path(), marks::ROLLED.path()]);
        paths.extend(kubeadm::built(cluster, host).then(Found::paths).into_iter().flatten());
        if cluster.config.release.product == Product::OpenShift {
            paths.extend(services::settings().map(|(_, path)| path));
            paths.extend(host.roles.etcd.then(|| services::ETCD_CONTAINER.to_owned()));
        }
        paths
    }

    pub fn new(cluster: &Cluster, host: &Host, files: Files) -> Self {
        let layout = cluster.layout();
        let document = |path: &str| yaml::read(files.get(path)?).ok();
        let field = |path: &str, pointer| string(document(path)?.pointer(pointer)?);
        let image = |path| field(path, "/spec/containers/0/image").map(Image);
        let certified = || {
            let pem = files.get(&layout.kubelet_pem(Purpose::Client, PemFile::Current))?;
            let certificate = Certificate::parse(pem).ok()?;
            certificate.subject().common_name.strip_prefix("system:node:").map(str::to_owned)
        };
        let kubelet = document(layout.kubelet_config);
        let controllers = document(layout.master_settings[1]).unwrap_or_default();
        let found = kubeadm::built(cluster, host).then(|| Found::read(&files)).flatten();
        let (runtime, networks) = match cluster.config.release.product {
            Product::OpenShift => {
                (kubelet.as_ref().map(openshift_runtime), openshift_networks(&controllers))
            }
            Product::Kubernetes => {
                let domain = kubelet.as_ref().and_then(|it| string(&it["clusterDomain"]));
                let api = document(layout.api_manifest).unwrap_or_default();
                let networks = Networks { domain, ..kubernetes_networks(&api, &controllers) };
                let own = || kubelet.as_ref()?["containerRuntimeEndpoint"].as_str();
                let of_kubeadm = found.as_ref().and_then(|it| {
                    it.of_kubelet("container-runtime-endpoint", "containerRuntimeEndpoint")
                });
                (of_kubeadm.or_else(own).and_then(kubernetes_runtime), networks)
            }
        };
        let is_written = |path: &&str| files.get(*path).is_some_and(|it| !it.is_empty());
        let settings = files.get(layout.etcd_settings).map(|it| etcd::settings(it));
        Self {
            node_name: certified().or_else(|| string(&kubelet.as_ref()?["nodeName"])),
            kubelet_server: field(&layout.kubeconfig_of(host), "/clusters/0/cluster/server"),
            runtime,
            api_settings: layout.master_settings.into_iter().find(is_written),
            api_image: image(layout.api_manifest),
            controller_images: layout
                .controller_manifests
                .iter()
                .copied()
                .filter_map(image)
                .collect(),
            networks,
            sdn: sdn(&controllers["networkConfig"]),
            etcd: etcd::Member {
                settings: settings.unwrap_or_default(),
                image: image(layout.etcd_manifest),
                ..Default::default()
            },
            found,
            files,
        }
    }
}

fn string(value: &Value) -> Option<String> {
    value.as_str().filter(|it| !it.is_empty()).map(str::to_owned)
}

fn openshift_runtime(node_config: &Value) -> Runtime {
    let is_remote = node_config["kubeletArguments"]["container-runtime"][0] == "remote";
    if is_remote { Runtime::Crio } else { Runtime::Docker }
}

fn kubernetes_runtime(endpoint: &str) -> Option<Runtime> {
    // `/var/run` is a link to `/run`, and the scheme may be left out.
    let socket = |url: &str| url.split_once("/run/").map(|it| it.1.to_owned());
    [Runtime::Containerd, Runtime::Crio]
        .into_iter()
        .find(|it| socket(&it.socket()) == socket(endpoint))
}

fn openshift_networks(master_config: &Value) -> Networks {
    let network = &master_config["networkConfig"];
    let listed = &network["clusterNetworks"][0];
    let bits = listed["hostSubnetLength"].as_u64().or(network["hostSubnetLength"].as_u64());
    Networks {
        pods: string(&listed["cidr"]).or(string(&network["clusterNetworkCIDR"])),
        services: string(&network["serviceNetworkCIDR"]),
        host_bits: bits.map(|bits| bits.to_string()),
        ..Networks::default()
    }
}

fn kubernetes_networks(api: &Value, controller_manager: &Value) -> Networks {
    // Without a pod range, kubeadm tells only the API of the services'.
    let mut flags = etcd::flags(api);
    flags.extend(etcd::flags(controller_manager));
    let prefix = flags.get("node-cidr-mask-size").or(flags.get("node-cidr-mask-size-ipv4"));
    // A controller that gives out ranges without being told their size makes each a /24.
    let usual = flags.get("allocate-node-cidrs").filter(|it| *it == "true").map(|_| 24);
    let prefix = prefix.and_then(|prefix| prefix.parse().ok()).or(usual);
    let range = |flag, family| Some(flags.get(flag)?.split(',').nth(family).unwrap_or("").into());
    Networks {
        pods: range("cluster-cidr", 0),
        services: range("service-cluster-ip-range", 0),
        ipv6_pods: range("cluster-cidr", 1),
        ipv6_services: range("service-cluster-ip-range", 1),
        host_bits: prefix.map(|prefix| 32_u8.saturating_sub(prefix).to_string()),
        domain: None,
    }
}

fn sdn(network: &Value) -> Option<Sdn> {
    Some(Sdn {
        plugin: network["networkPluginName"].as_str()?.parse().ok(),
        port: network["vxlanPort"].as_u64().and_then(|port| port.try_into().ok()),
    })
}

#[cfg(test)]
mod tests {
    use super::Image;

    #[test]
    fn a_registrys_port_is_no_tag() {
        assert_eq!(Image("mirror:5000/etcd:3.6.5-0@sha256:ab".into()).tag(), Some("3.6.5-0"));
        assert_eq!(Image("mirror:5000/etcd".into()).tag(), None);
    }
}
