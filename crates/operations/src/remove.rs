//! `remove`: takes one host out of a cluster that goes on serving.

use std::time::Duration;

use cluster::{Config, Finding, Host, ports};
use distros::Intent;
use engine::{Step, StepName};
use live::{History, Leaver};
use phases::{
    hosted, load_balancer, masters, network, nfs, nodes, prerequisites, service_catalog,
    web_console,
};
use resources::{
    Action, Health, Name,
    api::{Absence, Absent, Drained, Object},
    etcd::{BACKUPS, Member, MemberRemoved},
    system::Task,
};
use serde::{Deserialize, Serialize};

use crate::{
    Given, Needs, Operation, Refusal, Runbook, as_installed, desired,
    shared::{erase, requirements},
};

const PHASE: &str = "remove";
const DRAIN: StepName = StepName::new(PHASE, "drain");
const LEAVE_ETCD: StepName = StepName::new(PHASE, "leave etcd");
const DELETE_BACKUPS: StepName = StepName::new(PHASE, "backups");
const NODE: StepName = StepName::new(PHASE, "node");
const FIREWALL: StepName = StepName::new(PHASE, "firewall");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remove {
    pub host: String,
    pub drain_seconds: u32,
}

impl Runbook for Remove {
    fn name(&self) -> String {
        format!("remove {}", self.host)
    }

    fn needs(&self) -> Needs<'_> {
        let leaver = Some(&*self.host);
        Needs { consent: true, handles_adoption: true, leaver, ..Needs::default() }
    }

    fn objection(&self, config: &Config) -> Option<Finding> {
        let (it, others): (Vec<_>, Vec<_>) =
            config.hosts.iter().partition(|it| it.name().as_str() == self.host);
        let role = match it.first()?.roles {
            roles if roles.master && !others.iter().any(|it| it.roles.master) => "master",
            roles if roles.etcd && !others.iter().any(|it| it.roles.etcd) => "etcd member",
            _ => return None,
        };
        let finding = Finding::error(PHASE, format!("is the only {role}"));
        Some(finding.help("add another first, or run `install uninstall`").on(it.first()?.name()))
    }

    /// `spec` is the cluster without the host.
    fn operation(&self, given: &Given) -> Result<Operation, Refusal> {
        let Given { spec, live, is_preview, now, .. } = *given;
        let leaver = live.leaver.as_ref().ok_or(Refusal::Internal("no host leaves".into()))?;
        let alone = leaver.alone.as_ref().map(|it| as_installed(it, live)).transpose()?;
        Refusal::unless_none(names_the_api(given, leaver))?;
        Refusal::unless_none(checks::conflicts(spec, live))?;
        let context =
            desired::context(spec, live, Intent { is_preview, ..Intent::default() }, now)?;
        let unlisted = |why| Finding::error(PHASE, format!("cannot list the nodes: {why}"));
        Refusal::unless_none(leaver.api_fault.as_ref().map(unlisted))?;
        let member = member_to_spare(given, leaver)?;

        let node = leaver.node.as_ref().map(|it| it.name.as_str());
        let drain = node.filter(|_| alone.is_some()).map(|node| {
            let (evictions, limit) =
                (context.distro.traits().evictions, Duration::from_secs(self.drain_seconds.into()));
            Step::on_cluster(DRAIN).with(Drained {
                node: node.into(),
                evictions,
                limit,
                absence: Absence::ForGood,
            })
        });
        let leave_etcd = member.cloned().zip(spec.etcd_members().next()).map(|(member, host)| {
            let client = live::etcd::client(spec, spec.etcd_members());
            Step::on(&host.name, LEAVE_ETCD).with(MemberRemoved { client, member })
        });
        // They hold the cluster's data and keys. An uninstall keeps them, since nothing else is left.
        let backups = leaver.host().filter(|it| it.survey.managed && it.roles.etcd).map(|host| {
            let delete = host::sh!("rm -rf {}", BACKUPS);
            Step::on(&host.name, DELETE_BACKUPS).with(Task::always(
                Name::new("data", BACKUPS),
                Action::Delete,
                "",
                delete,
            ))
        });
        let erase = alone.as_ref().map(erase::steps).unwrap_or_default();
        let delete_node = node.map(|node| {
            Step::on_cluster(NODE)
                .with(Absent::any(nodes::approver::record_of(node)))
                .with(Absent::any(Object::named("v1", "Node", None, node)))
        });

        let (mut operation, all) = desired::begin(given, &context)?;
        // If any host has yet to be adopted, the phases are skipped, so that its files stay.
        let is_ours = !spec.hosts.iter().any(|host| host.survey.awaits_adoption());
        let ours = |phases: &[&phases::Phase]| {
            Vec::from_iter(phases.iter().filter(|_| is_ours).map(|it| it.name))
        };
        let followers = [
            &nfs::PHASE,
            &network::PHASE,
            &hosted::PHASE,
            &web_console::PHASE,
            &service_catalog::PHASE,
        ];
        // A host that does not answer is not erased.
        let stored =
            node.filter(|_| alone.is_some()).and_then(|it| requirements::volumes_on(spec, it));
        operation.requirements.extend(stored);
        Ok(Operation { afterwards: advice(leaver), ..operation }
            .asking(format!("{} will leave the cluster.", self.host))
            .converge(drain)?
            // Once the others no longer speak to its keepalived, that would take the address.
            .converge(leaver.host().and_then(load_balancer::virtual_address::give_up))?
            // Reconfigure the masters and balancers first, so that no traffic goes to the host.
            .converge_phases(&all, &ours(&[&masters::PHASE]))
            .converge_phases(&all, &ours(&[&load_balancer::PHASE]))
            .converge(leave_etcd)?
            .converge(backups)?
            .converge(erase)?
            .converge(delete_node)?
            .converge(prerequisites::forwarding_steps(&context, FIREWALL))?
            .converge_phases(&all, &ours(&followers)))
    }
}

/// Refuses to remove the host whose name the nodes use for the API. It runs before
/// `checks::conflicts`, which would only say that the API's name has changed.
fn names_the_api(Given { spec, .. }: &Given, leaver: &Leaver) -> Option<Finding> {
    let installed = spec.masters().find_map(|it| it.survey.api_hostname());
    let name =
        installed.into_iter().chain([&*spec.api_hostname]).find(|it| leaver.is_called(it))?;
    let finding = Finding::error(PHASE, format!("the nodes reach the API by the name {name}"));
    Some(finding.help("such a host can only be reinstalled, and joins again at the next apply"))
}

/// Returns the leaving host's etcd member, if any. Refuses a removal that is unsafe.
fn member_to_spare<'a>(
    given: &Given<'a>,
    leaver: &Leaver,
) -> Result<Option<&'a Member>, Box<Finding>> {
    let (Given { spec, live, .. }, name) = (*given, &leaver.name);
    let refuse =
        |message: String, help: &str| Err(Finding::error(PHASE, message).help(help).into());
    let history = History::of(spec, live);
    let Some(members) = history.members() else {
        return refuse(
            "etcd does not say which members it has".into(),
            "mend it first; `install status` shows what is down",
        );
    };
    let is_leaver = |member: &Member| {
        let is_at = |name| member.is_at(&format!("https://{name}:{}", ports::ETCD_PEER));
        leaver.is_called(&member.name) || leaver.aliases.iter().chain([name]).any(is_at)
    };
    let is_same = |host: &&Host| {
        [host.node_name.clone(), host.ip.to_string(), host.etcd_ip.to_string()]
            .iter()
            .any(|it| leaver.is_called(it))
    };
    if let Some(host) = spec.hosts.iter().find(is_same) {
        return refuse(format!("{name} is {} in the inventory", host.name), "name it so");
    }
    let member = members.iter().find(|it| is_leaver(it));
    if leaver.host().is_none() && leaver.node.is_none() && member.is_none() {
        return refuse(
            format!("{name} is no node, no etcd member and no host that answers"),
            "if it has been removed, take it out of the inventory and apply",
        );
    }
    if leaver.host().is_none() && leaver.node.as_ref().is_some_and(|it| it.is_ready) {
        return refuse(
            format!("{name} cannot be logged in to, and its node is still Ready"),
            "put it in the inventory and mend the connection, or turn it off and wait a minute",
        );
    }
    let is_healthy = |host: &&Host| {
        matches!(live.on(host).etcd.health, Some(Health::Up)) && history.is_held_by(host)
    };
    let healthy = spec.etcd_members().filter(is_healthy).count();
    let left = members.iter().filter(|it| !it.is_learner && !is_leaver(it)).count();
    if member.is_some() && healthy <= left / 2 {
        return refuse(
            format!(
                "without {name}, etcd would have no quorum: {healthy} of the {left} other members are healthy"
            ),
            "mend them, or add a member first",
        );
    }
    Ok(member)
}

fn advice(leaver: &Leaver) -> Vec<Finding> {
    let (name, is_emptied) = (&leaver.name, leaver.host().is_some_and(|it| it.survey.managed));
    let kept = Finding::warning(
        PHASE,
        format!("{name} has not been emptied, and still has the cluster's keys"),
    )
    .help("keep it off, or reinstall its system");
    let listed = Finding::note(
        PHASE,
        format!("take {name} out of the inventory, or the next apply adds it again"),
    );
    (!is_emptied).then_some(kept).into_iter().chain(leaver.is_listed.then_some(listed)).collect()
}
