//! A node's labels and settings: its group's, or up to 3.9 its own variables'.

use inventory::Value;

use super::{HostConfig, NodeGroup, Roles, Selector, Software, groups, kubelet_fields};
use crate::{Finding, variables::*};

#[derive(Clone, Debug)]
pub struct NodeConfig {
    /// Up to 3.9, a nameless group of this node alone.
    pub group: NodeGroup,
    pub schedulable: Option<bool>,
}

/// The images of a containerized host, with their tags.
#[derive(Clone, Debug)]
pub struct Containers {
    pub master: String,
    pub node: String,
    pub switch: String,
    /// The one that all three have.
    pub tag: String,
}

impl NodeConfig {
    pub(super) fn read(vars: Vars, roles: Roles, groups: &[NodeGroup]) -> Option<Self> {
        let group = match vars.release {
            _ if vars.is_kubespray && vars.location(&NODE_GROUP).is_none() => {
                Some(super::from_kubespray::group(vars, roles))
            }
            // The release is invalid, so it is unknown whether the node needs a group.
            None if vars.location(&NODE_GROUP).is_none() => None,
            Some(release) if release.units().is_some() => Some(own_group(vars)),
            _ => groups::of_host(vars, roles, groups),
        };
        let group = group?;
        if !group.name.is_empty() {
            let location = vars.location(&NODE_GROUP).unwrap_or(&vars.host.location);
            vars.count_copy(group.size(), &format!("the node group {}", group.name), location);
        }
        Some(Self { group, schedulable: vars.get(&SCHEDULABLE) })
    }

    /// The value that the inventory gives one of the flags of OpenShift's kubelet.
    pub fn kubelet_argument(&self, flag: &str) -> Option<&str> {
        flag_values(&self.group.edits, flag)?.first().copied()
    }

    /// Whether the inventory replaces the thresholds at which the kubelet evicts pods.
    pub fn sets_eviction(&self) -> bool {
        self.sets("eviction-hard", "evictionHard")
    }

    /// Whether the inventory names the file from which pods get their name servers.
    pub fn sets_resolvers(&self) -> bool {
        self.sets("resolv-conf", "resolvConf")
    }

    fn sets(&self, flag: &str, field: &str) -> bool {
        let edits = &self.group.edits;
        flag_values(edits, flag).is_some()
            || edits.iter().any(|(path, _)| path.first().is_some_and(|it| it == field))
    }
}

pub(super) const KUBELET: &str = "kubeletArguments";

/// The values that the last edit of one of the kubelet's flags gives it.
pub(super) fn flag_values<'a>(edits: &'a [groups::Edit], flag: &str) -> Option<Vec<&'a str>> {
    let value = edits.iter().rev().find_map(|(path, value)| match &path[..] {
        [all] if all == KUBELET => value.get(flag),
        [all, one] if all == KUBELET && one == flag => Some(value),
        _ => None,
    })?;
    let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    Some(values.iter().filter_map(Value::as_str).collect())
}

fn own_group(vars: Vars) -> NodeGroup {
    let at = |path: &[&str], value: Value| (path.iter().map(|&name| name.into()).collect(), value);
    let labels = vars.get(&NODE_LABELS).unwrap_or_default().0;
    let flags = super::flags::read(vars, &KUBELET_ARGS, super::flags::Server::Kubelet).0;
    let mut edits: Vec<_> =
        flags.into_iter().map(|(flag, values)| at(&[KUBELET, &flag], values.into())).collect();
    edits.extend(vars.get(&NODE_DNS_IP).map(|ip| at(&["dnsIP"], ip.to_string().into())));
    if let Some(Word(mode)) = vars.get(&PROXY_MODE) {
        if !["iptables", "userspace"].contains(&mode.as_str()) {
            vars.reject(&PROXY_MODE, "must be iptables or userspace");
        }
        edits.push(at(&["proxyArguments", "proxy-mode"], [mode].into()));
    }
    let quota = ["volumeConfig", "localQuota", "perFSGroup"];
    edits.extend(vars.get(&LOCAL_QUOTA).map(|size| at(&quota, size.0.into())));
    let given = vars.each(&NODE_EDITS, groups::edit).unwrap_or_default();
    kubelet_fields::check(vars, &NODE_EDITS, &given);
    let is_faulty = !given.is_empty()
        && NodeGroup::new(String::new(), Default::default(), given.clone()).is_err();
    edits.extend(given);
    NodeGroup::new(String::new(), labels, edits).unwrap_or_else(|what| {
        let complaint = format!("has {what}");
        match is_faulty {
            true => vars.reject(&NODE_EDITS, complaint),
            false => vars.reject(&KUBELET_ARGS, complaint),
        }
        NodeGroup::default()
    })
}

/// Gives nodes what openshift-ansible derives from their roles, up to 3.9.
pub(super) fn assign_roles(vars: Vars, hosts: &mut [HostConfig]) {
    let Some((release, units)) = vars.release.and_then(|it| Some((it, it.units()?))) else {
        return;
    };
    let infra = vars.get(&INFRA_SELECTOR).unwrap_or_else(|| Selector::of_infra(release)).0;
    let only_masters = hosts.iter().all(|host| host.roles.master || !host.roles.node);
    for host in hosts {
        let Some(node) = &mut host.node else { continue };
        let labels = &mut node.group.labels;
        if units.has_role_labels {
            let is_infra = infra.iter().any(|(key, value)| labels.get(key) == Some(value));
            let is_compute = only_masters || !(host.roles.master || is_infra);
            for (role, _) in [("master", host.roles.master), ("compute", is_compute)]
                .iter()
                .filter(|(_, has)| *has)
            {
                labels.entry(format!("node-role.kubernetes.io/{role}")).or_insert("true".into());
            }
        } else if host.roles.master && node.schedulable.is_none() {
            if only_masters {
                let message = "every node is a master, so the masters take pods";
                vars.findings.push(Finding::note("topology", message));
            } else {
                node.schedulable = Some(false);
            }
        }
    }
}

impl Containers {
    pub(super) fn read(vars: Vars, software: &Software) -> Option<Self> {
        let image = |variable: &Variable<Word>, usual| {
            let name = vars.get(variable).map_or_else(|| software.beside(usual), |name| name.0);
            if name.rsplit('/').next().is_some_and(|last| last.contains([':', '@'])) {
                vars.reject(variable, format!("must have no tag; {IMAGE_TAG} gives it one"));
            }
            format!("{name}:{}", software.tag())
        };
        let whole = vars.release?.deployment.whole_image();
        vars.get(&CONTAINERIZED)?.then(|| Self {
            master: image(&MASTER_IMAGE, whole),
            node: image(&NODE_IMAGE, "node"),
            switch: image(&SWITCH_IMAGE, "openvswitch"),
            tag: software.tag().to_owned(),
        })
    }

    pub(crate) fn retag(&mut self, tag: String) {
        for image in [&mut self.master, &mut self.node, &mut self.switch] {
            *image = format!("{}{tag}", image.strip_suffix(&self.tag).unwrap_or(image));
        }
        self.tag = tag;
    }
}
