//! What the inventory says of monitoring on Kubernetes.

use cluster::{
    Pods, Reader, Selector, Usually,
    variables::{Settings, Word},
};

cluster::variables! {
    /// Whether to run Prometheus, Alertmanager and node-exporter. False deletes them, and keeps their data.
    INSTALL: bool = "kubernetes_monitoring", only Kubernetes;
    /// The nodes that each run a Prometheus and an Alertmanager. Default: the infra nodes, else the masters.
    SELECTOR: Selector = "kubernetes_monitoring_nodeselector", only Kubernetes;
    /// The GB of readings that each Prometheus keeps, for at most 15 days. Default: 5.
    SIZE: std::num::NonZeroU16 = "kubernetes_prometheus_storage_gb", only Kubernetes;
    /// Where alerts go, as a mapping in the shape of Alertmanager's configuration. Default: nowhere.
    ROUTING: Settings = "kubernetes_alertmanager_settings", only Kubernetes;
    /// The image of Prometheus.
    PROMETHEUS: Word = "kubernetes_prometheus_image", only Kubernetes;
    /// The image of Alertmanager.
    ALERTMANAGER: Word = "kubernetes_alertmanager_image", only Kubernetes;
    /// The image of node-exporter.
    EXPORTER: Word = "kubernetes_node_exporter_image", only Kubernetes;
}

pub struct Monitoring {
    pub(super) prometheus: Pods,
    /// In the same pods.
    pub(super) alertmanager: Pods,
    pub(super) exporter_image: String,
    pub(super) size_gb: u16,
    pub(super) routing: Settings,
}

pub(super) fn read(reader: Reader) -> Monitoring {
    let image = |variable, name, tag| {
        reader.word(variable).unwrap_or_else(|| reader.software.of_docker_hub("prom", name, tag))
    };
    let placement = reader.place("Prometheus", reader.selector(&SELECTOR), Usually::EveryInfra);
    let pods = |image| Pods { image, replicas: 1, placement: placement.clone() };
    Monitoring {
        prometheus: pods(image(&PROMETHEUS, "prometheus", "v3.14.0")),
        alertmanager: pods(image(&ALERTMANAGER, "alertmanager", "v0.34.0")),
        exporter_image: image(&EXPORTER, "node-exporter", "v1.12.1"),
        size_gb: reader.vars.get(&SIZE).map_or(5, u16::from),
        routing: reader.vars.get(&ROUTING).unwrap_or_default(),
    }
}
