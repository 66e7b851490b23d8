//! A member's flags, without their dashes.

use cluster::{Host, pair_paths};
use distros::Context;
use live::History;
use resources::etcd::DATA_DIR;

/// etcd reads these only while it has no data, so changing them would restart it for nothing.
const FIRST_START: [&str; 2] = ["name", "initial-cluster"];
/// Members must agree on these flags, so an adopted host keeps its values.
const TUNING: [&str; 3] = ["heartbeat-interval", "election-timeout", "quota-backend-bytes"];

/// What a member does if it starts without data.
#[derive(Clone, Copy, strum::Display)]
pub(super) enum Start {
    #[strum(to_string = "new")]
    Founds,
    #[strum(to_string = "existing")]
    Joins,
}

/// `members` is the cluster's membership once `host` has started.
pub(super) fn of(
    context: &Context,
    host: &Host,
    members: &[&Host],
    start: Start,
) -> Vec<(String, String)> {
    let layout = context.cluster.layout();
    let ([server_certificate, server_key], [peer_certificate, peer_key]) =
        (pair_paths(layout.etcd_server), pair_paths(layout.etcd_peer));
    let ours = [
        ("name", host.node_name.clone()),
        ("data-dir", DATA_DIR.into()),
        ("listen-client-urls", host.client_url()),
        ("advertise-client-urls", host.client_url()),
        ("listen-peer-urls", host.peer_url()),
        ("initial-advertise-peer-urls", host.peer_url()),
        ("initial-cluster", live::etcd::listing(members.iter().copied())),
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
    let is_member = History::of(context.cluster, context.live).is_held_by(host);
    let held = is_member.then(|| context.live.on(host).etcd.settings.clone());
    let (is_inherited, is_kubeadms) =
        (host.survey.is_inherited(), context.cluster.config.is_from_kubeadm);
    // A restore deletes the manifest of a later release.
    let as_found = || {
        let flags = context.live.on(host).found.as_ref()?.pod("etcd")?.flags().into_iter();
        let flags = flags.filter(|(flag, _)| !FIRST_START.contains(&flag.as_str()));
        Some(flags.filter_map(|(flag, mut values)| Some((flag, values.pop()?))).collect())
    };
    for (flag, value) in held.filter(|it| !it.is_empty()).or_else(as_found).unwrap_or_default() {
        let is_kept = FIRST_START.contains(&&*flag) || (is_inherited && TUNING.contains(&&*flag));
        match settings.iter_mut().find(|(ours, _)| *ours == flag) {
            Some((_, ours)) if is_kept || ours == value.trim_end_matches('/') => *ours = value,
            // kubeadm's API server and its operator's tools call the member on loopback.
            Some((_, ours))
                if is_kubeadms && is_inherited && value.split(',').any(|url| url == ours) =>
            {
                *ours = value
            }
            None if is_inherited => settings.extend(as_of_release(context, flag, value)),
            _ => {}
        }
    }
    settings
}

/// etcd 3.6 has other names for the experimental flags that kubeadm sets, and 3.7 refuses the old.
fn as_of_release(context: &Context, flag: String, value: String) -> Option<(String, String)> {
    let version = live::Image(context.cluster.config.software.etcd_image.clone()).version();
    match flag
        .strip_prefix("experimental-")
        .filter(|_| version.is_some_and(|it| it.minor >= (3, 6)))
    {
        Some("initial-corrupt-check") => {
            (value == "true").then(|| ("feature-gates".into(), "InitialCorruptCheck=true".into()))
        }
        Some(name @ "watch-progress-notify-interval") => Some((name.into(), value)),
        _ => Some((flag, value)),
    }
}
