//! A node's name, labels, taints and kubelet.

use inventory::Value;
use serde_json::json;

use super::{api::gates, topology::is_worker};
use crate::{
    NodeGroup, Roles,
    config::{fields::warn, groups::Edit, kubelet_fields, node::KUBELET},
    variables::{IP, Vars, kubespray::*},
};

pub(super) fn name(vars: Vars) -> Option<Value> {
    Some(vars.get(&HOSTNAME).unwrap_or_else(|| vars.host.name.clone()).into())
}

pub(super) fn access_address(vars: Vars) -> Option<Value> {
    let address = vars.get(&ACCESS_ADDRESS)?;
    if vars.get(&IP).is_some_and(|own| own != address) {
        let complaint =
            format!("is only put into certificates: hosts reach each other by {ADDRESS}");
        warn(vars, &ACCESS_ADDRESS, complaint);
    }
    Some(address.to_string().into())
}

fn edit(path: &[&str], value: impl Into<Value>) -> Edit {
    (path.iter().map(|&name| name.to_owned()).collect(), value.into())
}

/// A nameless group of this node alone.
pub(in crate::config) fn group(vars: Vars, roles: Roles) -> NodeGroup {
    let mut labels = vars.get(&LABELS).unwrap_or_default().0;
    for (role, has) in [("master", roles.master), ("compute", is_worker(vars.inventory, vars.host))]
    {
        if has {
            labels.entry(format!("node-role.kubernetes.io/{role}")).or_insert("true".into());
        }
    }
    let mut edits = settings(vars);
    let own = vars.get(&KUBELET_SETTINGS).unwrap_or_default().over(json!({}));
    let own = own.as_object().into_iter().flatten().map(|(name, it)| edit(&[name], it.clone()));
    let (own, flags) = (Vec::from_iter(own), flags(vars));
    kubelet_fields::check(vars, &KUBELET_SETTINGS, &own);
    kubelet_fields::check(vars, &KUBELET_FLAGS, &flags);
    edits.extend(own.into_iter().chain(flags));
    let taints = vars.get(&TAINTS).filter(|it| !it.0.is_empty());
    edits.extend(taints.map(|it| edit(&[KUBELET, "register-with-taints"], [it.0.join(",")])));
    NodeGroup::new(String::new(), labels, edits).unwrap_or_else(|what| {
        let variable = if vars.is_given(&TAINTS) { &TAINTS } else { &KUBELET_FLAGS };
        vars.reject(variable, format!("has {what}"));
        NodeGroup::default()
    })
}

fn settings(vars: Vars) -> Vec<Edit> {
    let reserved = [
        (["kubeReserved", "cpu"], &KUBE_CPU),
        (["kubeReserved", "memory"], &KUBE_MEMORY),
        (["systemReserved", "cpu"], &SYSTEM_CPU),
        (["systemReserved", "memory"], &SYSTEM_MEMORY),
    ];
    let reserved = reserved.map(|(path, amount)| Some(edit(&path, vars.get(amount)?.0)));
    let eviction = vars.get(&EVICTION).filter(|it| !it.0.is_empty());
    let others = [
        vars.get(&MAX_PODS).map(|it| edit(&["maxPods"], it)),
        eviction.map(|it| edit(&["evictionHard"], json!(it.0))),
        gates(vars, &KUBELET_GATES).map(|it| edit(&["featureGates"], json!(it))),
        vars.get(&TLS_VERSION).map(|it| edit(&["tlsMinVersion"], it.0)),
        vars.get(&TLS_CIPHERS).map(|it| edit(&["tlsCipherSuites"], it.0)),
    ];
    reserved.into_iter().chain(others).flatten().collect()
}

fn flags(vars: Vars) -> Vec<Edit> {
    let flag = |word: &String| {
        let flag = word.strip_prefix("--")?;
        let (name, value) = flag.split_once('=').unwrap_or((flag, "true"));
        Some(edit(&[KUBELET, name], [value]))
    };
    let flags =
        vars.get(&KUBELET_FLAGS).unwrap_or_default().0.iter().map(flag).collect::<Option<_>>();
    flags.unwrap_or_else(|| {
        vars.reject(&KUBELET_FLAGS, "must be a list such as ['--NAME=VALUE']");
        Vec::new()
    })
}
