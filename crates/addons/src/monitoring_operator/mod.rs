//! OpenShift's cluster monitoring operator, which runs Prometheus, Alertmanager and Grafana.

mod config;
mod rights;

use std::sync::Arc;

use cluster::{
    Cluster, Place, Reader,
    variables::{About, Schema, Variable},
};
use config::{Operator, split};
use distros::Context;
use engine::{Resources, Step, StepName};
use manifests::{
    formats::{with_commas, without_nulls},
    objects,
    rbac::{self, Rbac},
};
use resources::{
    Result,
    api::{Absent, ApiCondition, Kind, Object},
    verify::Sandbox,
};
use serde_json::{Value, json};

use crate::{
    Addon, HOSTED,
    app::{self, App},
    base::VERIFY,
    shared::{
        component::{Component, make_global},
        switch::{self, Optional, Switched},
    },
};

pub(crate) const ADDON: Addon = Addon {
    config: Schema::with::<Switched<Operator>>,
    pods: |cluster| {
        let all = Operator::of(cluster).into_iter();
        all.flat_map(|it| it.parts.iter().map(|(_, pods)| pods).chain([&it.pods])).collect()
    },
    on_every_node: |cluster| {
        let exporter = Operator::of(cluster)?.parts.iter().find(|it| it.0.is_on_every_node())?;
        Some(exporter.1.image.clone())
    },
    tests,
    ..Addon::new(HOSTED, switch::steps::<Operator>)
};

const NAME: &str = "cluster-monitoring-operator";
const NAMESPACE: &str = "openshift-monitoring";
const SETTINGS: &str = "cluster-monitoring-config";

/// What the operator makes, in its order.
const SERVERS: [(&str, &str); 6] = [
    ("Deployment", "prometheus-operator"),
    ("Deployment", "grafana"),
    ("StatefulSet", "prometheus-k8s"),
    ("StatefulSet", "alertmanager-main"),
    ("DaemonSet", "node-exporter"),
    ("Deployment", "kube-state-metrics"),
];

impl Optional for Operator {
    const VARIABLES: &[&About] = config::ALL;
    const SWITCH: &Variable<bool> = &config::INSTALL;
    const IS_DEFAULT: bool = true;
    const COMPONENT: Component = Component::new(NAME, StepName::new(HOSTED, "monitoring operator"));
    const KIND: Kind = Kind::Deployment;

    fn read(reader: Reader) -> Self {
        config::read(reader)
    }

    fn steps(&self, context: &Context) -> Result<Vec<Step>> {
        let (component, labels, pods) = (&Self::COMPONENT, json!({ "app": NAME }), &self.pods);
        let app =
            App { component, kind: Self::KIND, namespace: NAMESPACE, name: NAME, labels, pods };
        let tags = self
            .parts
            .iter()
            .filter_map(|(part, pods)| Some(format!("{}={}", part.flag, split(&pods.image).1?)));
        let container = json!({
            "name": NAME,
            "args": [
                format!("-namespace={NAMESPACE}"),
                format!("-configmap={SETTINGS}"),
                format!("-tags={}", with_commas(tags)),
                "-logtostderr=true",
                // At no lower level does it say that it has ignored its settings.
                "-v=4",
            ],
            "ports": [{ "name": "http", "containerPort": 8080 }],
            "resources": { "requests": { "cpu": "20m", "memory": "50Mi" } },
            "terminationMessagePolicy": "FallbackToLogsOnError",
        });
        let routing = self.routing.as_ref().map(|it| {
            objects::secret(NAMESPACE, "alertmanager-main", &[("alertmanager.yaml", it.expose())])
        });
        let settings = self.settings(context.cluster);
        let step = component.on(context, &pods.placement).with(project());
        let step = make_global(context.cluster, NAMESPACE, step)
            .with_all(access())
            .with_all(routing)
            .with(objects::config_document(NAMESPACE, SETTINGS, "config.yaml", settings));
        Ok(vec![app::deploy(step, app.running(context, container, "").build())])
    }

    /// Its account goes last, since by that its servers are known to be ours.
    fn removal(_: &Cluster) -> Resources {
        let account = objects::service_account(NAMESPACE, NAME);
        let servers = SERVERS.map(|it| Absent::if_made_for(workload(it), &account));
        let settings = Object::named("v1", "ConfigMap", Some(NAMESPACE), SETTINGS);
        switch::deleting([workload(("Deployment", NAME))])
            .with_all(servers)
            .and(switch::deleting([settings].into_iter().chain(access().into_iter().rev())))
    }
}

impl Operator {
    fn settings(&self, cluster: &Cluster) -> Value {
        let [prometheus, alertmanager] = &self.claims;
        let id = self.cluster_id.as_ref().unwrap_or(&cluster.public_api_hostname);
        let mut proxy =
            cluster.masters().next().map(|it| cluster.proxy_environment(it)).unwrap_or_default();
        let mut settings = json!({
            "prometheusK8s": { "retention": self.retention, "externalLabels": { "cluster": id }, "volumeClaimTemplate": prometheus },
            "alertmanagerMain": { "volumeClaimTemplate": alertmanager },
        });
        for (key, name) in
            [("httpProxy", "HTTP_PROXY"), ("httpsProxy", "HTTPS_PROXY"), ("noProxy", "NO_PROXY")]
        {
            proxy.remove(name).into_iter().for_each(|it| settings["http"][key] = it.into());
        }
        for (config::Part { key: [section, key], .. }, pods) in &self.parts {
            settings[section][key] = split(&pods.image).0.into();
        }
        if let Place::Labelled(selector) = &self.pods.placement.place
            && !selector.0.is_empty()
        {
            for section in [
                "prometheusOperator",
                "prometheusK8s",
                "alertmanagerMain",
                "grafana",
                "kubeStateMetrics",
            ] {
                settings[section]["nodeSelector"] = json!(selector.0);
            }
        }
        without_nulls(settings)
    }
}

/// Prometheus watches only projects with this label.
fn project() -> Object {
    let project = objects::project(NAMESPACE, "");
    let mut metadata = project.desired()["metadata"].clone();
    metadata["labels"] = json!({ "openshift.io/cluster-monitoring": "true" });
    project.with("metadata", metadata)
}

fn access() -> [Object; 3] {
    [
        objects::service_account(NAMESPACE, NAME),
        Rbac::V1.cluster_role(NAME, rights::rules()),
        Rbac::V1.cluster_binding(NAME, NAME, rbac::account(NAMESPACE, NAME)),
    ]
}

fn workload((kind, name): (&str, &str)) -> Object {
    Object::named("apps/v1", kind, Some(NAMESPACE), name)
}

/// An apply waits only for the operator, which then takes minutes to start these one by one.
fn tests(context: &Context, _: &Arc<Sandbox>) -> Vec<Step> {
    let serves = |it @ (_, name)| {
        let goal = format!("the monitoring operator to have {name} running");
        let is_ready = ApiCondition::new(goal, workload(it).path(), |live| {
            let count = |pointers: [&str; 2]| {
                pointers.iter().find_map(|it| live.pointer(it)?.as_u64()).unwrap_or(0)
            };
            let ready = count(["/status/readyReplicas", "/status/numberReady"]);
            let wanted = count(["/spec/replicas", "/status/desiredNumberScheduled"]);
            (ready >= wanted.max(1))
                .then_some(())
                .ok_or(format!("{ready} of its {wanted} pods are ready"))
        });
        is_ready.within(60)
    };
    let step = Step::on_cluster(StepName::new(VERIFY, "monitoring operator"));
    let step = SERVERS.map(serves).into_iter().fold(step, Step::until);
    Vec::from_iter(Operator::of(context.cluster).map(|_| step))
}
