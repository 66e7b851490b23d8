//! Node groups: the labels and kubelet settings that nodes share.

use std::collections::{BTreeMap, BTreeSet};

use inventory::{Value, Var};

use super::{HostConfig, Roles, Selector, Taint, kubelet_fields, node::flag_values, taints};
use crate::{
    Finding, Product,
    variables::{DnsName, NODE_GROUP, NODE_GROUPS, USE_CRIO, Vars, copies},
};

pub(super) const CHECK: &str = "node_group";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeGroup {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    pub edits: Vec<Edit>,
}

/// A value to set in the kubelet's configuration, at a path of field names.
pub(super) type Edit = (Vec<String>, Value);

impl NodeGroup {
    /// A kubelet sets labels and taints only when its Node first registers, so those in `edits` are
    /// extracted here for install to maintain. An error completes "has …".
    pub(super) fn new(
        name: String,
        mut labels: BTreeMap<String, String>,
        edits: Vec<Edit>,
    ) -> Result<Self, String> {
        if let Some(given) = flag_values(&edits, "node-labels") {
            let given = Selector::parse(&given.join(",").into());
            let given = given.ok_or("`node-labels` that are not KEY=VALUE")?;
            labels = given.0.into_iter().chain(labels).collect();
        }
        Ok(Self { name, labels, taints: taints::read(&edits)?, edits })
    }
}

impl NodeGroup {
    /// The approximate memory, in bytes, of each node's copy of the group.
    pub(super) fn size(&self) -> usize {
        let labels = self.labels.iter().map(|(key, value)| 64 + key.len() + value.len());
        let edits = self.edits.iter().map(|(path, value)| {
            96 + path.iter().map(|name| 32 + name.len()).sum::<usize>() + copies::size(value)
        });
        labels.chain(edits).sum()
    }
}

/// The suffix of each standard group's CRI-O variant.
const CRIO: &str = "-crio";

const STANDARD: [(&str, &[&str]); 5] = [
    ("node-config-master", &["master"]),
    ("node-config-infra", &["infra"]),
    ("node-config-compute", &["compute"]),
    ("node-config-master-infra", &["master", "infra"]),
    ("node-config-all-in-one", &["master", "infra", "compute"]),
];

pub(super) fn read(vars: Vars) -> Vec<NodeGroup> {
    let standard = |(name, roles): (&str, &[&str])| NodeGroup {
        name: name.to_owned(),
        labels: roles
            .iter()
            .map(|role| (format!("node-role.kubernetes.io/{role}"), "true".to_owned()))
            .collect(),
        ..NodeGroup::default()
    };
    let twin = |mut group: NodeGroup| {
        group.name += CRIO;
        group.labels.insert("runtime".into(), "cri-o".into());
        group
    };
    let names_twin = |var: &Var| {
        var.name == NODE_GROUP.about.name()
            && var.value.as_str().is_some_and(|name| name.ends_with(CRIO))
    };
    let given = vars.each(&NODE_GROUPS, group);
    let mut names = BTreeSet::new();
    for twice in given.iter().flatten().filter(|group| !names.insert(&group.name)) {
        vars.reject(&NODE_GROUPS, format!("has two groups called `{}`", twice.name));
    }
    kubelet_fields::check(vars, &NODE_GROUPS, given.iter().flatten().flat_map(|it| &it.edits));
    given.unwrap_or_else(|| {
        let twins =
            vars.inventory.assignments().any(names_twin).then(|| STANDARD.map(standard).map(twin));
        STANDARD.map(standard).into_iter().chain(twins.into_iter().flatten()).collect()
    })
}

/// Points OpenShift's kubelet at CRI-O. A group has one configuration, and so one runtime.
pub(super) fn assign_runtime(vars: Vars, groups: &mut [NodeGroup], hosts: &mut [HostConfig]) {
    const SOCKET: &str = "/var/run/crio/crio.sock";
    if vars.product != Some(Product::OpenShift) {
        return;
    }
    let flags = [
        ("container-runtime", "remote"),
        ("container-runtime-endpoint", SOCKET),
        ("image-service-endpoint", SOCKET),
        ("runtime-request-timeout", "10m"),
    ];
    let edits = flags.map(|(flag, value)| {
        (vec![super::node::KUBELET.to_owned(), flag.to_owned()], [value].into())
    });
    let with_crio: BTreeSet<_> = hosts
        .iter()
        .filter(|host| host.runtime.crio)
        .filter_map(|host| Some(host.node.as_ref()?.group.name.clone()))
        .collect();
    for group in groups.iter_mut().filter(|group| with_crio.contains(&group.name)) {
        group.edits.extend(edits.clone());
    }
    for host in hosts {
        let Some(node) = &mut host.node else { continue };
        let name = &node.group.name;
        if host.runtime.crio {
            node.group.edits.extend(edits.clone());
        } else if name.ends_with(CRIO)
            || (!name.is_empty() && with_crio.contains(name))
            || node.kubelet_argument("container-runtime") == Some("remote")
        {
            let message = format!(
                "{} runs Docker, but shares the settings of nodes that run CRI-O",
                host.target.name
            );
            let help = format!("set {USE_CRIO}=true for it, or give it another {NODE_GROUP}");
            vars.findings.push(Finding::error(CHECK, message).help(help).at(&host.location));
        }
    }
}

fn group(item: &Value) -> Result<NodeGroup, String> {
    const FIELDS: [&str; 3] = ["name", "labels", "edits"];
    let mut fields = item.as_object().into_iter().flat_map(|fields| fields.keys());
    if let Some(field) = fields.find(|field| !FIELDS.contains(&field.as_str())) {
        let advice = match kubelet_fields::nearest(field, FIELDS.into_iter()) {
            Some(known) => format!("did you mean `{known}`?"),
            None if field == "taints" => "edit `kubeletArguments.register-with-taints`".into(),
            None => "a group has `name`, `labels` and `edits`".into(),
        };
        return Err(format!("has the unknown field `{field}`; {advice}"));
    }
    let name = item["name"]
        .as_str()
        .filter(|name| DnsName::parse(name).is_some_and(|parsed| parsed.0 == *name));
    let name = name.ok_or("needs a `name` of lower-case letters, digits and `-`")?.to_owned();
    let list = |field: &str| match &item[field] {
        Value::Null => Ok(&[][..]),
        other => {
            other.as_array().map(Vec::as_slice).ok_or(format!("has `{field}` that is not a list"))
        }
    };
    let mut labels = BTreeMap::new();
    for label in list("labels")? {
        let parsed = Selector::parse(label).filter(|_| label.is_string());
        labels.extend(
            parsed.ok_or_else(|| format!("has the label {label}, which is not KEY=VALUE"))?.0,
        );
    }
    let edits = list("edits")?.iter().map(edit).collect::<Result<_, _>>();
    let edits = edits.map_err(|why| format!("has an edit that {why}"))?;
    NodeGroup::new(name, labels, edits).map_err(|what| format!("has {what}"))
}

pub(super) fn edit(edit: &Value) -> Result<Edit, String> {
    match (edit["key"].as_str(), edit.get("value"), edit.get("action")) {
        (Some(key), Some(value), None) if !key.contains('[') && key.split('.').count() <= 16 => {
            Ok((key.split('.').map(str::to_owned).collect(), value.clone()))
        }
        _ => Err("is not a `key` of dotted field names with a `value`".to_owned()),
    }
}

pub(super) fn of_host(vars: Vars, roles: Roles, groups: &[NodeGroup]) -> Option<NodeGroup> {
    let host = &vars.host.name;
    let known = || {
        format!(
            "the groups are {}",
            groups.iter().map(|group| group.name.as_str()).collect::<Vec<_>>().join(", ")
        )
    };
    let given = vars.inventory.host_assignments(vars.host, NODE_GROUP.about.name());
    if given.windows(2).any(|pair| pair[0].value != pair[1].value) {
        let finding = Finding::error(
            CHECK,
            format!("{host} is given {} node groups, and only the last counts", given.len()),
        );
        vars.report(
            &NODE_GROUP,
            finding.help(
                "for one host with all three roles, keep one line with node-config-all-in-one",
            ),
        );
    }
    if vars.location(&NODE_GROUP).is_none() {
        let by_role = if roles.master { "node-config-master" } else { "node-config-compute" };
        let default = groups.iter().find(|group| group.name == by_role);
        if default.is_some() && vars.product != Some(Product::OpenShift) {
            return default.cloned();
        }
        let finding = Finding::error(CHECK, format!("{host} has no {NODE_GROUP}"));
        vars.findings.push(finding.help(known()).at(&vars.host.location));
        return None;
    }
    let name = vars.get(&NODE_GROUP).map(|word| word.0).unwrap_or_default();
    let group = groups.iter().find(|group| group.name == name).cloned();
    if group.is_none() {
        vars.report(
            &NODE_GROUP,
            Finding::error(CHECK, format!("there is no node group `{name}`")).help(known()),
        );
    }
    group
}
