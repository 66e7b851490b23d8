//! Nodes to which their cloud would give another name than the inventory does.

use cluster::{CloudKind, variables::NODE_NAME};

use crate::{Problem, Subject};

/// With these providers, a kubelet ignores the name that it is given.
pub(crate) fn node_name(&Subject { cluster, host, .. }: &Subject) -> Vec<Problem> {
    let Some(cloud) = cluster.config.cloud.as_ref().filter(|_| host.roles.node) else {
        return Vec::new();
    };
    let (name, hostname) = (&host.node_name, &host.survey.facts.hostname);
    let private = format!("ip-{}.", host.ip.to_string().replace('.', "-"));
    let theirs = match cloud.kind {
        CloudKind::Aws if !name.starts_with(&private) && !name.starts_with("i-") => {
            format!("its private DNS name, such as {private}ec2.internal")
        }
        CloudKind::Vsphere if name != hostname => format!("its host name, {hostname}"),
        _ => return Vec::new(),
    };
    vec![Problem::error(
        format!("is the node {name}, and on {} its kubelet would take {theirs}", cloud.kind),
        format!("make the two the same, in lower case, with hostnamectl or {NODE_NAME}"),
    )]
}
