//! Resolvers, and what they answer. The cluster's parts dial each other by address, and only the
//! API by name.

use std::{collections::BTreeSet, net::Ipv4Addr};

use cluster::{
    Cluster, Host, Product,
    variables::{CLUSTER_HOSTNAME, DnsName, IP},
};
use host::Lookup;

use crate::{Problem, Subject};

pub(crate) fn asked(cluster: &Cluster, host: &Host) -> BTreeSet<String> {
    let api = (!cluster.config.api.has_local_balancer).then_some(&cluster.api_hostname);
    let names = api.into_iter().chain([&host.node_name]);
    names.filter(|name| host.roles.node && DnsName::parse(name).is_some()).cloned().collect()
}

pub(crate) fn resolution(subject: &Subject) -> Vec<Problem> {
    let &Subject { cluster, host, .. } = subject;
    let asked = asked(cluster, host);
    let api = asked.contains(&cluster.api_hostname).then(|| api_name(subject)).flatten();
    let is_told = api.is_some() && cluster.api_hostname == host.node_name;
    let own = (asked.contains(&host.node_name) && !is_told).then(|| own_name(subject)).flatten();
    api.into_iter().chain(own).collect()
}

fn api_name(&Subject { cluster, host, seen }: &Subject) -> Option<Problem> {
    let (name, is_given) = (&cluster.api_hostname, cluster.config.api.hostname.is_some());
    let serves = |other: &Host| other.roles.master || other.roles.balancer;
    let front = cluster.balancers().chain(cluster.masters()).next()?;
    let help = if is_given {
        format!(
            "correct {CLUSTER_HOSTNAME}, or point it at the masters or their balancer in DNS or /etc/hosts"
        )
    } else {
        format!(
            "point it at {} in DNS or /etc/hosts, or name the API with {CLUSTER_HOSTNAME}",
            front.ip
        )
    };
    let address = match seen.lookup(name) {
        Lookup::Found(addresses) => *addresses.first()?,
        Lookup::Unknown => {
            return Some(Problem::error(
                format!("cannot resolve {name}, by which nodes reach the API"),
                help,
            ));
        }
        Lookup::Unanswered => {
            let message = format!(
                "could not ask for {name}, by which nodes reach the API: its name servers did not answer"
            );
            return Some(Problem::warning(message, "correct /etc/resolv.conf"));
        }
    };
    // OpenShift's images have nss-myhostname too.
    if cluster.config.release.product == Product::Kubernetes && seen.hidden_from_pods.contains(name)
    {
        let message = format!(
            "resolves {name}, by which kube-proxy reaches the API, only by a service that pods lack, such as nss-myhostname"
        );
        return Some(Problem::error(message, help));
    }
    if let Some(shared) = cluster.config.api.virtual_address {
        let message = format!("resolves {name}, by which nodes reach the API, to {address}");
        let help = format!("point it at the virtual address {shared}");
        return (address != shared).then(|| Problem::warning(message, help));
    }
    let owner = if address.is_loopback() {
        Some(host)
    } else {
        cluster.hosts.iter().find(|other| has(other, address))
    };
    let message = format!("resolves {name}, by which nodes reach the API, to {address}");
    match owner {
        Some(owner) if !serves(owner) => Some(Problem::error(
            format!("{message}, which is neither a master nor a balancer"),
            help,
        )),
        // The address may reach the right host through NAT, so this is only a warning.
        None if !is_given => Some(Problem::warning(
            format!("{message}, which is not an address of {}", front.name),
            help,
        )),
        _ => None,
    }
}

fn own_name(&Subject { host, seen, .. }: &Subject) -> Option<Problem> {
    let (name, ip) = (&host.node_name, host.ip);
    let wrong = match seen.lookup(name) {
        Lookup::Found(addresses) if !addresses.contains(&ip) => addresses.first()?,
        _ => return None,
    };
    Some(Problem::warning(
        format!("resolves its name {name} to {wrong}, and its address in the cluster is {ip}"),
        format!("correct /etc/hosts or DNS, set {IP} if the cluster is to use another address"),
    ))
}

fn has(host: &Host, address: Ipv4Addr) -> bool {
    host.config.public_ip == Some(address)
        || host.survey.facts.addresses.iter().any(|own| own.network.addr() == address)
}

pub(crate) fn resolver(&Subject { cluster, host, seen }: &Subject) -> Vec<Problem> {
    if !host.roles.node {
        return Vec::new();
    }
    let wildcard = |domain| {
        Problem::warning(
            format!(
                "searches {domain}, under which every name resolves; pods try it first, and will reach the wrong address for outside names"
            ),
            "take that domain out of /etc/resolv.conf, or move the wildcard record to a subdomain",
        )
    };
    let is_rewritten = cluster.config.release.product == Product::OpenShift;
    let immutable = (is_rewritten && seen.resolver_is_immutable).then(|| {
        Problem::error(
            "has an immutable /etc/resolv.conf, in which the node's dnsmasq must come first",
            "run chattr -i /etc/resolv.conf",
        )
    });
    seen.wildcards.iter().map(wildcard).chain(immutable).collect()
}

pub(crate) fn servers(subject: &Subject) -> Vec<Problem> {
    match subject.cluster.config.release.product {
        Product::OpenShift => servers_of_dnsmasq(subject.host),
        Product::Kubernetes => servers_of_pods(subject.host),
    }
}

/// In a pod, a loopback address is the pod itself. CoreDNS would forward to itself, and exit.
fn servers_of_pods(host: &Host) -> Vec<Problem> {
    let facts = &host.survey.facts;
    let applies = facts.upstream_resolvers.is_none()
        && host.config.node.as_ref().is_some_and(|node| !node.sets_resolvers());
    let problem = |server| {
        Problem::error(
            format!("has the name server {server}, which pods cannot reach, and no list of others"),
            "name only other hosts' servers in /etc/resolv.conf, or in a file that the node group's `resolvConf` names",
        )
    };
    Vec::from_iter(facts.nameservers.iter().find(|it| applies && it.is_loopback()).map(problem))
}

/// The node's dnsmasq forwards to the host's name servers, so they cannot all be on loopback.
fn servers_of_dnsmasq(host: &Host) -> Vec<Problem> {
    /// systemd-resolved's stub is fine, since its upstream servers are listed in another file.
    const RESOLVED: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 53);
    let servers = &host.survey.facts.nameservers;
    let all_local = servers.iter().all(|server| server.is_loopback() && *server != RESOLVED);
    let problem = |server| {
        Problem::error(
            format!("resolves names only through {server}, which the node's dnsmasq cannot ask"),
            "name another host's server in /etc/resolv.conf",
        )
    };
    Vec::from_iter(servers.first().filter(|_| host.roles.node && all_local).map(problem))
}
