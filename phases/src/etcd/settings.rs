//! A member's flags, without their dashes.

use std::collections::BTreeMap;

use cluster::Host;
use resources::{
    api::{items, text},
    etcd::DATA_DIR,
    system::environment,
    yaml,
};

use super::{client_url, peer_url};
use crate::{Install, trust::pair_paths};

/// etcd reads these only while it has no data, so changing them would restart it for nothing.
const FIRST_START: [&str; 2] = ["name", "initial-cluster"];
/// Members must agree on these.
const TUNING: [&str; 3] = ["heartbeat-interval", "election-timeout", "quota-backend-bytes"];

/// What a member does if it starts without data.
#[derive(Clone, Copy, strum::Display)]
pub(super) enum Start {
    #[strum(to_string = "new")]
    Founds,
    #[strum(to_string = "existing")]
    Joins,
}

/// `members` are those that there are once `host` has started.
pub(super) fn of(
    install: &Install,
    host: &Host,
    members: &[&Host],
    start: Start,
) -> Vec<(String, String)> {
    let layout = install.plane.layout();
    let ([server_certificate, server_key], [peer_certificate, peer_key]) =
        (pair_paths(layout.etcd_server), pair_paths(layout.etcd_peer));
    let ours = [
        ("name", host.node_name.clone()),
        ("data-dir", DATA_DIR.into()),
        ("listen-client-urls", client_url(host)),
        ("advertise-client-urls", client_url(host)),
        ("listen-peer-urls", peer_url(host)),
        ("initial-advertise-peer-urls", peer_url(host)),
        ("initial-cluster", listing(members.iter().copied())),
        ("initial-cluster-state", start.to_string()),
        ("heartbeat-interval", "500".into()),
        ("election-timeout", "2500".into()),
        ("quota-backend-bytes", (4_u64 << 30).to_string()),
        ("trusted-ca-file", layout.etcd_ca.into()),
        ("client-cert-auth", "true".into()),
        ("cert-file", server_certificate),
        ("key-file", server_key),
        ("peer-trusted-ca-file", layout.etcd_ca.into()),
        ("peer-client-cert-auth", "true".into()),
        ("peer-cert-file", peer_certificate),
        ("peer-key-file", peer_key),
    ];
    let mut settings = Vec::from(ours.map(|(flag, value)| (flag.to_owned(), value)));
    let held = install
        .stored
        .get(host, layout.etcd_settings)
        .filter(|_| install.history().is_held_by(host));
    let held = held.map(installed).filter(|it| it.contains_key("initial-cluster"));
    let is_inherited = host.survey.is_inherited();
    for (flag, value) in held.unwrap_or_default() {
        let is_kept = FIRST_START.contains(&&*flag) || (is_inherited && TUNING.contains(&&*flag));
        match settings.iter_mut().find(|(ours, _)| *ours == flag) {
            Some((_, ours)) if is_kept || ours == value.trim_end_matches('/') => *ours = value,
            None if is_inherited => settings.push((flag, value)),
            _ => {}
        }
    }
    settings
}

/// Sorted, so that reordering the inventory changes nothing.
pub(crate) fn listing<'a>(members: impl Iterator<Item = &'a Host>) -> String {
    let mut members: Vec<_> =
        members.map(|host| format!("{}={}", host.node_name, peer_url(host))).collect();
    members.sort();
    members.join(",")
}

/// From an environment file or a pod's manifest.
pub(crate) fn installed(content: &[u8]) -> BTreeMap<String, String> {
    if let Some(variables) = environment(content) {
        let flag =
            |name: String| Some(name.strip_prefix("ETCD_")?.to_lowercase().replace('_', "-"));
        return variables
            .into_iter()
            .filter_map(|(name, value)| Some((flag(name)?, value)))
            .collect();
    }
    let manifest = yaml::read(content).unwrap_or_default();
    let words = items(&manifest["spec"]["containers"][0]["command"]).iter();
    let flags = words.filter_map(|word| text(word, "").strip_prefix("--")?.split_once('='));
    flags.map(|(flag, value)| (flag.to_owned(), value.to_owned())).collect()
}
