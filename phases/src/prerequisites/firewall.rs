//! Opens the ports of a host's roles, and lets pods reach their node.

use std::{collections::BTreeSet, sync::Arc};

use cluster::{Cluster, FirewallChoice, Host, OpenPorts, ports};
use distros::Context;
use engine::{Step, StepName};
use host::{Transport, sh};
use manifests::formats;
use resources::{
    Result,
    system::{
        Command, File, Firewalld, Forwarding, Masked, Package, Port, Protocol, Service, StateFile,
        VRRP,
    },
};

use super::{FIREWALL, PACKAGES};
use crate::prerequisites::as_found::{Unseen, unless_adopted};

pub const SERVICE: &str = "install-firewall";
const RULES: &str = "/etc/sysconfig/install-firewall";
const UNIT: &str = "/etc/systemd/system/install-firewall.service";
/// The iptables chain that openshift-ansible uses, and that operators' runbooks refer to.
const CHAIN: &str = "OS_FIREWALL_ALLOW";
/// The port for SSH that we keep open.
pub(super) const SSH_PORT: StateFile = StateFile("ssh-port");
/// Where OpenShift's monitoring expects the exporters on a node.
const METRICS: Port = Port { numbers: 9000..=10000, protocol: Protocol::Tcp };

#[derive(Clone, Copy)]
enum Backend {
    Firewalld,
    Iptables,
}

fn backend(cluster: &Cluster, host: &Host) -> Option<Backend> {
    match host.config.firewall {
        FirewallChoice::Unmanaged => None,
        FirewallChoice::Firewalld => Some(Backend::Firewalld),
        FirewallChoice::Unset if host.survey.facts.firewalld_active => Some(Backend::Firewalld),
        FirewallChoice::Unset => {
            distros::of(cluster).traits().installs_firewall.then_some(Backend::Iptables)
        }
        FirewallChoice::Iptables => Some(Backend::Iptables),
    }
}

pub(super) fn packages(cluster: &Cluster, host: &Host) -> Vec<Package> {
    match backend(cluster, host) {
        None => Vec::new(),
        Some(Backend::Firewalld) => vec![Package::any("firewalld")],
        Some(Backend::Iptables) => vec![Package::any("iptables-services")],
    }
}

/// The sources that may reach pods: other pods, and the hosts of routers and API servers.
pub(super) fn forwarding(cluster: &Cluster) -> Forwarding {
    let hosts = cluster.hosts.iter().filter(|host| host.roles.node || host.roles.master);
    let of_host = |host: &Host| {
        let ipv4 = host.addresses_towards(host).map(|it| it.to_string());
        Vec::from_iter(ipv4.chain(host.ipv6.map(|it| it.to_string())))
    };
    let pods = cluster.config.network.pod_ranges().map(|it| it.to_string());
    let sources = hosts.flat_map(of_host).chain(pods).collect();
    Forwarding { sources: Arc::new(sources), is_complete: cluster.is_complete(), in_use: false }
}

/// Updates only firewalld's forwarding policy, for `install remove`. Adopted hosts are skipped,
/// since they may still have their original firewall.
pub fn forwarding_steps(context: &Context, name: StepName) -> Vec<Step> {
    let forwarding = forwarding(context.cluster);
    let has_policy = |host: &&Host| {
        !host.survey.is_inherited()
            && matches!(backend(context.cluster, host), Some(Backend::Firewalld))
    };
    let policy = |host| Forwarding { in_use: is_live(host), ..forwarding.clone() };
    let nodes = context.cluster.nodes().filter(has_policy);
    nodes.map(|host| Step::on(&host.name, name).with(policy(host))).collect()
}

fn is_live(host: &Host) -> bool {
    host.survey.installed_version.is_some()
        || (!host.survey.is_bare() && host.config.containers.is_some())
}

pub(super) fn step(context: &Context, host: &Host, forwarding: &Forwarding) -> Result<Step> {
    let (asked, ssh) = (ports(context, host), ssh_port(context, host));
    let mut added = Vec::from_iter(ssh.map(Port::tcp).into_iter().chain(monitoring(context, host)));
    added.retain(|port| !asked.contains(port));
    let step = Step::on(&host.name, FIREWALL).needs(PACKAGES);
    let step = step.with_all(ssh.map(record));
    let step = describe(context, host, forwarding, [&asked[..], &added].concat(), step);
    let mut settings = String::from_iter(asked.iter().map(|port| format!("{port} ")));
    // Adopted hosts store a checksum of this text. Changing it would replace their own firewall.
    if host.roles.node && matches!(backend(context.cluster, host), Some(Backend::Firewalld)) {
        settings.extend([Forwarding::PATH, include_str!("as_found/policy.txt")]);
    }
    let defaults = &Vec::from_iter(added.iter().map(|port| (rule(port) + "\n", String::new())));
    unless_adopted(context, host, step, Unseen { settings: &settings, defaults, secrets: "" })
}

/// A firewall as it is shipped lets SSH in at port 22 only, so one that we start gets this
/// connection's port too. One that runs already let us in, perhaps by a rule that is narrower.
fn ssh_port(context: &Context, host: &Host) -> Option<u16> {
    let facts = &host.survey.facts;
    let is_running = match backend(context.cluster, host)? {
        Backend::Firewalld => facts.firewalld_active,
        Backend::Iptables => facts.iptables_active,
    };
    let dialled = match &host.config.target.transport {
        Transport::Ssh(ssh) => ssh.port,
        Transport::Local => None,
    };
    let recorded = context.live.file(host, &SSH_PORT.path());
    let recorded = recorded.and_then(|it| String::from_utf8_lossy(it).trim().parse().ok());
    facts.ssh_port.or(dialled).filter(|&port| !is_running && port != 22).or(recorded)
}

/// A command and not a file, since the files of this step are in an adopted host's checksum.
fn record(port: u16) -> Command {
    let is_recorded = sh!("grep -qsx {} {}", port, SSH_PORT.path());
    Command::new(
        format!("SSH stays open at {port}"),
        is_recorded,
        SSH_PORT.write(format!("{port}\n")),
    )
}

fn monitoring(context: &Context, host: &Host) -> Vec<Port> {
    let network = &host.config.network;
    let routers = context.cluster.config.hosted.routers.iter();
    let stats = routers.filter(|_| network.opens_router_stats).map(|it| it.stats_port);
    let stats = BTreeSet::from_iter(stats).into_iter().map(Port::tcp);
    stats.chain(network.opens_metrics.then_some(METRICS)).collect()
}

fn rule(port: &Port) -> String {
    format!("-A {CHAIN} -p {} --dport {} -j ACCEPT", port.protocol, port.span(':'))
}

/// The interfaces at which the cluster's other hosts reach this one.
fn interfaces(host: &Host) -> Vec<String> {
    let addresses = host.survey.facts.addresses.iter();
    let own = addresses.filter(|it| [host.ip, host.etcd_ip].contains(&it.network.addr()));
    own.map(|it| it.interface.clone()).collect()
}

fn describe(
    context: &Context,
    host: &Host,
    forwarding: &Forwarding,
    ports: Vec<Port>,
    step: Step,
) -> Step {
    let is_live = is_live(host);
    let trusted = context.cluster.config.network.pod_ranges().filter(|_| host.roles.node);
    let admits_vrrp = context.cluster.may_hold_address(host);
    match backend(context.cluster, host) {
        None => step,
        Some(Backend::Firewalld) => {
            let policy =
                host.roles.node.then(|| Forwarding { in_use: is_live, ..forwarding.clone() });
            let (peers, is_complete) = (forwarding.sources.clone(), forwarding.is_complete);
            // Our unit is under /etc, so it cannot be masked. It stops when iptables does.
            let retired = Command::new(
                format!("{SERVICE} disabled"),
                sh!("! systemctl -q is-enabled {}", SERVICE),
                sh!("systemctl -q disable {}", SERVICE),
            );
            // Configure firewalld before starting it, so that the ports are never closed.
            step.with(Masked("iptables"))
                .with(retired.assumed_done())
                .with_all(policy)
                .with(Firewalld {
                    ports,
                    trusted: trusted.map(|it| it.to_string()).collect(),
                    admits_vrrp,
                    interfaces: interfaces(host),
                    peers,
                    is_complete,
                })
                .with(Service::running("firewalld").disruptive_to_start(is_live))
        }
        Some(Backend::Iptables) => {
            // `iptables.service` does not filter IPv6.
            let trusted = trusted.filter(|it| it.addr().is_ipv4());
            let trusted = trusted.map(|source| format!("-A {CHAIN} -s {source} -j ACCEPT"));
            let rules = ["*filter".to_owned(), format!(":{CHAIN} - [0:0]")]
                .into_iter()
                .chain(ports.iter().map(rule))
                .chain(trusted)
                .chain(admits_vrrp.then(|| format!("-A {CHAIN} -p {VRRP} -j ACCEPT")))
                .chain(["COMMIT".into()]);
            let hooked = sh!("iptables -w -C INPUT -j {}", CHAIN);
            let ours = Service::running(SERVICE).restart_on([RULES, UNIT]).restart_unless(hooked);
            step.with(Masked("firewalld"))
                .with(File::new(RULES, formats::lines(rules)))
                .with(File::new(UNIT, include_str!("install-firewall.service")))
                // Our unit also starts iptables.service, and reopens the ports right after it.
                .with(ours.disruptive_to_start(is_live))
                .with(Service::running("iptables"))
        }
    }
}

fn ports(context: &Context, host: &Host) -> Vec<Port> {
    let by_role = [
        (host.roles.master || host.roles.balancer, vec![context.cluster.config.api.port]),
        (host.roles.etcd, vec![ports::ETCD_CLIENT, ports::ETCD_PEER]),
        (host.roles.nfs, vec![ports::NFS]),
        // A router's ports are open on every node, so that moving it changes nothing else.
        (host.roles.node, vec![ports::KUBELET, ports::PROXY_HEALTH, 80, 443]),
    ];
    let shared =
        by_role.into_iter().filter(|(has, _)| *has).flat_map(|(_, ports)| ports).map(Port::tcp);
    let mut ports: Vec<_> =
        shared.chain(context.distro.software(context.cluster, host).ports).collect();
    let network = &context.cluster.config.network;
    ports.extend(network.tunnel_port().filter(|_| host.roles.node).map(Port::udp));
    ports.extend(addons::ports(context.cluster, host));
    let node_ports = network.node_ports.iter().filter(|_| host.roles.node);
    let node_ports =
        node_ports.flat_map(|range| [OpenPorts::Tcp, OpenPorts::Udp].map(|of| of(range.clone())));
    let asked =
        node_ports.chain(host.config.network.open_ports.iter().cloned()).map(
            |wanted| match wanted {
                OpenPorts::Tcp(range) => Port { numbers: range.0, protocol: Protocol::Tcp },
                OpenPorts::Udp(range) => Port { numbers: range.0, protocol: Protocol::Udp },
            },
        );
    let routers = context.cluster.config.hosted.routers.iter().filter(|_| host.roles.node);
    for port in routers.flat_map(|router| router.ports.iter().copied().map(Port::tcp)).chain(asked)
    {
        if !ports.contains(&port) {
            ports.push(port);
        }
    }
    ports
}
