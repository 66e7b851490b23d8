//! Runs haproxy on each `[lb]` host or on each node, passing TLS through to the masters whose API is healthy.

pub mod virtual_address;

use cluster::{Cluster, Host};
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use live::marks;
use manifests::{formats, selinux};
use resources::{
    Result,
    system::{File, Process, Service, ShellCondition},
};

use crate::{Phase, prerequisites};

pub const PHASE: Phase = Phase {
    name: "load-balancer",
    about: "haproxy in front of the masters, and the virtual address",
    steps,
};

pub const HAPROXY: StepName = StepName::new(PHASE.name, "haproxy");

fn steps(context: &Context) -> Result<Vec<Step>> {
    let step = |host: &Host| {
        let config = File::new(marks::HAPROXY, config(context.cluster, host))
            .validated_by(&["haproxy", "-c", "-f"]);
        // A reload lets open connections finish, so it interrupts nothing.
        let service = Service::running("haproxy").restart_on([config.path()]).reloads();
        let listens = ShellCondition::new(
            "haproxy to listen",
            sh!(": </dev/tcp/127.0.0.1/{}", context.cluster.config.api.port),
        );
        Step::on(&host.name, HAPROXY)
            .needs(prerequisites::FIREWALL)
            .needs(prerequisites::SYSTEM)
            .with_all(selinux::booleans(host, &["haproxy_connect_any"]))
            .with(config)
            .with(service)
            .until(listens.served_by(Process::Unit("haproxy".into())).within(30))
    };
    let hosts = context.cluster.hosts.iter().filter(|it| context.cluster.runs_haproxy(it));
    Ok(hosts.map(step).chain(virtual_address::steps(context)).collect())
}

pub fn forwards(cluster: &Cluster) -> ShellCondition {
    let url = cluster.url_at("127.0.0.1") + distros::of(cluster).traits().api_health;
    ShellCondition::answers("the API to answer through haproxy", &url, &["-k"], "^ok$")
        .served_by(Process::Unit("haproxy".into()))
}

/// Only addresses and numbers go into it, never an operator's text. haproxy 1.5 reads it too.
fn config(cluster: &Cluster, host: &Host) -> String {
    let address = if host.roles.balancer { "" } else { "127.0.0.1" };
    let port = cluster.config.api.port;
    let mut masters: Vec<_> = cluster.masters().map(|master| master.ip).collect();
    masters.sort();
    let fixed = include_str!("haproxy.cfg").lines().map(str::to_owned);
    let own = [
        format!("    bind {address}:{port}"),
        format!("    option httpchk GET {}", distros::of(cluster).traits().api_health),
    ];
    // A dead master sends no TCP reset, so haproxy closes its sessions when it is marked down.
    let servers = masters.iter().map(|ip| format!("    server {ip} {ip}:{port} check check-ssl verify none on-marked-down shutdown-sessions"));
    formats::lines(fixed.chain(own).chain(servers))
}
