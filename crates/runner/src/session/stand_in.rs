//! Lets a plan with `--limit` go on when a control-plane host outside the limit is unreachable.

use std::net::Ipv4Addr;

use cluster::{Cluster, Config, Finding, HostConfig, Survey};
use engine::Outcome;
use host::Address;
use live::History;

use super::Session;

impl Session<'_> {
    /// Gives each unreachable host a copy of a peer's facts, with the name and address that the
    /// cluster knows it by. Fails if those are unknown, since the plan would be a guess.
    pub async fn stand_in_for_missed(&mut self, config: &Config) -> Result<(), Outcome> {
        if self.missed.is_empty() {
            return Ok(());
        }
        let known = match self.unproven_cluster(config) {
            Ok(cluster) => self.known_hosts(&cluster).await?,
            Err(_) => Vec::new(),
        };
        let mut outcome = Ok(());
        for host in &config.hosts {
            let Some(cause) = self.missed.get(host.name()) else { continue };
            let is_peer = |it: &&HostConfig| {
                (it.roles.master, it.roles.etcd) == (host.roles.master, host.roles.etcd)
            };
            let peer =
                config.hosts.iter().filter(is_peer).find_map(|it| self.surveys.get(it.name()));
            let finding = match peer.zip(known.iter().find(|it| is_called(host, it))) {
                Some((peer, known)) => {
                    self.surveys.insert(host.name().clone(), like(peer, known));
                    Finding::warning(
                        "connection",
                        format!("is outside --limit, and is left out: {cause}"),
                    )
                    .help("an apply needs every master, etcd member and balancer")
                }
                None => {
                    outcome = Err(Outcome::Unreachable);
                    Finding::error(
                        "connection",
                        format!("is needed for its name and address: {cause}"),
                    )
                }
            };
            self.report.findings([finding.on(host.name())]);
        }
        outcome
    }

    /// The names and addresses of the Nodes, and then of etcd's members.
    async fn known_hosts(&self, cluster: &Cluster) -> Result<Vec<(String, Ipv4Addr)>, Outcome> {
        let live = self.live(cluster).await?;
        let nodes = match self.with_api(cluster, &live).and_then(|it| it.cluster) {
            Some(api) => live::read_nodes(&api).await.unwrap_or_default(),
            None => Vec::new(),
        };
        let nodes = nodes.into_iter().filter_map(|node| Some((node.name, node.internal_ip?)));
        let members = History::of(cluster, &live).members().unwrap_or_default();
        let members =
            members.iter().filter_map(|it| Some((it.name.clone(), it.address()?.parse().ok()?)));
        Ok(nodes.chain(members).collect())
    }
}

fn is_called(host: &HostConfig, (name, address): &(String, Ipv4Addr)) -> bool {
    let listed = host.name().as_str();
    host.node_name.as_deref().unwrap_or(listed).eq_ignore_ascii_case(name)
        || host.ip.or(listed.parse().ok()) == Some(*address)
}

fn like(peer: &Survey, (name, address): &(String, Ipv4Addr)) -> Survey {
    let mut survey = Survey { data: Default::default(), ..peer.clone() };
    let interface = survey.facts.default_interface.get_or_insert_default().clone();
    survey.facts.addresses = vec![Address { interface, network: (*address).into() }];
    survey.facts.hostname.clone_from(name);
    survey.facts.machine_id.clear();
    survey
}
