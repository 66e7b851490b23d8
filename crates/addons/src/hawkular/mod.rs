//! OpenShift's metrics: Heapster reads the kubelets, and Hawkular keeps the readings in Cassandra
//! and serves them to the web console.

mod cassandra;
mod config;
mod heapster;
mod server;

use cluster::{
    Cluster, Hosted, Pods, Reader,
    variables::{About, Schema, Variable},
};
pub(crate) use config::{Hawkular, INSTALL, resolution};
use distros::Context;
use engine::{Resources, Step, StepName};
pub(crate) use heapster::SOURCE;
use resources::{Result, api::Kind};
use serde_json::json;
use trust::Ca;

use crate::{
    Addon, HOSTED,
    app::App,
    shared::{
        component::Component,
        stack::{self, Stack},
        switch::{self, Optional, Switched},
    },
};

pub(crate) const ADDON: Addon = Addon {
    config: Schema::with::<Switched<Hawkular>>,
    pods: |cluster| {
        let Some(it) = Hawkular::of(cluster) else { return Vec::new() };
        let servers = [&it.cassandra, &it.hawkular, &it.heapster].map(|it| &it.pods);
        servers.into_iter().chain(&it.schema).collect()
    },
    claims: |cluster| Hawkular::of(cluster).map_or(&[], |it| &it.claims),
    authority: |cluster| Hawkular::of(cluster).map(|_| STACK.authority(cluster, Ca::Metrics)),
    certificates: |cluster| {
        let both = |it| [cassandra::certificate(cluster), server::certificate(cluster, it)];
        Hawkular::of(cluster).into_iter().flat_map(both).collect()
    },
    ..Addon::new(HOSTED, switch::steps::<Hawkular>)
};

const STACK: Stack = Stack { component: Hawkular::COMPONENT, namespace: Hosted::METRICS };
/// The label by which openshift-ansible's runbooks find these pods.
const PART: &str = "metrics-infra";

impl Optional for Hawkular {
    const VARIABLES: &[&About] = config::ALL;
    const SWITCH: &Variable<bool> = &INSTALL;
    const IS_DEFAULT: bool = false;
    const COMPONENT: Component = Component::new("metrics", StepName::new(HOSTED, "cassandra"));
    const KIND: Kind = Kind::Deployment;

    fn read(reader: Reader) -> Self {
        config::read(reader)
    }

    /// One after another, since each exits while the one before does not answer.
    fn steps(&self, context: &Context) -> Result<Vec<Step>> {
        let mut steps = cassandra::steps(context, self)?;
        steps.extend(server::steps(context, self)?);
        steps.push(heapster::step(context, self));
        Ok(stack::unless_installed_otherwise(steps, "/api/v1/replicationcontrollers", PART))
    }

    fn removal(cluster: &Cluster) -> Resources {
        STACK.removal([
            STACK.routes(),
            STACK.within("/api/v1", "replicationcontrollers"),
            STACK.workloads(cluster, Self::KIND),
            server::jobs(),
        ])
    }
}

/// Where the web console finds it.
pub(crate) fn url(cluster: &Cluster) -> Option<String> {
    Hawkular::of(cluster).map(|it| format!("https://{}/hawkular/metrics", it.host))
}

fn app<'a>(name: &'a str, pods: &'a Pods) -> App<'a> {
    let (Stack { component, namespace }, labels) = (&STACK, json!({ PART: name, "name": name }));
    App { component, kind: Hawkular::KIND, namespace, name, labels, pods }
}
