//! kubespray's variables: which are honoured, which are not, and what each is by default.
//! They count only in an inventory that has kubespray's groups.

mod defaults;
mod honoured;
mod others;

pub(super) use defaults::is_default;
pub use honoured::*;
pub use others::OTHERS;

use super::{About, Other};
use crate::Finding;

/// Names that begin like this are kubespray's, and not an operator's own.
const RESERVED: &[&str] = &[
    "kube_",
    "kubeadm_",
    "kubelet_",
    "containerd_",
    "crio_",
    "coredns_",
    "nodelocaldns_",
    "https_proxy_",
    "local_path_provisioner_",
    "metrics_server_",
    "nvidia_",
    "registry_",
    "rh_subscription_",
];

pub fn honoured() -> impl Iterator<Item = &'static About> {
    ALL.iter().copied()
}

pub fn about(name: &str) -> Option<&'static About> {
    honoured().find(|about| about.names.contains(&name))
}

pub fn other(name: &str) -> Option<&'static Other> {
    Other::among(OTHERS, name)
}

/// For a variable that has no row here, and that kubespray has a default for or would reserve.
pub(super) fn unheeded(name: &str) -> Option<Finding> {
    let message =
        format!("{name} is not acted on: install does not have that setting of kubespray");
    let is_theirs = defaults::has(name) || RESERVED.iter().any(|it| name.starts_with(it));
    is_theirs.then(|| Finding::warning(Finding::UNSUPPORTED, message))
}
