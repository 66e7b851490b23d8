//! Where a component's pods go, and whether any node of the inventory can take them.

use host::HostName;
use inventory::Location;

use super::Reader;
use crate::{Finding, HostConfig, Release, Subtype, variables::*};

/// The name by which to turn these findings off, for nodes that were labelled by hand.
pub const CHECK: &str = "pod_placement";

const HOSTNAME: &str = "kubernetes.io/hostname";

fn is_called(host: &HostConfig, name: &str) -> bool {
    host.node_name.as_deref().unwrap_or(host.name().as_str()) == name
}

impl Selector {
    pub(crate) fn of_infra(release: &Release) -> Self {
        let (key, value) = release.components.infra_label;
        Self([(key.into(), value.into())].into())
    }

    fn of_masters() -> Self {
        Self([("node-role.kubernetes.io/master".into(), "true".into())].into())
    }

    /// Whether it asks for one of `hosts` by name.
    fn names_one_of(&self, hosts: &[HostConfig]) -> bool {
        self.0.get(HOSTNAME).is_some_and(|name| hosts.iter().any(|host| is_called(host, name)))
    }

    /// Labels that the kubelet sets itself are not in the inventory, and are assumed to match.
    fn matches(&self, host: &HostConfig, names_a_host: bool) -> bool {
        self.0.iter().all(|(key, value)| match key.as_str() {
            HOSTNAME => is_called(host, value) || !names_a_host,
            "node-role.kubernetes.io/control-plane" if host.roles.master => true,
            key if key.trim_start_matches("beta.").starts_with("kubernetes.io/") => true,
            key => host.node.as_ref().is_some_and(|node| node.group.labels.get(key) == Some(value)),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// On nodes with these labels. An empty selector matches any node.
    Labelled(Selector),
    /// On the masters, selected by name whatever their labels.
    Masters,
}

#[derive(Clone, Debug)]
pub struct Placement {
    pub place: Place,
    /// The hosts of the inventory that can take the pods.
    pub nodes: Vec<HostName>,
}

impl Placement {
    /// For a DaemonSet's pods on every node, for none of which another step should wait.
    pub fn anywhere() -> Self {
        Self { place: Place::Labelled(Selector::default()), nodes: Vec::new() }
    }

    /// On the node of this name, which is `host` if that takes part in the run.
    pub fn on(node: &str, host: Option<&HostName>) -> Self {
        let selector = Selector([("kubernetes.io/hostname".into(), node.into())].into());
        Self { place: Place::Labelled(selector), nodes: host.into_iter().cloned().collect() }
    }
}

/// Where a component goes unless the inventory says otherwise.
#[derive(Clone, Copy, PartialEq)]
pub enum Usually {
    /// On infra nodes, else on the masters, whose addresses a wildcard record can name.
    Edge,
    Infra,
    /// On infra nodes if any will take it.
    Anywhere,
    Masters,
    /// A DaemonSet's pods, which a cordon does not keep out.
    EveryMaster,
    /// The same on infra nodes, else on the masters.
    EveryInfra,
}

/// A selector that the inventory gives, and its line.
pub type Given<'a> = Option<(Selector, Option<&'a Location>)>;

impl<'a> Reader<'a> {
    pub fn selector(self, variable: &Variable<Selector>) -> Given<'a> {
        Some((self.vars.get(variable)?, self.vars.location(variable)))
    }

    /// Whether a node that takes pods has these labels, or may have been given them by hand.
    pub(super) fn may_run(self, selector: &Selector) -> bool {
        let names_a_host = selector.names_one_of(self.hosts);
        let fits = |host: &HostConfig| {
            host.node.as_ref().is_some_and(|node| node.schedulable != Some(false))
                && selector.matches(host, names_a_host)
        };
        self.hosts.iter().any(fits)
            || self.hosts.first().is_some_and(|master| master.disables(CHECK))
            || self.vars.findings.has_error(crate::config::groups::CHECK)
    }

    /// The install would end well, and every application's pod would stay Pending.
    pub(super) fn warn_unless_applications_can_run(self) {
        let selector = Selector::parse(&self.api.default_node_selector.as_str().into());
        let is_registry = self.vars.get(&SUBTYPE).is_some_and(|it| it.0 == Subtype::Registry);
        if let Some(selector) = selector.filter(|it| !it.0.is_empty() && !self.may_run(it))
            && self.is_openshift()
            && !is_registry
        {
            let message =
                format!("applications could run nowhere: no schedulable node has {selector}");
            let help = format!("add a node that has it, or change {DEFAULT_NODE_SELECTOR}");
            self.vars.report(&DEFAULT_NODE_SELECTOR, Finding::warning(CHECK, message).help(help));
        }
    }

    /// `what` names the component in a sentence.
    pub fn place(self, what: &str, given: Given<'a>, usually: Usually) -> Placement {
        let is_vital = matches!(usually, Usually::Edge | Usually::Infra);
        let is_infra = is_vital || matches!(usually, Usually::Anywhere | Usually::EveryInfra);
        let is_daemon = matches!(usually, Usually::EveryMaster | Usually::EveryInfra);
        let given = given.or_else(|| self.selector(&INFRA_SELECTOR).filter(|_| is_infra));
        let usual =
            if is_infra { Selector::of_infra(self.release) } else { Selector::of_masters() };
        let (selector, location) = given.clone().unwrap_or((usual, None));
        let nodes = |fits: &dyn Fn(&HostConfig) -> bool| -> Vec<_> {
            let takes_pods = |host: &&HostConfig| {
                let open = |node: &crate::NodeConfig| node.schedulable != Some(false);
                host.node.as_ref().is_some_and(|node| is_daemon || open(node))
            };
            self.hosts
                .iter()
                .filter(takes_pods)
                .filter(|host| fits(host))
                .map(|host| host.name().clone())
                .collect()
        };
        let names_a_host = selector.names_one_of(self.hosts);
        let matches = |host: &HostConfig| host.roles.node && selector.matches(host, names_a_host);
        let asked = Placement { nodes: nodes(&matches), place: Place::Labelled(selector.clone()) };
        // If a node group is invalid, its labels are unknown and that error is enough.
        let is_unread = self.vars.findings.has_error(crate::config::groups::CHECK);
        if !asked.nodes.is_empty() || is_unread {
            return asked;
        }
        let cordoned = self.hosts.iter().find(|host| matches(host));
        let masters = Placement { nodes: nodes(&|host| host.roles.master), place: Place::Masters };
        let any =
            Placement { nodes: nodes(&|_| true), place: Place::Labelled(Selector::default()) };
        let (helped, place) = match usually {
            Usually::Infra | Usually::Anywhere => (any, "any node"),
            _ if masters.nodes.is_empty() => (any, "any node"),
            _ => (masters, "the masters"),
        };
        if given.is_none() && !helped.nodes.is_empty() && !(is_vital && cordoned.is_some()) {
            if is_infra || self.release.units().is_none_or(|units| units.has_role_labels) {
                let message =
                    format!("no schedulable node has {selector}, so {what} runs on {place}");
                self.vars.findings.push(Finding::note(CHECK, message));
            }
            return helped;
        }
        let (why, help) = match cordoned {
            Some(host) => (
                format!(
                    "the nodes that have {selector}, such as {}, are unschedulable",
                    host.name()
                ),
                format!("set {SCHEDULABLE}=true for one, or change the selector"),
            ),
            None => (
                format!("no node has {selector}"),
                match self.release.units() {
                    Some(_) => {
                        format!("add the label to a node's {NODE_LABELS}, or change the selector")
                    }
                    None => {
                        format!("add the label to a group in {NODE_GROUPS}, or change the selector")
                    }
                },
            ),
        };
        let location = location.or(cordoned.map(|host| &host.location));
        self.misplaced(format!("{what} could run nowhere: {why}"), &help, location);
        asked
    }

    pub(super) fn misplaced(self, message: String, help: &str, at: Option<&Location>) {
        if !self.hosts.first().is_some_and(|master| master.disables(CHECK)) {
            let help =
                format!("{help}; for nodes that you label by hand, add {CHECK} to {DISABLE_CHECK}");
            self.vars.findings.push(Finding::error(CHECK, message).help(help).at(at));
        }
    }
}
