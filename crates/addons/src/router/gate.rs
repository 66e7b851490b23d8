//! Keeps requests from a Traefik that has yet to read its routes, or is about to stop. It cannot
//! do that by itself.

use cluster::{Host, Router};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use manifests::formats;
use resources::{
    api::Object,
    system::{Command, File, Service},
};
use serde_json::json;

use crate::{HOSTED, app::App, base};

const GATE: StepName = StepName::new(HOSTED, "router gate");
const SERVICE: &str = "install-router-gate";
const SCRIPT: &str = "/usr/local/bin/install-router-gate";
const UNIT: &str = "/etc/systemd/system/install-router-gate.service";
/// A router that routes this host has read the Ingresses.
const MARKER: &str = "router.invalid";
/// How long a router serves after it is told to stop. The gate, which looks each second, closes meanwhile.
pub(super) const GRACE: &str = "5s";

pub(super) fn marker(app: &App, router: &Router) -> Object {
    let backend =
        json!({ "service": { "name": router.name, "port": { "number": router.stats_port } } });
    let paths = json!([{ "path": "/ping", "pathType": "Exact", "backend": backend }]);
    Object::new(json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "Ingress",
        "metadata": app.metadata(),
        "spec": { "ingressClassName": router.name, "rules": [{ "host": MARKER, "http": { "paths": paths } }] },
    }))
}

pub(super) fn step(context: &Context, node: &Host) -> Step {
    let routers = context.cluster.config.hosted.routers.iter();
    let here = routers.filter(|it| it.pods.placement.nodes.contains(&node.name));
    let ports = |it: &Router| {
        let served = Vec::from_iter(it.ports.iter().map(u16::to_string)).join(",");
        format!("{served}:{}", it.stats_port)
    };
    let ports = Vec::from_iter(here.map(ports));
    let step = Step::on(&node.name, GATE).needs(base::PACKAGES);
    if ports.is_empty() {
        let is_off = sh!("! systemctl -q is-enabled {} 2>/dev/null", SERVICE);
        let stop = sh!("systemctl -q disable {0}; systemctl stop {0}", SERVICE);
        return step.with(Command::new("no gate for a router", is_off, stop).assumed_done());
    }
    let command =
        formats::unit_command([SCRIPT, MARKER].map(str::to_owned).into_iter().chain(ports));
    let unit = formats::lines([
        "[Unit]",
        "Description=Refuses connections to a router that is starting or stopping",
        "After=iptables.service firewalld.service",
        "Before=kubelet.service",
        "[Service]",
        &format!("ExecStart={command}"),
        // The script itself opens the ports as it ends.
        "KillMode=mixed",
        "Restart=always",
        "RestartSec=3",
        "[Install]",
        "WantedBy=multi-user.target",
    ]);
    step.with(File::new(SCRIPT, include_str!("install-router-gate.sh")).mode(0o755))
        .with(File::new(UNIT, unit))
        .with(Service::running(SERVICE).restart_on([SCRIPT, UNIT]))
}
