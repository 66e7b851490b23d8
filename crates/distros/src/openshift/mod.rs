//! OpenShift 3, in the files that openshift-ansible uses. Its control plane runs as systemd `units`
//! up to 3.9, and as static `pods` from 3.10; the other modules serve both.

pub mod cloud;
mod crio;
mod dns;
mod docker;
mod etcd;
mod excluders;
mod footprint;
mod image;
mod keys;
mod master;
mod migration;
mod node_config;
mod pods;
mod runtime;
mod software;
mod superseded;
pub mod to_pods;
mod units;

use cluster::{Cluster, Host, Layout, PodNetwork, Release};
pub use docker::DOCKER_SETTINGS;
use engine::Resources;
use jiff::Timestamp;
use live::{Live, Upgraded};
use resources::{
    Result,
    api::{Bootstrapper, PodTokens},
    etcd::Founded,
    system::{Footprint, Process, Runtime, Task},
};
use trust::Keys;

use crate::{
    Context, Distro, EtcdFlags, Master, Member, Migration, Node, PodHost, Server, Services,
    Software, Traits,
};

const MASTER: &str = PODS.keys;
const NODE: &str = "/etc/origin/node";
const MASTER_CONFIG: &str = PODS.master_settings[0];
const NODE_CONFIG: &str = PODS.kubelet_config;
const DATA: &str = "/var/lib/origin";
const CONTROLLERS_PORT: u16 = 8444;
const DNS_PORT: u16 = 8053;

pub const CATALOG_KEYS: &str = "/etc/origin/service-catalog";
/// Those of the other components that have a CA of their own.
pub const COMPONENT_KEYS: &str = "/etc/origin/components";

/// The service accounts of the pods that give a node of 3.10 its network, as `NAMESPACE:NAME`.
pub const PRIVILEGED_ACCOUNTS: [&str; 3] =
    ["openshift-node:sync", "openshift-node:proxy-and-dns", "openshift-sdn:sdn"];

const PODS: Layout = Layout::PODS;
const UNITS: Layout = Layout::UNITS;

const TRAITS: Traits = Traits {
    name: "openshift",
    installs_firewall: true,
    // These let pods run systemd, and mount the volumes that users commonly bring.
    booleans: &[
        "container_manage_cgroup",
        "virt_use_nfs",
        "virt_sandbox_use_nfs",
        "virt_use_fusefs",
        "virt_sandbox_use_fusefs",
    ],
    certificate_folders: &[MASTER, NODE, CATALOG_KEYS, COMPONENT_KEYS, "/etc/etcd"],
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
        "openshift-monitoring",
        "openshift-metrics-server",
        "openshift-infra",
        "openshift-logging",
        "openshift-node-problem-detector",
    ],
    published_authority: "secrets?fieldSelector=type%3Dkubernetes.io%2Fservice-account-token",
    pod_tokens: PodTokens::InSecrets,
    api_health: "/healthz",
    evictions: "policy/v1beta1",
    signing_requests: "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests",
    bootstrapper: Bootstrapper::Shared {
        user: "system:serviceaccount:openshift-infra:node-bootstrapper",
        key: "/etc/origin/node/certificates/kubelet-client.key.tmp",
    },
    master_client: ["oc", "--config=/etc/origin/master/openshift-master.kubeconfig"],
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OpenShift {
    Units,
    Pods,
}

fn sandbox_image(cluster: &Cluster) -> String {
    cluster.config.software.image("pod")
}

impl Distro for OpenShift {
    fn traits(&self) -> &'static Traits {
        &TRAITS
    }

    fn runtime(&self, host: &Host) -> Option<Runtime> {
        let Host { roles, config, .. } = host;
        (roles.node || (config.containers.is_some() && (roles.master || roles.etcd)))
            .then(|| runtime::of(host))
    }

    fn etcd_process(&self, host: &Host) -> Process {
        etcd::RunAs::of(*self, host).process(host)
    }

    fn software(&self, cluster: &Cluster, host: &Host) -> Software {
        software::of(*self, cluster, host)
    }

    fn pod_host(&self, context: &Context, host: &Host) -> Result<PodHost> {
        Ok(PodHost {
            resolver: host.roles.node.then(|| dns::resolver(context.cluster, host)),
            runtime: runtime::describe(context, host)?,
            defaults: Vec::from_iter(docker::without_log_limit(context, host)),
        })
    }

    fn keys(&self, cluster: &Cluster, now: Timestamp) -> Keys {
        Keys {
            cas: keys::cas(cluster, now),
            secrets: keys::secrets(),
            served: Vec::new(),
            identities: keys::identities,
            ca_files: keys::ca_files,
        }
    }

    fn member(&self, context: &Context, host: &Host, flags: &EtcdFlags) -> Result<Member> {
        let run_as = etcd::RunAs::of(*self, host);
        Ok(Member {
            resources: etcd::member(context, host, run_as, flags)?,
            founded: Founded::File { file: etcd::file(flags), process: run_as.name() },
        })
    }

    fn servers(&self, cluster: &Cluster, _: &Live, host: &Host) -> Result<Vec<Server>> {
        let one = |server| match self {
            Self::Units => Ok(units::master::server(cluster, host, server)),
            Self::Pods => pods::master::server(cluster, host, server),
        };
        master::servers(cluster).into_iter().map(one).collect()
    }

    fn master(&self, context: &Context, host: &Host) -> Result<Master> {
        let (own, mut tools) = match self {
            Self::Units => (units::master::files(context.cluster, host), Vec::new()),
            Self::Pods => {
                (pods::master::files(context.cluster, host), pods::master::commands().into())
            }
        };
        tools.extend(master::serials());
        Ok(Master { files: own.and(master::files(context, host)?), tools })
    }

    fn node_access(&self, context: &Context) -> Result<Resources> {
        match self {
            Self::Units => Ok(units::node::access()),
            Self::Pods => pods::node_groups::access(context),
        }
    }

    fn node(&self, context: &Context, host: &Host) -> Result<Node> {
        let (bootstrap, kubelet) = match self {
            Self::Units => (Resources::default(), units::node::kubelet(context, host)?),
            Self::Pods => {
                (pods::node::bootstrap(context, host), pods::node::kubelet(context, host)?)
            }
        };
        Ok(Node { bootstrap, kubelet, ..Node::default() })
    }

    fn services(&self, context: &Context) -> Result<Option<Services>> {
        let is_ours = match context.cluster.config.network.mode {
            PodNetwork::Routed | PodNetwork::Vxlan => true,
            PodNetwork::Sdn => !context.is_as_adopted(),
            // From 3.10, openshift-ansible gave such a network a service proxy of its own.
            PodNetwork::None => {
                context.adopted.is_none() || context.upgraded() == Some(Upgraded::FromUnits)
            }
        };
        (*self == Self::Pods && is_ours).then(|| pods::services(context)).transpose()
    }

    /// socat is in both images. Up to 3.9 no image is on every node, but any deployment needs this one.
    fn test_server(&self, cluster: &Cluster) -> resources::verify::Server {
        let component = if *self == Self::Pods { "node" } else { "deployer" };
        resources::verify::Server {
            image: cluster.config.software.image(component),
            command: &[
                "socat",
                "-d",
                "-d",
                "TCP-LISTEN:8080,fork,reuseaddr,backlog=128",
                "EXEC:bash /config/server",
            ],
            config: include_str!("assets/test-server.sh"),
            security_context: serde_json::json!({ "runAsUser": 1001 }),
            exec: ["socat", "-V"],
        }
    }

    fn distrust(&self) -> Option<Task> {
        Some(node_config::distrust())
    }

    fn migration(&self, release: &Release) -> Option<Migration> {
        Some(migration::of(release))
    }

    fn superseded(&self, cluster: &Cluster, live: &Live, host: &Host) -> Footprint {
        match self {
            Self::Units => superseded::of_pods(cluster, host),
            Self::Pods => superseded::of_units(cluster, live, host),
        }
    }

    fn footprint(&self, cluster: &Cluster, host: &Host) -> Footprint {
        Footprint { runtime: self.runtime(host), ..footprint::of(*self, cluster, host) }
    }
}
