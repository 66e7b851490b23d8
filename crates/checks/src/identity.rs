//! Names and addresses by which hosts could not tell or reach each other.

use cluster::{
    Cluster, Host, HostConfig, PodNetwork,
    variables::{DnsName, ETCD_IP, IP, NODE_NAME, POD_NETWORK},
};

use crate::{Problem, Subject};

/// The hosts listed before `host`, so that a duplicate is reported only once.
fn earlier<'a>(cluster: &'a Cluster, host: &'a Host) -> impl Iterator<Item = &'a Host> {
    cluster.hosts.iter().take_while(|other| other.name != host.name)
}

pub(crate) fn node_name(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let name = &host.node_name;
    let why = if DnsName::parse(name).is_none() {
        "which is not a valid node name".to_owned()
    } else if host.roles.node && name.len() > HostConfig::LONGEST_NODE_NAME {
        format!(
            "which is longer than the {} characters that a node's name may have",
            HostConfig::LONGEST_NODE_NAME
        )
    } else if name.split('.').next() == Some("localhost") && cluster.config.hosts.len() > 1 {
        "by which other hosts cannot reach it".to_owned()
    } else if let Some(other) = earlier(cluster, host).find(|other| other.node_name == *name) {
        format!("and so does {}", other.name)
    } else {
        return Vec::new();
    };
    vec![Problem::error(
        format!("calls itself {name}, {why}"),
        format!("rename it with hostnamectl, or set {NODE_NAME}"),
    )]
}

pub(crate) fn address(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let (own, network) = (&host.survey.facts.addresses, &cluster.config.network);
    let mut problems = Vec::new();
    for (ip, variable) in [(host.config.ip, &IP), (host.config.etcd_ip, &ETCD_IP)] {
        if let Some(ip) = ip.filter(|ip| !own.iter().any(|address| address.network.addr() == *ip)) {
            let own: Vec<_> =
                own.iter().map(|address| address.network.addr().to_string()).collect();
            problems.push(Problem::error(
                format!("does not have the address {ip}"),
                format!("set {variable} to one of {}", own.join(", ")),
            ));
        }
    }
    if let Some(other) = earlier(cluster, host).find(|other| other.ip == host.ip) {
        let message = format!("has the address {}, and so does {}", host.ip, other.name);
        problems.push(Problem::error(
            message,
            format!("set {IP} to each host's address on the network that they share"),
        ));
    }
    for (range, variable) in network.ranges() {
        if range.contains(&host.ip) {
            let message =
                format!("has the address {}, which lies in the cluster's range {range}", host.ip);
            problems.push(Problem::error(message, format!("choose another range with {variable}")));
        }
    }
    problems
}

pub(crate) fn routed_link(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let Some(link) = host
        .link()
        .filter(|_| host.roles.node && cluster.config.network.mode == PodNetwork::Routed)
    else {
        return Vec::new();
    };
    let problem = |other: &Host| {
        let message = format!(
            "is on {}, and {} ({}) is not; the routed network needs one link",
            link.network.trunc(),
            other.name,
            other.ip
        );
        Problem::error(
            message,
            format!("set {POD_NETWORK}=vxlan, set {IP} to addresses on one link"),
        )
    };
    Vec::from_iter(cluster.nodes().find(|other| !link.network.contains(&other.ip)).map(problem))
}

/// Hosts cloned from one image share a machine ID, and so may get the same IP or MAC address.
pub(crate) fn machine_id(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let id = &host.survey.facts.machine_id;
    let twin =
        earlier(cluster, host).find(|other| !id.is_empty() && other.survey.facts.machine_id == *id);
    Vec::from_iter(twin.map(|twin| {
        Problem::warning(
            format!(
                "has the same /etc/machine-id as {}, and each host should have its own",
                twin.name
            ),
            "empty that file, run systemd-machine-id-setup and reboot",
        )
    }))
}
