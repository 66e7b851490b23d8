//! Enforces NetworkPolicy objects on Kubernetes, with kube-router's controller on every node.

use std::sync::Arc;

use cluster::{
    Cluster, Host, Hosted, PodNetwork, Reader,
    variables::{About, AddonConfig, Schema, Word},
};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use manifests::{
    formats, objects, pod,
    pod::{Access, HostPaths},
    rbac::{self, READ, Rbac, rule},
};
use resources::{
    Result,
    api::{Absent, ApiCondition, Kind, Object, Workload, items},
    system::Command,
    verify::{Fixture, Proof, Sandbox},
};
use serde_json::json;

use crate::{
    Addon, NETWORK,
    base::{NODE_READY, TEST_SERVICES, VERIFY},
    on_api,
    shared::{app, component::Component, switch},
};

cluster::variables! {
    /// Whether NetworkPolicy objects are enforced. Default: true on the `vxlan` network.
    ENFORCES: bool = "kubernetes_network_policy", only Kubernetes;
    /// The image of kube-router, which enforces them.
    IMAGE: Word = "kubernetes_network_policy_image", only Kubernetes;
}

pub(crate) const ADDON: Addon = Addon {
    config: Schema::with::<Policies>,
    on_every_node: |cluster| enforced(cluster).map(|it| it.image.clone()),
    ..Addon::new(NETWORK, steps)
};

const POLICIES: Component = Component::new("network-policy", StepName::new(NETWORK, "policies"));
const RULES: StepName = StepName::new(NETWORK, "policies' rules");
const DENY: StepName = StepName::new(VERIFY, "policy");
pub const DENIED: StepName = StepName::new(VERIFY, "network policy");
const NAME: &str = "install-network-policy";
const VERSION: &str = "v2.11.1";
const HEALTH_PORT: u16 = 20244;

struct Policies {
    /// `None` leaves it to the pod network, which may be known only from the hosts.
    is_wanted: Option<bool>,
    image: String,
}

impl AddonConfig for Policies {
    const VARIABLES: &[&About] = ALL;

    fn read(reader: Reader) -> Option<Self> {
        let is_wanted = reader.vars.get(&ENFORCES);
        if is_wanted == Some(true) && !reader.network.mode.has_bridge() {
            reader.vars.reject(&ENFORCES, "is for the networks `vxlan` and `routed`; a network of your own enforces policies itself");
        }
        let usual = || reader.software.of_docker_hub("cloudnativelabs", "kube-router", VERSION);
        reader
            .vars
            .applies(&ENFORCES)
            .then(|| Self { is_wanted, image: reader.word(&IMAGE).unwrap_or_else(usual) })
    }
}

/// A routed cluster may have policies that were never enforced, and that would now cut its pods off.
fn enforced(cluster: &Cluster) -> Option<&Policies> {
    let by_default = cluster.config.network.mode == PodNetwork::Vxlan;
    cluster.config.hosted.addon::<Policies>().filter(|it| it.is_wanted.unwrap_or(by_default))
}

pub fn is_on(cluster: &Cluster) -> bool {
    enforced(cluster).is_some()
}

fn steps(context: &Context) -> Result<Vec<Step>> {
    let cluster = context.cluster;
    Ok(match (enforced(cluster), cluster.config.hosted.addon::<Policies>()) {
        (Some(policies), _) => vec![on(cluster, policies)],
        (None, Some(Policies { is_wanted: Some(false), .. })) => removal(cluster),
        (None, Some(_)) => vec![switch::unasked(context, &POLICIES, Kind::DaemonSet, &ENFORCES)],
        (None, None) => Vec::new(),
    })
}

fn on(cluster: &Cluster, policies: &Policies) -> Step {
    let network = &cluster.config.network;
    let mut flags = vec![
        "--run-firewall=true".to_owned(),
        "--run-router=false".to_owned(),
        "--run-service-proxy=false".to_owned(),
        "--hostname-override=$(NODE_NAME)".to_owned(),
        format!("--service-cluster-ip-range={}", formats::with_commas(network.service_ranges())),
        // After a firewall has cleared its rules, they are missing until then.
        "--iptables-sync-period=1m".to_owned(),
        format!("--health-port={HEALTH_PORT}"),
    ];
    flags.extend(network.ipv6.map(|_| "--enable-ipv6=true".to_owned()));
    flags.extend(
        network
            .node_ports
            .iter()
            .filter(|it| it.0.len() > 1)
            .map(|it| format!("--service-node-port-range={}-{}", it.0.start(), it.0.end())),
    );
    let health = json!({ "port": HEALTH_PORT, "path": "/healthz" });
    let container = json!({
        "name": "kube-router",
        "image": policies.image,
        "args": flags,
        "env": [pod::field("NODE_NAME", "spec.nodeName")],
        "securityContext": { "privileged": true },
        "readinessProbe": { "httpGet": health, "periodSeconds": 2, "timeoutSeconds": 5 },
        "livenessProbe": { "httpGet": health, "initialDelaySeconds": 60, "timeoutSeconds": 10 },
        "terminationMessagePolicy": "FallbackToLogsOnError",
    });
    let paths = HostPaths(&[(pod::IPTABLES_LOCK, Access::Write), ("/lib/modules", Access::Read)]);
    let mut pods =
        pod::daemon_set(cluster, Hosted::SYSTEM, NAME, pod::on_host_network(container, &paths), "");
    pods["metadata"]["labels"][app::COMPONENT] = POLICIES.label.into();
    let step = on_api(POLICIES.step).follows(NODE_READY).with_all(access());
    app::deploy(step, Workload(Object::new(pods)))
}

fn access() -> [Object; 3] {
    let rules = json!([
        rule("", "endpoints namespaces nodes pods services", READ),
        rule("discovery.k8s.io", "endpointslices", READ),
        rule("networking.k8s.io", "networkpolicies", READ),
    ]);
    [
        objects::service_account(Hosted::SYSTEM, NAME),
        Rbac::V1.cluster_role(NAME, rules),
        Rbac::V1.cluster_binding(NAME, NAME, rbac::account(Hosted::SYSTEM, NAME)),
    ]
}

/// The controller's rules outlive its pods, and would go on blocking addresses that other pods get.
fn removal(cluster: &Cluster) -> Vec<Step> {
    let pods = Object::named("apps/v1", "DaemonSet", Some(Hosted::SYSTEM), NAME);
    let path = format!("/api/v1/namespaces/{}/pods?labelSelector=app%3D{NAME}", Hosted::SYSTEM);
    let stopped = ApiCondition::new("its pods to go", path, |pods| {
        items(pods).is_empty().then_some(()).ok_or("they are stopping".into())
    });
    let gone = on_api(POLICIES.step)
        .with_all([pods].into_iter().chain(access()).map(Absent::if_ours))
        .until(stopped);
    let unhook = || {
        // A kube-router that still runs is the operator's own.
        let is_done = sh!(
            r#"pkill -0 -x kube-router || test -z "$({{ iptables -w -S; ip6tables -w -S; }} 2>/dev/null | grep -e '-j KUBE-ROUTER-')""#
        );
        let delete = sh!(
            "for tables in iptables ip6tables; do {{ $tables -w -S || true; }} | sed -n '/^-A [A-Z]* .*-j KUBE-ROUTER-/s/^-A/-D/p' | xargs -rL 1 $tables -w; done"
        );
        Command::new("no rules of kube-router", is_done, delete).assumed_done()
    };
    let on_node = |it: &Host| Step::on(&it.name, RULES).needs_all(POLICIES.step).with(unhook());
    [gone].into_iter().chain(cluster.nodes().map(on_node)).collect()
}

/// Once the test pods on `nodes` have reached DNS, a policy forbids it. kube-router's pods are ready
/// even where the kernel refuses its rules, so only this shows that they hold.
pub fn proof(cluster: &Cluster, sandbox: &Arc<Sandbox>, nodes: &[&Host]) -> Vec<Step> {
    if !is_on(cluster) {
        return Vec::new();
    }
    let policy =
        Object::named("networking.k8s.io/v1", "NetworkPolicy", Some(&sandbox.namespace), "deny")
            .with("spec", json!({ "podSelector": {}, "policyTypes": ["Egress"] }));
    let policy = sandbox.has(Fixture::Objects { name: "network policy", objects: vec![policy] });
    let denied = nodes.iter().map(|host| {
        let step = Step::on(&host.name, DENIED).needs(TEST_SERVICES).needs_all(DENY);
        step.until(sandbox.has(Proof::Isolated { node: host.node_name.clone() }))
    });
    [Step::on_cluster(DENY).follows(TEST_SERVICES).follows(POLICIES.step).with(policy)]
        .into_iter()
        .chain(denied)
        .collect()
}
