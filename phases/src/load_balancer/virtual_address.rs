//! keepalived keeps the API's virtual address on one balancer, or master, at which the API answers.
//! It has a unit and files of its own, since the operator may run another for other addresses.

use std::{collections::BTreeSet, net::Ipv4Addr};

use cluster::Host;
use distros::Context;
use engine::{Step, StepName};
use host::sh;
use live::marks;
use manifests::formats;
use resources::system::{File, HEADER, Service, ShellCondition, TakenBack};

use super::PHASE;
use crate::prerequisites;

pub const KEEPALIVED: StepName = StepName::new(PHASE.name, "keepalived");
pub const SERVICE: &str = "install-keepalived";
const UNIT: &str = "/etc/systemd/system/install-keepalived.service";
/// SELinux lets keepalived's scripts use the network only from this folder.
const CHECK: &str = "/usr/libexec/keepalived/install-api-check";
/// By this, `facts.bash` tells the address from the host's own.
const LABEL: &str = "install-vip";

pub(super) fn steps(context: &Context) -> Vec<Step> {
    let cluster = context.cluster;
    let holders = Vec::from_iter(cluster.hosts.iter().filter(|it| cluster.may_hold_address(it)));
    let step = |host: &Host| match cluster.config.api.virtual_address {
        Some(address) if cluster.may_hold_address(host) => {
            Some(hold(context, host, address, &holders))
        }
        _ => give_up(host),
    };
    cluster.hosts.iter().filter_map(step).collect()
}

/// A host that was only dropped from the inventory stays among them. Its keepalived may still run,
/// and would take the address too if it heard no more.
fn peers(context: &Context, host: &Host, holders: &[&Host]) -> BTreeSet<Ipv4Addr> {
    let leaver = context.live.leaver.as_ref();
    let known = holders.iter().flat_map(|it| it.survey.vrrp_peers.iter().copied().chain([it.ip]));
    let has_left = |ip: &Ipv4Addr| leaver.is_some_and(|it| it.is_called(&ip.to_string()));
    known.filter(|it| *it != host.ip && !has_left(it)).collect()
}

fn hold(context: &Context, host: &Host, address: Ipv4Addr, holders: &[&Host]) -> Step {
    let cluster = context.cluster;
    let url = cluster.url_at("127.0.0.1") + distros::of(cluster).traits().api_health;
    let check = sh!("curl -fks -m 4 --noproxy '*' -o /dev/null {}", url);
    // A host that the others do not know yet would hear none of them, and take the address too.
    let is_set_up = |it: &Host| it.survey.virtual_address.is_some();
    let earlier = holders.iter().filter(|it| is_set_up(it) && !is_set_up(host));
    Step::on(&host.name, KEEPALIVED)
        .needs(prerequisites::FIREWALL)
        .needs_on(earlier.map(|it| &it.name), KEEPALIVED)
        .with(File::new(marks::KEEPALIVED, settings(host, address, &peers(context, host, holders))))
        .with(File::new(CHECK, format!("#!/bin/sh\n{HEADER}exec {check}\n")).mode(0o755))
        .with(File::new(UNIT, include_str!("install-keepalived.service")))
        // A reload leaves the address where it is.
        .with(Service::running(SERVICE).restart_on([marks::KEEPALIVED, UNIT]).reloads())
        .until(runs().within(30))
}

/// keepalived 1.3 reads it too. The others take over after 3.6 s of silence, or at once when the
/// holder's API has failed twice. The address does not move back, which would cut connections again.
fn settings(host: &Host, address: Ipv4Addr, peers: &BTreeSet<Ipv4Addr>) -> String {
    let interface = host.link().map_or("", |it| &it.interface);
    let block = |name: &str, lines: Vec<String>| {
        let inner = lines.iter().flat_map(|it| it.lines()).map(|it| format!("    {it}\n"));
        format!("{name} {{\n{}}}", String::from_iter(inner))
    };
    let fixed = |lines: &[&str]| Vec::from_iter(lines.iter().map(|it| it.to_string()));
    let mut instance = fixed(&[
        "state BACKUP",
        "nopreempt",
        "priority 100",
        "advert_int 1",
        "garp_master_refresh 10",
    ]);
    instance.extend([
        format!("interface {interface}"),
        format!("virtual_router_id {}", address.octets()[3].max(1)),
        block("virtual_ipaddress", vec![format!("{address}/32 dev {interface} label {LABEL}")]),
        block("track_script", fixed(&["api"])),
    ]);
    if !peers.is_empty() {
        instance.push(format!("unicast_src_ip {}", host.ip));
        instance.push(block("unicast_peer", peers.iter().map(Ipv4Addr::to_string).collect()));
    }
    let script = format!("script {CHECK}");
    formats::lines([
        block("global_defs", fixed(&["script_user root", "enable_script_security"])),
        block(
            "vrrp_script api",
            fixed(&[&script, "interval 1", "timeout 5", "fall 2", "rise 2", "init_fail"]),
        ),
        block("vrrp_instance install_api", instance),
    ])
}

/// `None` on a host that is not set up to hold it. The file by which that is known goes last.
pub fn give_up(host: &Host) -> Option<Step> {
    host.survey.virtual_address?;
    let files = [(UNIT, vec![SERVICE.to_owned()]), (CHECK, vec![]), (marks::KEEPALIVED, vec![])];
    let files = files.map(|(path, units)| TakenBack { path: path.into(), units });
    Some(Step::on(&host.name, KEEPALIVED).with_all(files))
}

pub fn runs() -> ShellCondition {
    ShellCondition::unit_runs("keepalived to run", SERVICE)
}
