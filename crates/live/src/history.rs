//! Works out which etcd members hold the cluster's data, by comparing what each reports.

use cluster::{Cluster, Finding, Host};
use resources::etcd::{Member, View};

use crate::{Live, etcd::Report};

pub struct History<'a> {
    /// The view of a member with the cluster's data. `None` if none answers, or etcd is split.
    pub view: Option<&'a View>,
    /// Hosts that etcd lists as members, but which have another cluster's data or a lost log.
    pub strays: Vec<&'a Host>,
    /// Two hosts that are in different clusters, of which neither has a majority.
    split: Option<[&'a Host; 2]>,
}

impl<'a> History<'a> {
    pub const CHECK: &'static str = "etcd_members";

    pub fn of(cluster: &'a Cluster, live: &'a Live) -> Self {
        let reports = || {
            cluster.etcd_members().filter_map(|it| Some((it, live.on(it).etcd.report.as_ref()?)))
        };
        let views = Vec::from_iter(reports().filter_map(|(host, report)| match report {
            Report::View(view) => Some((host, view)),
            Report::LostItsLog | Report::Nothing => None,
        }));
        let agree = |one: &(&Host, &View), other: &(&Host, &View)| {
            one.1.shares_with(&one.0.peer_url(), other.1, &other.0.peer_url())
        };
        let support = |one| views.iter().filter(|other| agree(one, other)).count();
        let Some(best) = views.iter().max_by_key(|it| (support(it), it.1.members.len())) else {
            return Self { view: None, strays: Vec::new(), split: None };
        };
        let dissenters = || views.iter().filter(|it| !agree(best, it)).map(|it| it.0);
        // Only a majority of both etcd's members and the inventory's may overrule a host's data.
        if support(best) <= best.1.members.len().max(reports().count()) / 2 {
            let split = dissenters().find(|it| it.name != best.0.name).map(|other| [best.0, other]);
            return Self { view: split.is_none().then_some(best.1), strays: Vec::new(), split };
        }
        let lost = reports().filter(|(_, it)| matches!(it, Report::LostItsLog)).map(|it| it.0);
        let strays = dissenters().chain(lost).filter(|it| best.1.lists(&it.peer_url())).collect();
        Self { view: Some(best.1), strays, split: None }
    }

    pub fn members(&self) -> Option<&'a [Member]> {
        self.view.map(|it| it.members.as_slice())
    }

    /// The cluster's entry for this host.
    pub fn listed(&self, host: &Host) -> Option<&'a Member> {
        self.members()?.iter().find(|member| member.is_at(&host.peer_url()))
    }

    pub fn is_stray(&self, host: &Host) -> bool {
        self.strays.iter().any(|it| it.name == host.name)
    }

    /// Whether the host has etcd data and is not a stray.
    pub fn is_held_by(&self, host: &Host) -> bool {
        host.survey.has_etcd_data && !self.is_stray(host)
    }

    pub fn split(&self) -> Option<Finding> {
        let [one, other] = self.split?.map(|it| &it.name);
        let message = format!(
            "etcd on {one} and on {other} are different clusters, and neither has a majority of the members"
        );
        let help = "start the members that are down; if their data is lost, run `install etcd restore FILE`";
        Some(Finding::error(Self::CHECK, message).help(help))
    }

    /// The members from which a backup may be taken. A member outside the quorum may lack writes
    /// that were acknowledged.
    pub fn sources(&self, cluster: &'a Cluster, live: &Live) -> Result<Vec<&'a Host>, String> {
        if let Some(split) = self.split() {
            return Err(split.message);
        }
        let health = Vec::from_iter(
            cluster.etcd_members().filter_map(|it| Some((it, live.on(it).etcd.health.as_ref()?))),
        );
        let is_empty = |name: &host::HostName| {
            cluster.hosts.iter().any(|it| it.name == *name && !it.survey.has_etcd_data)
        };
        let expected =
            cluster.config.hosts.iter().filter(|it| it.roles.etcd && !is_empty(it.name())).count();
        let is_member = |host: &Host| {
            self.is_held_by(host) && self.view.is_some_and(|it| it.lists(&host.peer_url()))
        };
        let sources = Vec::from_iter(
            health.iter().filter(|(host, it)| it.is_up() && is_member(host)).map(|it| it.0),
        );
        let listed = self.members().map_or(0, <[_]>::len);
        match sources.first() {
            None => {
                let problems = health
                    .iter()
                    .filter_map(|(host, it)| Some(format!("{}: {}", host.name, it.problem()?)));
                Err(Vec::from_iter(
                    ["no etcd member is healthy".into()].into_iter().chain(problems),
                )
                .join("; "))
            }
            Some(first) if listed <= expected / 2 => Err(format!(
                "etcd on {} knows only {listed} of the {expected} members in [etcd], so its data may not be theirs",
                first.name
            )),
            Some(_) => Ok(sources),
        }
    }
}
