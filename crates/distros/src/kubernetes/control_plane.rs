//! The static pods: etcd, the API server, the controller manager and the scheduler.

use std::collections::{BTreeMap, BTreeSet};

use cluster::{Cluster, Host, variables::Arguments};
use engine::Resources;
use live::{Live, kubeadm::Pod};
use manifests::{
    formats::with_commas,
    pod,
    pod::{Access, HostPaths},
};
use resources::{
    Result,
    system::{ShellCondition, StaticPod},
};
use serde_json::{Value, json};

use super::{CONFIG, LAYOUT, MANIFESTS, NAMESPACE, PKI, hardening, kept, keys, oidc, runtime};
use crate::{EtcdFlags, Role, Server, common::etcd_key_files};

pub(super) const SERVERS: [&str; 3] =
    ["kube-apiserver", "kube-controller-manager", "kube-scheduler"];

type Flags = Vec<(&'static str, String)>;

struct Program<'a> {
    role: Role,
    name: &'static str,
    goal: &'static str,
    address: String,
    port: u16,
    /// The paths of the liveness probe and the readiness probe.
    probes: [&'static str; 2],
    ours: Flags,
    theirs: &'a Arguments,
}

pub(super) fn servers(
    cluster: &Cluster,
    host: &Host,
    live: &Live,
    hardens_pods: bool,
    has_two_cas: bool,
) -> Result<Vec<Server>> {
    let api = &cluster.config.api;
    let helper = |role, name, goal, port, ours, theirs| Program {
        role,
        name,
        goal,
        address: "127.0.0.1".into(),
        port,
        probes: ["/healthz"; 2],
        ours,
        theirs,
    };
    let [apiserver, controller_manager, scheduler] = SERVERS;
    let (found, gives_ranges) = (live.on(host).found.as_ref(), kept::gives_ranges(cluster, live));
    let mut of_controllers = controller_flags(cluster, has_two_cas);
    of_controllers.retain(|(flag, _)| gives_ranges || !kept::is_about_ranges(flag));
    let servers = [
        Program {
            role: Role::Api,
            name: apiserver,
            goal: "the API to be healthy",
            address: host.ip.to_string(),
            port: api.port,
            // Restarting the API server does not help when etcd is down.
            probes: ["/livez?exclude=etcd", super::TRAITS.api_health],
            ours: [
                api_flags(cluster, host),
                hardening::api_flags(hardens_pods),
                oidc::api_flags(cluster),
            ]
            .concat(),
            theirs: &api.server_arguments,
        },
        helper(
            Role::Controllers,
            controller_manager,
            "the controllers to be healthy",
            10257,
            of_controllers,
            &api.controller_arguments,
        ),
        helper(
            Role::Scheduler,
            scheduler,
            "the scheduler to be healthy",
            10259,
            client_flags("scheduler"),
            &api.scheduler_arguments,
        ),
    ];
    servers
        .iter()
        .map(|it| it.server(cluster, host, found.and_then(|all| all.pod(it.name))))
        .collect()
}

impl Program<'_> {
    fn server(&self, cluster: &Cluster, host: &Host, found: Option<Pod>) -> Result<Server> {
        let mut flags = BTreeMap::from([
            ("v".to_owned(), vec![cluster.config.log_level.to_string()]),
            ("profiling".to_owned(), vec!["false".into()]),
        ]);
        for (flag, value) in &self.ours {
            flags.entry((*flag).into()).or_default().push(value.clone());
        }
        if let Some(found) = found {
            flags = kept::server_flags(cluster, found, flags);
        }
        for (flag, values) in &self.theirs.0 {
            // An operator's flag replaces ours, except for these lists, which it adds to.
            let ours = flags.entry(flag.clone()).or_default();
            ours.retain(|_| {
                ["enable-admission-plugins", "tls-sni-cert-key"].contains(&flag.as_str())
            });
            ours.extend(values.iter().cloned());
        }
        let flags = flags
            .iter()
            .flat_map(|(flag, values)| values.iter().map(move |value| format!("--{flag}={value}")));

        let [alive, ready] = self.probes.map(|path| json!({ "scheme": "HTTPS", "host": self.address, "port": self.port, "path": path }));
        let environment = cluster.proxy_environment(host).into_iter();
        let environment = environment.map(|(name, value)| pod::variable(name, value));
        let container = json!({
            "image": cluster.config.software.image(self.name),
            "command": Vec::from_iter([self.name.to_owned()].into_iter().chain(flags)),
            "env": Vec::from_iter(environment),
            "startupProbe": { "httpGet": alive, "periodSeconds": 2, "timeoutSeconds": 15, "failureThreshold": 150 },
            "livenessProbe": { "httpGet": alive, "timeoutSeconds": 15, "failureThreshold": 8 },
            "readinessProbe": { "httpGet": ready, "periodSeconds": 2, "timeoutSeconds": 15 },
        });
        // Files that an operator's flags name, such as an audit policy and its log, go in these.
        let mut paths = vec![(CONFIG, Access::Read), (hardening::LOGS, Access::Write)];
        paths.extend(
            oidc::folder(cluster).filter(|_| self.role == Role::Api).map(|it| (it, Access::Read)),
        );
        let paths = HostPaths(&paths);
        // The pod restarts when any file that one of our flags names changes.
        let parts = self.ours.iter().flat_map(|(_, value)| value.split([',', ':']));
        let inputs = BTreeSet::from_iter(parts.filter(|part| part.starts_with(CONFIG)));
        let pod = static_pod(host, self.name, container, &paths, found)?.restart_on(inputs);
        // The scheduler and controller manager serve self-signed certificates, on loopback only.
        let url = format!("https://{}:{}{}", self.address, self.port, self.probes[1]);
        let healthy =
            ShellCondition::answers(self.goal, &url, &["-k"], "^ok$").served_by(pod.process());
        let (role, process) = (self.role, pod.process());
        Ok(Server { role, process, resources: Resources::default().with(pod), healthy })
    }
}

fn in_pki(file: &str) -> String {
    format!("{PKI}/{file}")
}

fn api_flags(cluster: &Cluster, host: &Host) -> Flags {
    let mut flags = vec![
        ("advertise-address", host.ip.to_string()),
        ("secure-port", cluster.config.api.port.to_string()),
        ("allow-privileged", "true".into()),
        ("authorization-mode", "Node,RBAC".into()),
        ("enable-admission-plugins", "NodeRestriction".into()),
        ("enable-bootstrap-token-auth", "true".into()),
        ("encryption-provider-config", keys::ENCRYPTION.into()),
        ("client-ca-file", in_pki("ca.crt")),
        ("tls-cert-file", in_pki("apiserver.crt")),
        ("tls-private-key-file", in_pki("apiserver.key")),
        ("etcd-servers", cluster.etcd_urls().join(",")),
        ("etcd-cafile", LAYOUT.etcd_ca.into()),
        ("etcd-certfile", in_pki("apiserver-etcd-client.crt")),
        ("etcd-keyfile", in_pki("apiserver-etcd-client.key")),
        ("kubelet-certificate-authority", in_pki("ca.crt")),
        ("kubelet-client-certificate", in_pki("apiserver-kubelet-client.crt")),
        ("kubelet-client-key", in_pki("apiserver-kubelet-client.key")),
        ("kubelet-preferred-address-types", "InternalIP,Hostname".into()),
        ("proxy-client-cert-file", in_pki("front-proxy-client.crt")),
        ("proxy-client-key-file", in_pki("front-proxy-client.key")),
        ("requestheader-client-ca-file", in_pki("front-proxy-ca.crt")),
        ("requestheader-allowed-names", "front-proxy-client".into()),
        ("requestheader-username-headers", "X-Remote-User".into()),
        ("requestheader-group-headers", "X-Remote-Group".into()),
        ("requestheader-extra-headers-prefix", "X-Remote-Extra-".into()),
        ("service-account-issuer", cluster.config.network.token_issuer()),
        ("service-account-key-file", keys::ACCOUNT_PUBLIC_KEY.into()),
        ("service-account-signing-key-file", keys::ACCOUNT_KEY.into()),
        ("service-cluster-ip-range", with_commas(cluster.config.network.service_ranges())),
        // The server keeps serving until the load balancer sees it unready, then stops promptly.
        ("shutdown-delay-duration", "5s".into()),
        ("shutdown-send-retry-after", "true".into()),
    ];
    let node_ports = cluster.config.network.node_ports.as_ref();
    flags.extend(node_ports.map(|range| ("service-node-port-range", range.to_string())));
    for named in &cluster.config.api.named_certificates {
        let (paths, names) = (LAYOUT.named_paths(named).join(","), named.names.join(","));
        flags.push(("tls-sni-cert-key", format!("{paths}:{names}")));
    }
    flags
}

fn client_flags(kubeconfig: &str) -> Flags {
    let kubeconfig = format!("{CONFIG}/{kubeconfig}.conf");
    let flags = ["kubeconfig", "authentication-kubeconfig", "authorization-kubeconfig"]
        .map(|flag| (flag, kubeconfig.clone()));
    flags.into_iter().chain([("bind-address", "127.0.0.1".into())]).collect()
}

fn controller_flags(cluster: &Cluster, has_two_cas: bool) -> Flags {
    let network = &cluster.config.network;
    let mut flags = client_flags("controller-manager");
    flags.extend([
        // Most CNI plugins read a node's range from here, as the routed network does.
        ("allocate-node-cidrs", "true".into()),
        ("cluster-cidr", with_commas(network.pod_ranges())),
        ("service-cluster-ip-range", with_commas(network.service_ranges())),
        ("controllers", "*,tokencleaner".into()),
        (
            "cluster-signing-cert-file",
            if has_two_cas { cluster.layout().signer() } else { in_pki("ca.crt") },
        ),
        ("cluster-signing-key-file", in_pki("ca.key")),
        ("cluster-signing-duration", format!("{}h", cluster.config.lifetimes.node * 24)),
        ("client-ca-file", in_pki("ca.crt")),
        ("requestheader-client-ca-file", in_pki("front-proxy-ca.crt")),
        ("root-ca-file", in_pki("ca.crt")),
        ("service-account-private-key-file", keys::ACCOUNT_KEY.into()),
        ("use-service-account-credentials", "true".into()),
    ]);
    flags
        .extend(cluster.config.has_cloud_controller.then(|| ("cloud-provider", "external".into())));
    let mask = network.node_prefix.to_string();
    match network.ipv6 {
        None => flags.push(("node-cidr-mask-size", mask)),
        Some(ipv6) => flags.extend([
            ("node-cidr-mask-size-ipv4", mask),
            ("node-cidr-mask-size-ipv6", ipv6.node_prefix.to_string()),
        ]),
    }
    flags
}

/// No liveness probe: a member looks dead when its peers are, and a restart would not help.
pub(super) fn etcd(context: &crate::Context, host: &Host, flags: &EtcdFlags) -> Result<StaticPod> {
    let crate::Context { cluster, live, .. } = context;
    let found = live.on(host).found.as_ref().and_then(|it| it.pod("etcd"));
    let flags = flags.iter().map(|(flag, value)| format!("--{flag}={value}"));
    let container = json!({ "image": cluster.config.software.etcd_image, "command": Vec::from_iter(["etcd".to_owned()].into_iter().chain(flags)) });
    let keys = in_pki("etcd");
    let paths = HostPaths(&[(&keys, Access::Read), (resources::etcd::DATA_DIR, Access::Write)]);
    Ok(static_pod(host, "etcd", container, &paths, found)?.restart_on(etcd_key_files(&LAYOUT)))
}

fn static_pod(
    host: &Host,
    name: &str,
    mut container: Value,
    paths: &HostPaths,
    found: Option<Pod>,
) -> Result<StaticPod> {
    container["name"] = name.into();
    // The request reserves CPU that other pods cannot take.
    container["resources"] = json!({ "requests": { "cpu": "150m" } });
    let mut spec = pod::on_host_network(container, paths);
    // Under the default type, container_t, SELinux would deny the pod the host's files.
    spec["securityContext"] = json!({ "seccompProfile": { "type": "RuntimeDefault" }, "seLinuxOptions": { "type": "spc_t" } });
    found.into_iter().for_each(|it| kept::surroundings(it, &mut spec));
    let mut manifest = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": { "name": name, "namespace": NAMESPACE, "labels": { "component": name, "tier": "control-plane" } },
        "spec": spec,
    });
    if host.survey.is_inherited() {
        manifest["metadata"]["annotations"] = json!({ live::kubeadm::OUR_POD: "true" });
    }
    let path = format!("{MANIFESTS}/{name}.yaml");
    StaticPod::new(runtime(host), "kubelet", &host.node_name, &path, &manifest)
}
