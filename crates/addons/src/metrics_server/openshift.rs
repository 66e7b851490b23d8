//! The metrics-server of 3.11, whose autoscalers no longer ask Heapster. It is an older program.

use cluster::{
    Cluster, Pods, Reader, Selector, Usually,
    variables::{About, Schema, Variable, Word},
};
use distros::Context;
use engine::{Resources, Step, StepName};
use manifests::objects;
use resources::{
    Result,
    api::{Kind, Object},
};
use serde_json::json;

use super::{KEYS, NAME, access, api_service, certificate, registration, test};
use crate::{
    Addon, HOSTED,
    app::{self, App},
    hawkular,
    shared::{
        component::Component,
        switch::{self, Optional, Switched},
    },
};

cluster::variables! {
    /// Whether to run metrics-server. False deletes it. Default: as `openshift_metrics_install_metrics`.
    INSTALL: bool = "openshift_metrics_server_install", only OpenShift, in 11..=11;
    /// Its image.
    IMAGE: Word = "openshift_metrics_server_image", only OpenShift, in 11..=11;
    /// Its nodes. Default: the infra nodes.
    SELECTOR: Selector = "openshift_metrics_server_node_selector", only OpenShift, in 11..=11;
    /// How often it reads the kubelets. Default: 30s.
    RESOLUTION: Word = "openshift_metrics_server_resolution", only OpenShift, in 11..=11;
}

pub(crate) const ADDON: Addon = Addon {
    config: Schema::with::<Switched<Metrics>>,
    pods: |cluster| Vec::from_iter(Metrics::of(cluster).map(|it| &it.pods)),
    certificates: |cluster| {
        Vec::from_iter(Metrics::of(cluster).map(|_| certificate(cluster, NAMESPACE)))
    },
    tests: |context, _| Vec::from_iter(Metrics::of(context.cluster).map(|_| test(context))),
    ..Addon::new(HOSTED, switch::steps::<Metrics>)
};

const NAMESPACE: &str = "openshift-metrics-server";
const PORT: u16 = 8443;
const READS: [&str; 2] = ["nodes/stats", "namespaces nodes pods"];

struct Metrics {
    pods: Pods,
    resolution: String,
}

impl Optional for Metrics {
    const VARIABLES: &[&About] = ALL;
    const SWITCH: &Variable<bool> = &INSTALL;
    const IS_DEFAULT: bool = false;
    const COMPONENT: Component = Component::new(NAME, StepName::new(HOSTED, NAME));
    const KIND: Kind = Kind::Deployment;

    fn is_wanted(Reader { vars, .. }: Reader) -> Option<bool> {
        vars.get(&INSTALL).or_else(|| vars.get(&hawkular::INSTALL))
    }

    fn read(reader: Reader) -> Self {
        let placement = reader.place(NAME, reader.selector(&SELECTOR), Usually::Anywhere);
        let pods = Pods { image: reader.image(&IMAGE, NAME), replicas: 1, placement };
        Self { pods, resolution: hawkular::resolution(reader, &RESOLUTION) }
    }

    fn steps(&self, context: &Context) -> Result<Vec<Step>> {
        let (component, labels, pods) = (&Self::COMPONENT, json!({ "k8s-app": NAME }), &self.pods);
        let app =
            App { component, kind: Self::KIND, namespace: NAMESPACE, name: NAME, labels, pods };
        let container = json!({
            "name": NAME,
            "command": [
                "/usr/bin/metrics-server",
                format!("--source={}", hawkular::SOURCE),
                format!("--secure-port={PORT}"),
                format!("--tls-cert-file={KEYS}/tls.crt"),
                format!("--tls-private-key-file={KEYS}/tls.key"),
                format!("--metric_resolution={}", self.resolution),
            ],
            "ports": [{ "name": "https", "containerPort": PORT }],
            "readinessProbe": { "tcpSocket": { "port": PORT }, "periodSeconds": 5 },
            "terminationMessagePolicy": "FallbackToLogsOnError",
        });
        let (chain, key) =
            app::certificate(context, None, &certificate(context.cluster, NAMESPACE))?;
        let step = (component.on(context, &pods.placement).with(objects::project(NAMESPACE, "")))
            .with_all(access(NAMESPACE, READS))
            .with(objects::secret(NAMESPACE, NAME, &[("tls.crt", &chain), ("tls.key", key)]))
            .with(Object::new(app.service(&[("https", 443, PORT)])));
        let workload = app.running(context, container, &chain).mount_secret(NAME, KEYS).build();
        Ok(vec![app::deploy(step, workload), registration(context, NAMESPACE, component.step)])
    }

    fn removal(_: &Cluster) -> Resources {
        let own = [("apps/v1", "Deployment"), ("v1", "Service"), ("v1", "Secret")];
        let own = own.map(|(version, kind)| Object::named(version, kind, Some(NAMESPACE), NAME));
        switch::deleting([api_service()].into_iter().chain(own).chain(access(NAMESPACE, READS)))
    }
}
