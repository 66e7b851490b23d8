//! What the inventory says of OpenShift's monitoring operator.

use cluster::{
    Deployment, Pods, Reader, Selector, Usually,
    variables::{Quantity, SecretLines, Variable, Word},
};
use resources::yaml;
use secret::Secret;
use serde_json::{Value, json};

cluster::variables! {
    /// Whether to run the monitoring operator. False deletes its servers, and keeps their claims. Default: true, but for a cluster that was installed without.
    INSTALL: bool = "openshift_cluster_monitoring_operator_install", only OpenShift, in 11..=11;
    /// The nodes of its servers. Default: the infra nodes.
    SELECTOR: Selector = "openshift_cluster_monitoring_operator_node_selector", only OpenShift, in 11..=11;
    /// The label `cluster` of its alerts. Default: the API's public name.
    CLUSTER_ID: Word = "openshift_cluster_monitoring_operator_cluster_id" | "openshift_clusterid", only OpenShift, in 11..=11;
    /// How long Prometheus keeps its readings. Default: 15d.
    RETENTION: Word = "openshift_cluster_monitoring_operator_prometheus_retention", only OpenShift, in 11..=11;
    /// Whether each of the two Prometheus servers has a claim.
    PROMETHEUS_CLAIMS: bool = "openshift_cluster_monitoring_operator_prometheus_storage_enabled", only OpenShift, in 11..=11;
    /// Its size. Default: 50Gi.
    PROMETHEUS_SIZE: Quantity = "openshift_cluster_monitoring_operator_prometheus_storage_capacity", only OpenShift, in 11..=11;
    /// Its class. Default: the cluster's.
    PROMETHEUS_CLASS: Word = "openshift_cluster_monitoring_operator_prometheus_storage_class_name", only OpenShift, in 11..=11;
    /// Whether each of the three Alertmanagers has a claim.
    ALERTMANAGER_CLAIMS: bool = "openshift_cluster_monitoring_operator_alertmanager_storage_enabled", only OpenShift, in 11..=11;
    /// Its size. Default: 2Gi.
    ALERTMANAGER_SIZE: Quantity = "openshift_cluster_monitoring_operator_alertmanager_storage_capacity", only OpenShift, in 11..=11;
    /// Its class. Default: the cluster's.
    ALERTMANAGER_CLASS: Word = "openshift_cluster_monitoring_operator_alertmanager_storage_class_name", only OpenShift, in 11..=11;
    /// The text of Alertmanager's configuration. Default: what the Secret `alertmanager-main` holds.
    ROUTING: SecretLines = "openshift_cluster_monitoring_operator_alertmanager_config", only OpenShift, in 11..=11;
    /// The operator's image.
    IMAGE: Word = "openshift_cluster_monitoring_operator_image", only OpenShift, in 11..=11;
    /// The image of prometheus-operator, without a tag.
    PROMETHEUS_OPERATOR: Word = "openshift_cluster_monitoring_operator_prometheus_operator_repo", only OpenShift, in 11..=11;
    /// The image of prometheus-config-reloader, without a tag.
    PROMETHEUS_RELOADER: Word = "openshift_cluster_monitoring_operator_prometheus_reloader_repo", only OpenShift, in 11..=11;
    /// The image of configmap-reload, without a tag.
    CONFIG_RELOADER: Word = "openshift_cluster_monitoring_operator_configmap_reloader_repo", only OpenShift, in 11..=11;
    /// The image of Prometheus, without a tag.
    PROMETHEUS: Word = "openshift_cluster_monitoring_operator_prometheus_repo", only OpenShift, in 11..=11;
    /// The image of Alertmanager, without a tag.
    ALERTMANAGER: Word = "openshift_cluster_monitoring_operator_alertmanager_repo", only OpenShift, in 11..=11;
    /// The image of Grafana, without a tag.
    GRAFANA: Word = "openshift_cluster_monitoring_operator_grafana_image", only OpenShift, in 11..=11;
    /// The image of oauth-proxy, without a tag.
    PROXY: Word = "openshift_cluster_monitoring_operator_proxy_image", only OpenShift, in 11..=11;
    /// The image of node-exporter, without a tag.
    EXPORTER: Word = "openshift_cluster_monitoring_operator_node_exporter_repo", only OpenShift, in 11..=11;
    /// The image of kube-state-metrics, without a tag.
    STATE_METRICS: Word = "openshift_cluster_monitoring_operator_kube_state_metrics_image", only OpenShift, in 11..=11;
    /// The image of kube-rbac-proxy, without a tag.
    RBAC_PROXY: Word = "openshift_cluster_monitoring_operator_kube_rbac_proxy_image", only OpenShift, in 11..=11;
}

/// An image that the operator runs.
pub(super) struct Part {
    variable: &'static Variable<Word>,
    /// The section and the key of its repository in the operator's settings.
    pub key: [&'static str; 2],
    /// Its name in the operator's flag `-tags`.
    pub flag: &'static str,
    /// OKD's, with the tag that the operator has built in.
    public: &'static str,
    red_hats: &'static str,
}

const fn part(
    variable: &'static Variable<Word>,
    key: [&'static str; 2],
    [flag, public, red_hats]: [&'static str; 3],
) -> Part {
    Part { variable, key, flag, public, red_hats }
}

const BASE: &str = "baseImage";
const OPERATOR: &str = "prometheusOperator";

#[rustfmt::skip]
const PARTS: &[Part] = &[
    part(&PROMETHEUS_OPERATOR, [OPERATOR, BASE], ["prometheus-operator", "quay.io/coreos/prometheus-operator:v0.23.2", "ose-prometheus-operator"]),
    part(&PROMETHEUS_RELOADER, [OPERATOR, "prometheusConfigReloaderBaseImage"], ["prometheus-config-reloader", "quay.io/coreos/prometheus-config-reloader:v0.23.2", "ose-prometheus-config-reloader"]),
    part(&CONFIG_RELOADER, [OPERATOR, "configReloaderBaseImage"], ["config-reloader", "quay.io/coreos/configmap-reload:v0.0.1", "ose-configmap-reloader"]),
    part(&PROMETHEUS, ["prometheusK8s", BASE], ["prometheus", "docker.io/openshift/prometheus:v2.3.2", "prometheus"]),
    part(&ALERTMANAGER, ["alertmanagerMain", BASE], ["alertmanager", "docker.io/openshift/prometheus-alertmanager:v0.15.2", "prometheus-alertmanager"]),
    part(&GRAFANA, ["grafana", BASE], ["grafana", "docker.io/grafana/grafana:5.2.1", "grafana"]),
    part(&PROXY, ["auth", BASE], ["oauth-proxy", "docker.io/openshift/oauth-proxy:v1.1.0", "oauth-proxy"]),
    part(&EXPORTER, ["nodeExporter", BASE], ["node-exporter", "docker.io/openshift/prometheus-node-exporter:v0.16.0", "prometheus-node-exporter"]),
    part(&STATE_METRICS, ["kubeStateMetrics", BASE], ["kube-state-metrics", "quay.io/coreos/kube-state-metrics:v1.3.1", "ose-kube-state-metrics"]),
    part(&RBAC_PROXY, ["kubeRbacProxy", BASE], ["kube-rbac-proxy", "quay.io/coreos/kube-rbac-proxy:v0.3.1", "ose-kube-rbac-proxy"]),
];

pub struct Operator {
    pub(super) pods: Pods,
    /// Each with its image, on the same nodes.
    pub(super) parts: Vec<(&'static Part, Pods)>,
    pub(super) cluster_id: Option<String>,
    pub(super) retention: Option<String>,
    /// The `volumeClaimTemplate` of Prometheus, and that of Alertmanager.
    pub(super) claims: [Option<Value>; 2],
    pub(super) routing: Option<Secret>,
}

pub(super) fn read(reader: Reader) -> Operator {
    let placement = reader.place("monitoring", reader.selector(&SELECTOR), Usually::Anywhere);
    let pods = |image| Pods { image, replicas: 1, placement: placement.clone() };
    let claim = |switch, size, usual: &str, class| {
        let size = reader.vars.get(size).unwrap_or(Quantity(usual.into()));
        let spec = json!({ "resources": { "requests": { "storage": size } }, "storageClassName": reader.word(class) });
        reader.is_on(switch, false).then(|| json!({ "spec": spec }))
    };
    // As with openshift-ansible, `oreg_url` moves none of OKD's images.
    let own = match reader.release.deployment {
        Deployment::OpenshiftEnterprise => reader.image(&IMAGE, "cluster-monitoring-operator"),
        _ => reader
            .word(&IMAGE)
            .unwrap_or("quay.io/openshift/origin-cluster-monitoring-operator:v3.11".into()),
    };
    Operator {
        pods: pods(own),
        parts: PARTS.iter().map(|it| (it, pods(it.image(reader)))).collect(),
        cluster_id: reader.word(&CLUSTER_ID),
        retention: retention(reader),
        claims: [
            claim(&PROMETHEUS_CLAIMS, &PROMETHEUS_SIZE, "50Gi", &PROMETHEUS_CLASS),
            claim(&ALERTMANAGER_CLAIMS, &ALERTMANAGER_SIZE, "2Gi", &ALERTMANAGER_CLASS),
        ],
        routing: routing(reader),
    }
}

/// An image's repository, and its tag.
pub(super) fn split(image: &str) -> (&str, Option<&str>) {
    let parts = image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
    parts.map_or((image, None), |(repository, tag)| (repository, Some(tag)))
}

impl Part {
    fn image(&self, reader @ Reader { software, .. }: Reader) -> String {
        let usual = match (reader.release.deployment, self.red_hats.strip_prefix("ose-")) {
            (Deployment::OpenshiftEnterprise, Some(component)) => software.image(component),
            (Deployment::OpenshiftEnterprise, None) => {
                software.unprefixed(self.red_hats, software.tag())
            }
            _ => self.public.to_owned(),
        };
        match reader.word(self.variable) {
            Some(given) if split(&given).1.is_some() => given,
            Some(given) => format!("{given}:{}", split(&usual).1.unwrap_or(software.tag())),
            None => usual,
        }
    }

    pub fn is_on_every_node(&self) -> bool {
        self.variable.about.name() == EXPORTER.about.name()
    }
}

/// Prometheus would exit at any other.
fn retention(reader: Reader) -> Option<String> {
    let given = reader.word(&RETENTION)?;
    if given.strip_suffix(['m', 'h', 'd', 'w', 'y']).is_none_or(|it| it.parse::<u32>().is_err()) {
        reader.vars.reject(&RETENTION, "must be a time such as 15d or 36h");
    }
    Some(given)
}

fn routing(Reader { vars, .. }: Reader) -> Option<Secret> {
    let SecretLines(text) = vars.get(&ROUTING)?;
    if !yaml::read(text.expose().as_bytes()).is_ok_and(|it| it["route"].is_object()) {
        vars.reject(&ROUTING, "must be the text of a YAML file that has a `route`");
    }
    Some(text)
}
