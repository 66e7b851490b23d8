//! A service on each master that asks what `status` asks, and leaves the answers for node-exporter.
//! So Prometheus needs no key of etcd's, with which it could read every Secret.

use cluster::{Host, Stateful};
use distros::Context;
use engine::{Step, StepName};
use manifests::unit;
use resources::system::{File, Service, TakenBack};

use super::Monitoring;
use crate::{
    HOSTED, OnHost, base,
    shared::switch::{self, Optional as _},
};

const STEP: StepName = StepName::new(HOSTED, "health metrics");
const SERVICE: &str = "install-health";
const SCRIPT: &str = "/usr/local/bin/install-health";
const UNIT: &str = "/etc/systemd/system/install-health.service";

pub(super) fn folder() -> String {
    format!("{}/health", Stateful::ROOT)
}

pub(super) fn on_host(host: &Host) -> OnHost {
    if !host.roles.master {
        return OnHost::default();
    }
    OnHost { paths: vec![SCRIPT.into()], units: vec![SERVICE.into()] }
}

pub(super) fn steps(context: &Context) -> Vec<Step> {
    let cluster = context.cluster;
    let step = |host: &Host| {
        let step = Step::on(&host.name, STEP).needs_all(base::NODE_ACCESS);
        if Monitoring::of(cluster).is_some() {
            return Some(service(context, host, step));
        }
        context.live.file(host, SCRIPT).filter(|_| switch::is_off::<Monitoring>(cluster))?;
        let files = [(UNIT, vec![SERVICE.to_owned()]), (SCRIPT, Vec::new())];
        Some(step.with_all(files.map(|(path, units)| TakenBack { path: path.into(), units })))
    };
    cluster.masters().filter_map(step).collect()
}

fn service(Context { cluster, .. }: &Context, master: &Host, step: Step) -> Step {
    let arguments = [SCRIPT.to_owned(), folder(), cluster.url_at(master.ip)];
    let command = arguments.into_iter().chain(cluster.etcd_urls());
    let unit = unit::of_client(SERVICE, "Writes the cluster's health for node-exporter", command);
    step.with(File::new(SCRIPT, include_str!("kubernetes-health.sh")).mode(0o755))
        .with(File::new(UNIT, unit))
        .with(Service::running(SERVICE).restart_on([SCRIPT, UNIT]))
}
