//! Takes one host out of a cluster that goes on serving.

use std::time::Duration;

use cluster::{Cluster, Finding, Host};
use engine::{Step, StepName};
use resources::{
    api::{Absent, Drained, is_ready, items, text},
    etcd::{Expelled, Member},
};
use serde_json::Value;

use crate::{
    Install, etcd, hosted, load_balancer, masters, network, service_catalog, uninstall, web_console,
};

const PHASE: &str = "remove";
const DRAIN: StepName = StepName::new(PHASE, "drain");
const EXPEL: StepName = StepName::new(PHASE, "leave etcd");
const FORGET: StepName = StepName::new(PHASE, "node");
const CHECK: &str = "remove";

/// What is known of the host that leaves.
pub struct Leaver<'a> {
    /// The operator's word for it first, then its other names and addresses.
    pub names: Vec<String>,
    /// If it is in the inventory and answers: the cluster with it, and itself.
    pub reached: Option<(&'a Cluster, &'a Host)>,
    pub drain_limit: Duration,
}

/// Stages run one after another.
pub enum Stage {
    Own(Vec<Step>),
    /// Of the cluster without the host.
    Phases(Vec<&'static str>),
}

impl Leaver<'_> {
    fn is_called(&self, name: &str) -> bool {
        self.names.iter().any(|it| it.eq_ignore_ascii_case(name))
    }

    /// `cluster` is that of the hosts that stay. This is asked before their checks, which would
    /// only say that the API's name has changed.
    pub fn names_the_api(&self, cluster: &Cluster) -> Option<Finding> {
        let installed = cluster.masters().find_map(|it| it.survey.api_hostname());
        let name =
            installed.into_iter().chain([&*cluster.api_hostname]).find(|it| self.is_called(it))?;
        let finding = Finding::error(CHECK, format!("the nodes reach the API by the name {name}"));
        Some(finding.help("such a host can only be reinstalled, and joins again at the next apply"))
    }

    fn node<'n>(&self, nodes: &'n Value) -> Option<&'n Value> {
        items(nodes).iter().find(|node| {
            let addresses =
                items(&node["status"]["addresses"]).iter().map(|it| text(it, "/address"));
            addresses.chain([text(node, "/metadata/name")]).any(|name| self.is_called(name))
        })
    }

    fn is_member(&self, member: &Member) -> bool {
        let is_at = |name| member.is_at(&format!("https://{name}:{}", etcd::PEER_PORT));
        self.is_called(&member.name) || self.names.iter().any(is_at)
    }
}

/// `install` is that of the hosts that stay, `nodes` the API's list, and `healthy` the number of
/// their etcd members that are.
pub fn stages(
    install: &Install,
    leaver: &Leaver,
    nodes: &Value,
    healthy: usize,
) -> Result<Vec<Stage>, Box<Finding>> {
    let cluster = install.cluster;
    let (node, member) = check(install, leaver, nodes, healthy)?;
    let node_name = node.map(|node| text(node, "/metadata/name"));
    let drain = node_name.filter(|_| leaver.reached.is_some()).map(|node| {
        let evictions = install.plane.layout().evictions;
        Step::on_cluster(DRAIN).with(Drained {
            node: node.into(),
            evictions,
            limit: leaver.drain_limit,
        })
    });
    let expel = member.zip(cluster.etcd_members().next()).map(|(member, host)| {
        let client = etcd::client(cluster, cluster.etcd_members());
        Step::on(&host.name, EXPEL).with(Expelled { client, member: member.clone() })
    });
    let wipe = leaver
        .reached
        .filter(|(_, host)| host.survey.managed)
        .map(|(with, host)| uninstall::of_host(with, host));
    let forget = node_name.map(|node| {
        install.leaving.get_or_init(|| node.to_owned());
        let names = Absent::from(&crate::approver::record_of(node));
        Step::on_cluster(FORGET).with(names).with(Absent::node(node))
    });
    // Hosts that have yet to be taken over keep their files.
    let is_ours = !cluster.hosts.iter().any(crate::awaits_adoption);
    let phases =
        |phases: &[&'static str]| Stage::Phases(if is_ours { phases.into() } else { Vec::new() });
    Ok(vec![
        Stage::Own(Vec::from_iter(drain)),
        // Nothing is sent to the host by the time that it stops.
        phases(&[masters::PHASE.name]),
        phases(&[load_balancer::PHASE.name]),
        Stage::Own(Vec::from_iter(expel)),
        Stage::Own(wipe.into_iter().flatten().collect()),
        Stage::Own(Vec::from_iter(forget)),
        Stage::Own(crate::prerequisites::forwarding_steps(
            install,
            StepName::new(PHASE, "firewall"),
        )),
        phases(&[
            crate::nfs::PHASE.name,
            network::PHASE.name,
            hosted::PHASE.name,
            web_console::PHASE.name,
            service_catalog::PHASE.name,
        ]),
    ])
}

/// The leaver's node and etcd member, if the cluster can do without them.
fn check<'a>(
    install: &'a Install,
    leaver: &Leaver,
    nodes: &'a Value,
    healthy: usize,
) -> Result<(Option<&'a Value>, Option<&'a Member>), Box<Finding>> {
    let cluster = install.cluster;
    let word = leaver.names.first().map_or("", String::as_str);
    let refuse =
        |message: String, help: &str| Err(Finding::error(CHECK, message).help(help).into());
    let Some(members) = install.history().members() else {
        return refuse(
            "etcd does not say which members it has".into(),
            "mend it first; `install status` shows what is down",
        );
    };
    let (node, member) = (leaver.node(nodes), members.iter().find(|it| leaver.is_member(it)));
    let is_same = |host: &&Host| {
        leaver.is_called(&host.node_name)
            || leaver.is_called(&host.ip.to_string())
            || leaver.is_called(&host.etcd_ip.to_string())
    };
    if let Some(host) = cluster.hosts.iter().find(is_same) {
        return refuse(format!("{word} is {} in the inventory", host.name), "name it so");
    }

    if leaver.reached.is_none() && node.is_none() && member.is_none() {
        return refuse(
            format!("{word} is no node, no etcd member and no host that answers"),
            "if it has been removed, take it out of the inventory and apply",
        );
    }
    if leaver.reached.is_none() && node.is_some_and(is_ready) {
        return refuse(
            format!("{word} cannot be logged in to, and its node is still Ready"),
            "put it in the inventory and mend the connection, or turn it off and wait a minute",
        );
    }
    let left = members.iter().filter(|it| !it.is_learner && !leaver.is_member(it)).count();
    if member.is_some() && healthy <= left / 2 {
        return refuse(
            format!(
                "without {word}, etcd would have no quorum: {healthy} of the {left} other members are healthy"
            ),
            "mend them, or add a member first",
        );
    }
    Ok((node, member))
}
