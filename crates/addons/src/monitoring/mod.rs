//! Monitoring on Kubernetes: Prometheus, Alertmanager and node-exporter, with alerts for what
//! `status` would find.

mod alerts;
mod config;
mod exporter;
mod health;
mod servers;

use cluster::{
    Cluster, Hosted, Reader,
    variables::{About, Schema, Variable},
};
use config::Monitoring;
use distros::Context;
use engine::{Resources, Step, StepName};
use manifests::objects::{self, in_system};
use resources::{Result, api::Kind, system::Port};

use crate::{
    Addon, HOSTED,
    shared::{
        component::Component,
        switch::{self, Optional, Switched},
    },
};

pub(crate) const ADDON: Addon = Addon {
    config: Schema::with::<Switched<Monitoring>>,
    pods: |cluster| {
        Monitoring::of(cluster).iter().flat_map(|it| [&it.prometheus, &it.alertmanager]).collect()
    },
    on_every_node: |cluster| Monitoring::of(cluster).map(|it| it.exporter_image.clone()),
    ports: |cluster, host| {
        Vec::from_iter(
            Monitoring::of(cluster).filter(|_| host.roles.node).map(|_| Port::tcp(exporter::PORT)),
        )
    },
    on_host: health::on_host,
    certificates: |cluster| {
        Vec::from_iter(Monitoring::of(cluster).map(|_| exporter::certificate(cluster)))
    },
    tests: servers::tests,
    ..Addon::new(HOSTED, steps)
};

fn steps(context: &Context) -> Result<Vec<Step>> {
    let on_masters = health::steps(context);
    Ok(on_masters.into_iter().chain(switch::steps::<Monitoring>(context)?).collect())
}

impl Optional for Monitoring {
    const VARIABLES: &[&About] = config::ALL;
    const SWITCH: &Variable<bool> = &config::INSTALL;
    const IS_DEFAULT: bool = false;
    const COMPONENT: Component = Component::new("monitoring", StepName::new(HOSTED, "monitoring"));
    const KIND: Kind = Kind::DaemonSet;

    fn read(reader: Reader) -> Self {
        config::read(reader)
    }

    fn steps(&self, context: &Context) -> Result<Vec<Step>> {
        Ok(vec![exporter::step(context, self)?, servers::step(context, self)?])
    }

    fn removal(_: &Cluster) -> Resources {
        let of = |name| [in_system("apps/v1", "DaemonSet", name), in_system("v1", "Secret", name)];
        let others = [
            in_system("v1", "ConfigMap", servers::NAME),
            in_system("v1", "Service", servers::NAME),
            in_system("networking.k8s.io/v1", "NetworkPolicy", servers::NAME),
            objects::service_account(Hosted::SYSTEM, exporter::NAME),
        ];
        switch::deleting(
            [servers::NAME, exporter::NAME]
                .into_iter()
                .flat_map(of)
                .chain(others)
                .chain(servers::access()),
        )
    }
}
