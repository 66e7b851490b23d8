//! Upstream Kubernetes: static pods under containerd or CRI-O, in the files that kubeadm uses.

mod control_plane;
mod coredns;
mod hardening;
mod kept;
mod keys;
mod kubelet;
mod oidc;
mod proxy;
mod registries;
mod runtime;
mod software;

use cluster::{Cluster, Host, Layout, Upstream};
use engine::Resources;
pub use hardening::LOGS as AUDIT_LOGS;
use jiff::Timestamp;
use live::{Live, Rotations};
use manifests::{rbac, rbac::Rbac};
pub use oidc::provider_answers;
pub use registries::containerd_hosts;
use resources::{
    Result,
    api::{ApiCondition, Bootstrapper, PodTokens, Revocable},
    etcd::Founded,
    system::{Directory, Footprint, Process, Runtime},
    verify,
};
use trust::Keys;

use crate::{
    Context, Distro, EtcdFlags, Images, Master, Member, Node, PodHost, Server, Services, Software,
    Traits, common::dependent_api,
};

const CONFIG: &str = "/etc/kubernetes";
const PKI: &str = LAYOUT.keys;
const MANIFESTS: &str = "/etc/kubernetes/manifests";
const NAMESPACE: &str = "kube-system";
/// kubeadm's name for the group of `admin.conf`.
const OPERATORS: &str = "kubeadm:cluster-admins";
/// The group of the nodes' bootstrap tokens.
const BOOTSTRAPPERS: &str = "system:bootstrappers:install";
/// The masters' label and taint.
pub const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";

const LAYOUT: Layout = Layout::KUBERNETES;

const TRAITS: Traits = Traits {
    name: "kubernetes",
    installs_firewall: false,
    booleans: &[],
    certificate_folders: &[CONFIG, PKI, LAYOUT.kubelet_certificates],
    namespaces: &["default", NAMESPACE],
    published_authority: "configmaps?fieldSelector=metadata.name%3Dkube-root-ca.crt",
    pod_tokens: PodTokens::Projected,
    api_health: "/readyz",
    evictions: "policy/v1",
    signing_requests: "/apis/certificates.k8s.io/v1/certificatesigningrequests",
    bootstrapper: Bootstrapper::Token { kubeconfig: kubelet::BOOTSTRAP_KUBECONFIG },
    master_client: ["kubectl", "--kubeconfig=/etc/kubernetes/super-admin.conf"],
};

fn runtime(host: &Host) -> Runtime {
    if host.config.runtime.crio { Runtime::Crio } else { Runtime::Containerd }
}

impl Distro for Upstream {
    fn traits(&self) -> &'static Traits {
        &TRAITS
    }

    /// Current systems have no etcd package, so a dedicated etcd host needs a runtime too.
    fn runtime(&self, host: &Host) -> Option<Runtime> {
        (host.roles.node || host.roles.etcd).then(|| runtime(host))
    }

    fn etcd_process(&self, host: &Host) -> Process {
        Process::Pod { runtime: runtime(host), name: format!("etcd-{}", host.node_name) }
    }

    fn software(&self, cluster: &Cluster, host: &Host) -> Software {
        if self.runtime(host).is_none() {
            return Software::default();
        }
        let names = &cluster.config.software;
        let is_wanted = host.config.packages.default_repositories;
        let repositories = is_wanted.then(|| software::repositories(cluster, host));
        let images = Images {
            units: vec![names.tagged("pause", self.pause)],
            master: control_plane::SERVERS.map(|server| names.image(server)).into(),
            node: vec![names.image(proxy::NAME), names.coredns_image(self)],
            on_demand: Vec::new(),
        };
        Software {
            repositories: repositories.unwrap_or_default(),
            before_packages: software::extra_modules(host),
            packages: software::packages(cluster, host),
            updated: software::updated(cluster, host),
            images,
            ..Software::default()
        }
    }

    fn pod_host(&self, context: &Context, host: &Host) -> Result<PodHost> {
        let sandbox = context.cluster.config.software.tagged("pause", self.pause);
        let described = match host.config.runtime.crio {
            true => runtime::crio(context, host, &sandbox),
            false => runtime::containerd(context, host, &sandbox),
        };
        let runtime = described?.with(runtime::crictl(host)?).until(runtime(host).serves());
        // An upgrade brings another sandbox image, which is no reason to replace adopted settings.
        let defaults = vec![(sandbox, String::new())];
        Ok(PodHost { resolver: None, runtime, defaults })
    }

    fn keys(&self, cluster: &Cluster, _: Timestamp) -> Keys {
        Keys {
            cas: keys::cas(cluster),
            secrets: keys::secrets(),
            served: Vec::new(),
            identities: keys::identities,
            ca_files: keys::ca_files,
        }
    }

    fn member(&self, context: &Context, host: &Host, flags: &EtcdFlags) -> Result<Member> {
        let pod = || control_plane::etcd(context, host, flags);
        let resources = Resources::default()
            .with(hardening::etcd_user())
            .with(Directory::new(resources::etcd::DATA_DIR, 0o700).owner(hardening::ETCD_USER))
            .with(pod()?.needed_by_api(dependent_api(context, host)));
        Ok(Member { resources, founded: Founded::Flags(pod()?) })
    }

    fn servers(&self, cluster: &Cluster, live: &Live, master: &Host) -> Result<Vec<Server>> {
        // A record that cannot be read stops the run when its keys are worked out.
        let has_two_cas = Rotations::read(cluster, live).is_ok_and(|it| it.has_two_cas());
        control_plane::servers(cluster, master, live, hardening::hardens_pods(cluster), has_two_cas)
    }

    fn master(&self, context: &Context, _: &Host) -> Result<Master> {
        let signer = crate::common::signer(context);
        let files = [hardening::audit_policy(context.cluster)?].into_iter().chain(signer);
        let files = Resources::default().with_all(files.chain(oidc::file(context.cluster)));
        Ok(Master { files, tools: Vec::new() })
    }

    /// A bootstrap token only lets a kubelet submit a CSR. The installer approves the first one.
    fn node_access(&self, _: &Context) -> Result<Resources> {
        let bind = |name, role, group| Rbac::V1.cluster_binding(name, role, rbac::group(group));
        let bindings = [
            bind("install:kubelet-bootstrap", "system:node-bootstrapper", BOOTSTRAPPERS),
            bind("install:kubelet-api", "system:kubelet-api-admin", keys::KUBELET_CLIENTS),
        ];
        // A certificate cannot be revoked, so if `admin.conf` leaks, this binding can be deleted.
        let operators = Revocable::new(
            bind(OPERATORS, "cluster-admin", OPERATORS),
            &bindings,
            format!(
                "admin.conf, root's kubeconfig and `install kubeconfig` have no rights; use {CONFIG}/super-admin.conf on a master"
            ),
        );
        // The controllers report healthy seconds before they start working. A kubelet that waits
        // for its certificate in that time backs off from registering.
        let first_work = "/api/v1/namespaces/default/serviceaccounts/default";
        let at_work = ApiCondition::exists("the controllers to begin", first_work);
        Ok(Resources::default()
            .with(operators.clone())
            .warns_unless(operators)
            .with_all(bindings)
            .until(at_work))
    }

    fn node(&self, context: &Context, host: &Host) -> Result<Node> {
        Ok(Node {
            bootstrap: kubelet::bootstrap(context, host),
            kubelet: kubelet::describe(context, host)?,
            labels: Vec::from_iter(host.roles.master.then_some(CONTROL_PLANE)),
            taints: Vec::from_iter(kubelet::taint(context.cluster, host)),
        })
    }

    fn services(&self, context: &Context) -> Result<Option<Services>> {
        let (objects, proxy) = proxy::objects(context.cluster)?;
        let dns = Some(coredns::objects(context.cluster, self));
        Ok(Some(Services { objects, switch: None, proxy, dns }))
    }

    /// CoreDNS is the only server among the images of every node. Its health endpoint serves here.
    fn test_server(&self, cluster: &Cluster) -> verify::Server {
        verify::Server {
            image: cluster.config.software.coredns_image(self),
            command: &["/coredns", "-conf", "/config/server"],
            config: ".:5353 {\n    health :8080\n}\n",
            security_context: serde_json::json!({
                "runAsNonRoot": true,
                "runAsUser": 65532,
                "allowPrivilegeEscalation": false,
                "seccompProfile": { "type": "RuntimeDefault" },
                // The program's file has this capability, and cannot be run without it.
                "capabilities": { "drop": ["ALL"], "add": ["NET_BIND_SERVICE"] },
            }),
            exec: ["/coredns", "-version"],
        }
    }

    fn footprint(&self, cluster: &Cluster, host: &Host) -> Footprint {
        let Some(runtime) = self.runtime(host) else { return Footprint::default() };
        Footprint {
            runtime: Some(runtime),
            units: vec![cluster.config.release.deployment.node_package().into()],
            data: vec!["/var/lib/kubelet", LAYOUT.kubelet_kubeconfig],
            settings: vec![CONFIG.into()],
            ..Footprint::default()
        }
    }
}
