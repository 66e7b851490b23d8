//! metrics-server, which answers `kubectl top` and the autoscalers. It verifies the kubelets'
//! certificates, and the API verifies its own.

pub(crate) mod openshift;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use cluster::{
    Cluster, Hosted, Pods, Reader, Selector, Usually,
    variables::{About, Schema, Variable, Word},
};
use distros::Context;
use engine::{Resources, Step, StepName};
use manifests::{
    objects::{self, in_system},
    rbac::{self, Grant, READ, Rbac, Role, rule},
};
use resources::{
    Result,
    api::{ApiCondition, Kind, Object, holds, items, none_of, text},
};
use serde_json::json;
use trust::{Ca, Served};

use crate::{
    Addon, HOSTED, app,
    base::VERIFY,
    shared::{
        component::{Component, with_network},
        switch::{self, Optional, Switched},
    },
};

cluster::variables! {
    /// Whether to run metrics-server. False deletes it. Default: true, but for a cluster that was installed without.
    INSTALL: bool = "kubernetes_metrics_server", only Kubernetes;
    /// Its image.
    IMAGE: Word = "kubernetes_metrics_server_image", only Kubernetes;
    /// Its nodes. Default: the masters.
    SELECTOR: Selector = "kubernetes_metrics_server_nodeselector", only Kubernetes;
}

pub(crate) const ADDON: Addon = Addon {
    config: Schema::with::<Switched<Metrics>>,
    pods: |cluster| Vec::from_iter(Metrics::of(cluster).map(|it| &it.0)),
    certificates: |cluster| {
        Vec::from_iter(Metrics::of(cluster).map(|_| certificate(cluster, Hosted::SYSTEM)))
    },
    tests: |context, _| Vec::from_iter(Metrics::of(context.cluster).map(|_| test(context))),
    ..Addon::new(HOSTED, switch::steps::<Metrics>)
};

const API: StepName = StepName::new(HOSTED, "metrics API");
const NAME: &str = "metrics-server";
const VERSION: &str = "v0.8.1";
const GROUP: &str = "metrics.k8s.io";
const PORT: u16 = 10250;
const KEYS: &str = "/etc/metrics-server";
const READS: [&str; 2] = ["nodes/metrics", "nodes pods"];

struct Metrics(Pods);

impl Optional for Metrics {
    const VARIABLES: &[&About] = ALL;
    const SWITCH: &Variable<bool> = &INSTALL;
    const IS_DEFAULT: bool = true;
    const COMPONENT: Component = Component::new(NAME, StepName::new(HOSTED, NAME));
    const KIND: Kind = Kind::Deployment;

    /// Two pods where there is room: while none answers, no namespace can be deleted.
    fn read(reader: Reader) -> Self {
        let usual = || reader.software.tagged("metrics-server/metrics-server", VERSION);
        let placement = reader.place(NAME, reader.selector(&SELECTOR), Usually::Masters);
        let replicas = if placement.nodes.len() > 1 { 2 } else { 1 };
        Self(Pods { image: reader.word(&IMAGE).unwrap_or_else(usual), replicas, placement })
    }

    fn steps(&self, context: &Context) -> Result<Vec<Step>> {
        Ok(vec![
            self.servers(context)?,
            registration(context, Hosted::SYSTEM, Self::COMPONENT.step),
        ])
    }

    fn removal(_: &Cluster) -> Resources {
        let own = [("apps/v1", "Deployment"), ("v1", "Service"), ("v1", "Secret")];
        let own = own.map(|(version, kind)| in_system(version, kind, NAME));
        switch::deleting(
            [api_service()].into_iter().chain(own).chain(access(Hosted::SYSTEM, READS)),
        )
    }
}

impl Metrics {
    fn servers(&self, context: &Context) -> Result<Step> {
        let app = Self::app(NAME, "k8s-app", &self.0);
        // `/readyz` waits for two rounds of readings, and would hold up every install for as long.
        let mut container = app::server(NAME, app::Scheme::Https, PORT, "/healthz");
        container["args"] = json!([
            format!("--secure-port={PORT}"),
            format!("--tls-cert-file={KEYS}/tls.crt"),
            format!("--tls-private-key-file={KEYS}/tls.key"),
            format!("--kubelet-certificate-authority={KEYS}/ca.crt"),
            "--kubelet-preferred-address-types=InternalIP",
            "--metric-resolution=15s",
        ]);
        // It cannot start without the API, so a restart while that is away would end in a back-off.
        container.as_object_mut().map(|it| it.shift_remove("livenessProbe"));
        container["securityContext"] = app::confined();
        let apart = json!({ "labelSelector": { "matchLabels": app.labels }, "topologyKey": "kubernetes.io/hostname" });
        let spec = json!({
            "serviceAccountName": NAME,
            "priorityClassName": "system-cluster-critical",
            "affinity": { "podAntiAffinity": { "preferredDuringSchedulingIgnoredDuringExecution": [{ "weight": 100, "podAffinityTerm": apart }] } },
            "containers": [container],
        });
        let (chain, key) =
            app::certificate(context, None, &certificate(context.cluster, Hosted::SYSTEM))?;
        let files = [
            ("tls.crt", &*chain),
            ("tls.key", key),
            ("ca.crt", context.trust.authority(Ca::Cluster)),
        ];
        let step = (Self::COMPONENT
            .on(context, &self.0.placement)
            .with_all(access(Hosted::SYSTEM, READS)))
        .with(objects::secret(Hosted::SYSTEM, NAME, &files))
        .with(Object::new(app.service(&[("https", 443, PORT)])));
        let workload = app.workload(context, spec, &[&chain]).mount_secret(NAME, KEYS).mount(
            "tmp",
            "/tmp",
            json!({ "emptyDir": {} }),
        );
        Ok(app::deploy(step, workload.build()))
    }
}

/// Only once the pods serve, since every client's discovery fails on an API that does not.
fn registration(context: &Context, namespace: &str, servers: StepName) -> Step {
    let api = api_service().with(
        "spec",
        json!({
            "group": GROUP,
            "version": "v1beta1",
            "groupPriorityMinimum": 100,
            "versionPriority": 100,
            "service": { "namespace": namespace, "name": NAME },
            "caBundle": BASE64_STANDARD.encode(context.trust.authority(Ca::Cluster)),
        }),
    );
    let is_available = ApiCondition::new("the metrics API to be available", api.path(), |it| {
        holds(it, "Available", "the API has not tried it yet")
    });
    let step = Step::on_cluster(API).needs_all(servers);
    with_network(context, step).with(api).until(is_available)
}

fn api_service() -> Object {
    Object::named("apiregistration.k8s.io/v1", "APIService", None, &format!("v1beta1.{GROUP}"))
}

/// `readings` is the part of a node that it reads, and `watched` the kinds that it lists.
fn access(namespace: &str, [readings, watched]: [&str; 2]) -> Vec<Object> {
    let (role, account) = ("install:metrics-server", || rbac::account(namespace, NAME));
    let rules = json!([rule("", readings, "get"), rule("", watched, READ)]);
    let readers = Grant {
        name: "install:metrics-reader".into(),
        roles: &["view", "edit", "admin"],
        rules: json!([rule(GROUP, "nodes pods", READ)]),
    };
    let reads_cas = Role::Local("extension-apiserver-authentication-reader");
    let own = [
        objects::service_account(namespace, NAME),
        Rbac::V1.cluster_role(role, rules),
        Rbac::V1.cluster_binding(role, role, account()),
        Rbac::V1.cluster_binding(&format!("{role}:delegator"), "system:auth-delegator", account()),
        Rbac::V1.binding(Hosted::SYSTEM, role, reads_cas, account()),
    ];
    own.into_iter().chain(Rbac::V1.aggregated(&readers)).collect()
}

fn certificate(cluster: &Cluster, namespace: &str) -> Served {
    let (stem, names) =
        (format!("{}/{NAME}", cluster.layout().keys), [format!("{NAME}.{namespace}.svc")]);
    Served::new(stem, Ca::Cluster, NAME, &names, cluster.config.lifetimes.master)
}

fn test(context: &Context) -> Step {
    let nodes = Vec::from_iter(context.cluster.nodes().map(|it| it.node_name.clone()));
    let path = format!("/apis/{GROUP}/v1beta1/nodes");
    let has_all = ApiCondition::new("each node's metrics", path, move |list| {
        let known = items(list).iter().map(|it| text(it, "/metadata/name"));
        let known = std::collections::HashSet::<_>::from_iter(known);
        let unknown = nodes.iter().map(String::as_str).filter(|it| !known.contains(it));
        none_of(unknown, "metrics-server has no reading from the kubelet, on port 10250, of")
    });
    Step::on_cluster(StepName::new(VERIFY, "metrics")).until(has_all.within(90))
}
