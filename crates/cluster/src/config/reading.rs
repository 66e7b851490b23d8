//! From an inventory to a configuration: the release is chosen, and then all else is read for it.

use std::{collections::HashMap, sync::Arc};

use host::HostName;
use inventory::{Host, Inventory};

use super::{
    choice::{Choice, Ground},
    *,
};
use crate::{Deployment, Finding, Severity, Survey, variables::*};

type Members<'a> = [(&'a Host, Roles)];
type Reading = (Option<Config>, Vec<Finding>);

impl Config {
    /// Reports every fault at once. There is a configuration only if none is an error.
    pub fn read(inventory: impl Into<Arc<Inventory>>, schema: &Schema, login: &Login) -> Reading {
        Self::read_with(&inventory.into(), schema, login, &HashMap::new())
    }

    /// With the release and the facts of those hosts that have answered.
    pub fn read_with(
        inventory: &Arc<Inventory>,
        schema: &Schema,
        login: &Login,
        surveys: &HashMap<HostName, Survey>,
    ) -> Reading {
        let findings = Findings::default();
        for warning in inventory.warnings() {
            findings.push(Finding { severity: Severity::Warning, ..warning.clone().into() });
        }
        let is_kubespray = from_kubespray::is_its_inventory(inventory);
        let groups = if is_kubespray { from_kubespray::groups } else { topology::groups };
        let members = topology::read(inventory, groups(inventory), &findings);
        let first_master = members.iter().find(|(_, roles)| roles.master);
        let Some(&(host, _)) = first_master.filter(|_| !findings.has_given_up()) else {
            return (None, findings.into_vec());
        };
        let facts = surveys.iter().map(|(name, survey)| (name.clone(), survey.facts.clone()));
        let templates = &Templates::new(inventory, schema, facts.collect());
        let vars = Vars {
            inventory,
            schema,
            templates,
            host,
            reach: Reach::Cluster,
            findings: &findings,
            product: None,
            release: None,
            is_kubespray,
        };

        let deployment = choice::deployment(vars);
        let vars = Vars { product: deployment.map(Deployment::product), ..vars };
        let surveyed =
            || members.iter().filter_map(|(host, _)| surveys.get(&HostName::new(&host.name)));
        let (installed, tag) =
            (surveyed().find_map(Survey::release), surveyed().find_map(|it| it.image_tag));
        let has_node_groups = members
            .iter()
            .any(|(host, _)| inventory.first_of(host, NODE_GROUP.about.names).is_some());
        let candidates =
            deployment.map(|it| choice::candidates(vars, it, installed, tag, has_node_groups));
        let (config, more) = best(vars, &candidates.unwrap_or_default(), &members, login);

        more.into_iter().chain(templates.guess()).for_each(|finding| findings.push(finding));
        let mut findings = findings.into_vec();
        findings.iter_mut().filter(|_| is_kubespray).for_each(from_kubespray::reword);
        (config.filter(|_| !findings.iter().any(Finding::is_error)), findings)
    }
}

/// Takes the first candidate release with the fewest errors. A variable that only a later release
/// has counts as an error, or an invalid value would just select an older release.
fn best(vars: Vars, candidates: &[Choice], members: &Members, login: &Login) -> Reading {
    let mut best: Option<(usize, Choice, Reading)> = None;
    for &choice in candidates {
        let reading = read_for(vars, Some(choice), members, login);
        if reading.1.iter().any(|finding| finding.id == Finding::LIMIT) {
            return reading;
        }
        let errors = reading.1.iter().filter(|finding| finding.is_error()).count();
        let faults = errors + later_variables(vars, choice.release);
        if best.as_ref().is_none_or(|(fewest, ..)| faults < *fewest) {
            best = Some((faults, choice, reading));
        }
        if faults == 0 {
            break;
        }
    }
    // Without a release, the other faults are still worth finding.
    let Some((_, choice, (config, findings))) = best else {
        return read_for(vars, None, members, login);
    };
    let note = choice.note(!findings.iter().any(Finding::is_error));
    (config, note.into_iter().chain(findings).collect())
}

fn read_for(vars: Vars, choice: Option<Choice>, members: &Members, login: &Login) -> Reading {
    let findings = Findings::default();
    let vars = Vars { findings: &findings, release: choice.map(|it| it.release), ..vars };
    let config = read_all(vars, choice, members, login);
    if !findings.has_given_up() {
        audit(vars, &members.iter().map(|(host, _)| *host).collect::<Vec<_>>());
    }
    (config, findings.into_vec())
}

fn read_all(
    vars: Vars,
    choice: Option<Choice>,
    members: &Members,
    login: &Login,
) -> Option<Config> {
    let software = choice.map(|it| Software::read(vars, it.release, it.version, it.installed_tag));
    let release = vars.release.or(Release::of(Deployment::Origin).next_back())?;
    topology::check_masters(vars, members);
    let mut node_groups = if release.units().is_some() { Vec::new() } else { groups::read(vars) };
    let of_host = |&(host, roles)| {
        let vars = Vars { host, reach: Reach::Host, ..vars };
        HostConfig::read(vars, roles, login, &node_groups, software.as_ref())
    };
    let is_worth_reading = |_: &_| !vars.findings.has_given_up();
    let mut hosts: Vec<_> = members.iter().take_while(is_worth_reading).map(of_host).collect();
    if vars.findings.has_given_up() {
        return None;
    }
    node::assign_roles(vars, &mut hosts);
    groups::assign_runtime(vars, &mut node_groups, &mut hosts);
    let network = Network::read(vars, hosts.iter().filter(|host| host.roles.node).count());
    let (proxy, api) = (Proxy::read(vars), Api::read(vars, release, &hosts, &network));
    let (lifetimes, log_level) = (Lifetimes::read(vars), vars.get(&DEBUG_LEVEL).unwrap_or(2));
    let software = software?;
    let hosted = Hosted::read(Reader {
        vars,
        release,
        hosts: &hosts,
        software: &software,
        api: &api,
        network: &network,
    });
    let additions = Additions::read(vars, release, &software);
    Some(Config {
        cloud: Cloud::read(vars, release, &network),
        has_cloud_controller: cloud::is_external(vars, &additions),
        logins: logins::read(vars, release, &software),
        uses_facts: vars.templates.guess().is_some(),
        names_release: choice?.ground == Ground::Named,
        additions: additions.into(),
        release,
        software,
        network,
        proxy,
        api,
        lifetimes,
        node_groups,
        hosted,
        backups: Backups::read(vars),
        upgrades: Upgrades::read(vars),
        log_level,
        hardens_pods: vars.get(&HARDEN_PODS),
        began_without_defaults: false,
        is_from_kubeadm: false,
        api_of_backup: None,
        hosts,
    })
}
