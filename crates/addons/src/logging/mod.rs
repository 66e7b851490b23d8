//! OpenShift's logging: Fluentd sends every node's logs to Elasticsearch, Kibana shows them, and
//! Curator deletes the old ones.

mod config;
mod curator;
mod elasticsearch;
mod fluentd;
mod keys;
mod kibana;
mod settings;

use cluster::{
    Cluster, Hosted, Pods, Reader,
    variables::{About, Schema, Variable},
};
pub(crate) use config::Logging;
use distros::Context;
use engine::{Resources, Step, StepName};
use resources::{Result, api::Kind};
use serde_json::{Value, json};
use trust::Ca;

use crate::{
    Addon, HOSTED,
    app::App,
    shared::{
        component::{Component, with_pods},
        stack::{self, Stack},
        switch::{self, Optional, Switched},
    },
};

pub(crate) const ADDON: Addon = Addon {
    config: Schema::with::<Switched<Logging>>,
    pods: |cluster| {
        let all = Logging::of(cluster).into_iter();
        all.flat_map(|it| [&it.elasticsearch, &it.kibana, &it.proxy, &it.curator])
            .map(|it| &it.pods)
            .collect()
    },
    on_every_node: |cluster| Logging::of(cluster).map(|it| it.fluentd.pods.image.clone()),
    claims: |cluster| Logging::of(cluster).map_or(&[], |it| &it.claims),
    authority: |cluster| Logging::of(cluster).map(|_| STACK.authority(cluster, Ca::Logging)),
    certificates: |cluster| Logging::of(cluster).map(|_| keys::all(cluster)).unwrap_or_default(),
    ..Addon::new(HOSTED, switch::steps::<Logging>)
};

const STACK: Stack = Stack { component: Logging::COMPONENT, namespace: Hosted::LOGGING };
/// The label by which openshift-ansible's runbooks find these pods.
const PART: &str = "logging-infra";

impl Optional for Logging {
    const VARIABLES: &[&About] = config::ALL;
    const SWITCH: &Variable<bool> = &config::INSTALL;
    const IS_DEFAULT: bool = false;
    const COMPONENT: Component = Component::new("logging", StepName::new(HOSTED, "elasticsearch"));
    const KIND: Kind = Kind::DeploymentConfig;

    fn read(reader: Reader) -> Self {
        config::read(reader)
    }

    fn steps(&self, context: &Context) -> Result<Vec<Step>> {
        let mut steps = elasticsearch::steps(context, self)?;
        steps.extend([
            fluentd::step(context, self)?,
            kibana::step(context, self)?,
            curator::step(context, self)?,
        ]);
        let theirs = crate::app::collection(Self::KIND, context.cluster);
        Ok(stack::unless_installed_otherwise(steps, &theirs, PART))
    }

    fn removal(cluster: &Cluster) -> Resources {
        let workloads = [Kind::DaemonSet, Self::KIND].map(|it| STACK.workloads(cluster, it));
        let others = [
            STACK.within("/apis/batch/v1beta1", "cronjobs"),
            STACK.routes(),
            "/apis/oauth.openshift.io/v1/oauthclients".into(),
        ];
        STACK.removal(workloads.into_iter().chain(others))
    }
}

/// Where the web console finds Kibana.
pub(crate) fn url(cluster: &Cluster) -> Option<String> {
    Logging::of(cluster).map(|it| format!("https://{}", it.host))
}

fn labels(part: &str) -> Value {
    json!({ "provider": "openshift", "component": part, PART: part })
}

fn app<'a>(name: &'a str, labels: Value, pods: &'a Pods) -> App<'a> {
    let Stack { component, namespace } = &STACK;
    App { component, kind: Logging::KIND, namespace, name, labels, pods }
}

/// The step of one of Elasticsearch's clients.
fn after_elasticsearch(context: &Context, name: StepName, pods: &Pods) -> Step {
    with_pods(context, Step::on_cluster(name), &pods.placement).needs_all(STACK.component.step)
}
