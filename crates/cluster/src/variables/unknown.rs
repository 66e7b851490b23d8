//! Names that the registry does not have.

use super::{OTHERS, Vars, kubespray};
use crate::Finding;

/// Names that begin like this are openshift-ansible's or ours, and not an operator's own.
const RESERVED: &[&str] = &[
    "openshift_",
    "osm_",
    "osn_",
    "oreg_",
    "os_sdn_",
    "os_firewall_",
    "etcd_",
    "docker_",
    "container_runtime_",
    "rhsub_",
    "r_openshift_",
    "r_etcd_",
    "ansible_service_broker_",
    "template_service_broker_",
    "install_pod_",
    "install_node_",
    "install_examples_",
    "kubernetes_",
];

/// An operator's own helper variables draw no finding; near misses of ours do. `is_used` says
/// whether a template of the inventory names it.
pub(super) fn unknown(vars: Vars, name: &str, is_used: impl FnOnce() -> bool) -> Option<Finding> {
    let lower = name.to_lowercase();
    let others = OTHERS.iter().flat_map(|other| other.names);
    // A name as short as `ip` is near too many others.
    let of_kubespray = kubespray::honoured().filter(|it| vars.is_kubespray && it.name().len() > 10);
    let known = vars.schema.honoured().chain(of_kubespray);
    let known = known.flat_map(|about| about.names).chain(others);
    let near = known
        .filter(|known| !known.ends_with('*') && known.len().abs_diff(lower.len()) <= 2)
        .filter(|known| may_be_near(&lower, known))
        .map(|known| (strsim::damerau_levenshtein(&lower, known), known))
        .filter(|(distance, known)| *distance <= (known.len() / 10).clamp(1, 2))
        .min();
    let is_reserved = RESERVED.iter().any(|prefix| name.starts_with(prefix));
    let unknown = || {
        Finding::warning(
            "unknown_variable",
            format!("{name} is not a variable that install acts on"),
        )
    };
    let theirs = vars.is_kubespray.then(|| kubespray::unheeded(name)).flatten();
    let finding = theirs.or_else(|| (near.is_some() || is_reserved).then(unknown))?;
    let help = near.map(|(_, known)| format!("did you mean {known}?"));
    (!is_used()).then_some(Finding { help, ..finding })
}

/// A quick test before the slow measure of distance. An edit takes away one letter and adds one at
/// most, so two of them change the counts of letters by no more than four.
fn may_be_near(name: &str, known: &str) -> bool {
    let letters = |text: &str| {
        let mut counts = [0_i16; 32];
        text.bytes().for_each(|byte| counts[usize::from(byte % 32)] += 1);
        counts
    };
    let differences = letters(name).into_iter().zip(letters(known)).map(|(a, b)| a.abs_diff(b));
    !name.is_ascii() || differences.sum::<u16>() <= 4
}
