//! The cloud provider's files, and the flags and variables by which each server uses them.

#[cfg(test)]
mod tests;

use cluster::{Cloud, CloudKind, Cluster, Host, variables::VSPHERE_INSECURE};
use host::sh;
use manifests::formats;
use resources::system::{File, ShellCondition};
use serde_json::{Value, json};

/// Which of a host's servers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum User {
    Master,
    Kubelet,
}

fn is_adopted(cluster: &Cluster) -> bool {
    cluster.masters().any(|it| it.survey.is_inherited())
}

/// vSphere's kubelets need no file, and so not vCenter's password. Those of an adopted cluster keep
/// the flag that names it.
fn has_files(cluster: &Cluster, cloud: &Cloud, user: User) -> bool {
    user == User::Master || cloud.kind != CloudKind::Vsphere || is_adopted(cluster)
}

fn is_insecure(cluster: &Cluster, cloud: &Cloud) -> bool {
    cloud.is_insecure.unwrap_or(is_adopted(cluster))
}

pub fn files(cluster: &Cluster, host: &Host) -> Vec<File> {
    let is_needed = |cloud: &&Cloud| {
        host.roles.master || (host.roles.node && has_files(cluster, cloud, User::Kubelet))
    };
    let Some(cloud) = cluster.config.cloud.as_ref().filter(is_needed) else {
        return Vec::new();
    };
    let file = File::secret(cloud.path(), text(cluster, cloud));
    // openshift-ansible leaves the keys that operators add to these two, and AWS's has none of ours.
    let is_theirs = cloud.kind == CloudKind::Aws
        || (cloud.kind == CloudKind::Gce && host.survey.is_inherited());
    let authority = cloud.authority.as_ref().map(|it| File::opaque(cloud.authority_path(), it));
    [if is_theirs { file.seed() } else { file }].into_iter().chain(authority).collect()
}

fn text(cluster: &Cluster, cloud: &Cloud) -> String {
    if let Some(file) = &cloud.file {
        return file.expose().to_owned();
    }
    let minor = cluster.config.release.minor.1;
    let known = cloud.settings.iter().filter(|it| it.since <= minor);
    if cloud.kind == CloudKind::Azure {
        return formats::json(&known.map(|it| (it.key, &*it.value)).collect());
    }
    let flag = ("insecure-flag", if is_insecure(cluster, cloud) { "true" } else { "false" });
    let mut sections =
        vec![(Cloud::GLOBAL, Vec::from_iter((cloud.kind == CloudKind::Vsphere).then_some(flag)))];
    for it in known {
        match sections.last_mut().filter(|(name, _)| *name == it.section) {
            Some((_, keys)) => keys.push((it.key, &it.value)),
            None => sections.push((it.section, vec![(it.key, &it.value)])),
        }
    }
    formats::gcfg(sections)
}

/// The files that a server reads when it starts.
pub(super) fn inputs(cluster: &Cluster, user: User) -> Vec<String> {
    let of = |cloud: &Cloud| {
        [cloud.path()].into_iter().chain(cloud.authority.as_ref().map(|_| cloud.authority_path()))
    };
    cluster.config.cloud.iter().filter(|it| has_files(cluster, it, user)).flat_map(of).collect()
}

/// The folder that a server in a container must see.
pub(super) fn folder(cluster: &Cluster, user: User) -> Option<&'static str> {
    cluster.config.cloud.as_ref().filter(|it| has_files(cluster, it, user)).map(|_| Cloud::FOLDER)
}

/// A server's `flags`, with the provider's.
pub(super) fn with_flags(cluster: &Cluster, user: User, mut flags: Value) -> Value {
    if let Some(cloud) = &cluster.config.cloud {
        flags["cloud-provider"] = json!([cloud.kind.to_string()]);
        if has_files(cluster, cloud, user) {
            flags["cloud-config"] = json!([cloud.path()]);
        }
    }
    flags
}

pub(super) fn with_controller_flags(cluster: &Cluster, flags: Value) -> Value {
    let (config, mut flags) = (&cluster.config, with_flags(cluster, User::Master, flags));
    let Some(cloud) = &config.cloud else { return flags };
    // Controllers that give nodes their ranges would also write them to the cloud's routing tables.
    if config.network.mode.has_bridge() {
        flags["configure-cloud-routes"] = json!(["false"]);
    }
    // Asking for every volume each minute runs into AWS's limits on requests.
    if cloud.kind == CloudKind::Aws && config.release.units().is_none() {
        flags["disable-attach-detach-reconcile-sync"] = json!(["true"]);
    }
    flags
}

/// AWS's keys and CAs are not settings of its file.
pub(super) fn environment(cluster: &Cluster, user: User) -> Vec<(&'static str, String)> {
    let Some(cloud) = cluster.config.cloud.as_ref().filter(|it| it.kind == CloudKind::Aws) else {
        return Vec::new();
    };
    let keys = cloud.keys.iter().filter(|_| user == User::Master || cloud.nodes_have_keys);
    let keys = keys.flatten().map(|it| it.expose().to_owned());
    let authority = cloud.authority.as_ref().map(|_| ("AWS_CA_BUNDLE", cloud.authority_path()));
    ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].into_iter().zip(keys).chain(authority).collect()
}

/// The controllers start without vCenter, and would fail only at the first volume.
pub fn vcenter_answers(cluster: &Cluster) -> Option<ShellCondition> {
    let cloud = cluster.config.cloud.as_ref().filter(|it| it.kind == CloudKind::Vsphere)?;
    let server = cloud.setting("server")?;
    let advice = format!(
        "if its certificate is at fault, add its CA to the masters' own, or set {VSPHERE_INSECURE}=true"
    );
    let test = sh!(
        "curl -gsS {} -m 5 -o /dev/null {} 2>&1 || {{ echo {}; false; }}",
        host::Words(&Vec::from_iter(is_insecure(cluster, cloud).then_some("-k"))),
        format!("https://{server}/sdk"),
        advice
    );
    Some(ShellCondition::new("vCenter to answer", test))
}
