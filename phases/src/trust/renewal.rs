//! New dates for the certificates that no plane declares: the kubelets' own, and whatever else the
//! CAs have signed.

use std::{collections::BTreeMap, sync::Arc};

use cluster::{Cluster, Host};
use engine::journal::Renewal;
use jiff::Timestamp;
use pki::{Authority, Certificate};
use resources::{
    api::Successor,
    system::{File, Link},
};

use super::Ca;
use crate::{
    Stored,
    plane::{self, Edition, Purpose},
};

/// Which of the certificates that a CA signed are signed again.
#[derive(Clone, Copy)]
pub(crate) enum Leaves {
    None,
    Expired,
    Due,
    All,
}

impl Leaves {
    pub(crate) fn of(renewal: Renewal) -> Self {
        if renewal == Renewal::Due { Self::Due } else { Self::All }
    }
}

/// A CA's earlier edition always gives way to the current one.
pub(super) fn successor(
    authorities: &BTreeMap<Ca, Authority>,
    leaves: Leaves,
    days: u32,
    now: Timestamp,
) -> Successor {
    let authorities: Vec<_> = authorities.values().cloned().collect();
    Arc::new(move |old: &Certificate| {
        authorities.iter().find_map(|authority| {
            let current = &authority.pair().certificate;
            if old.can_sign() {
                return (old.is_edition_of(current) && old.not_after() < current.not_after())
                    .then(|| current.clone());
            }
            let is_wanted = match leaves {
                Leaves::None => false,
                Leaves::Expired => old.not_after() <= now,
                Leaves::Due => authority.is_due(old, days, now),
                Leaves::All => true,
            };
            (is_wanted && old.is_signed_by(current))
                .then(|| authority.renew(old, days, now).ok())?
        })
    })
}

/// A kubelet's certificates that the installer has renewed, now or earlier.
#[derive(Default)]
pub(crate) struct Kubelet {
    pub(crate) files: Vec<File>,
    /// They put the files to use.
    pub(crate) links: Vec<Link>,
}

/// A kubelet cannot ask for a certificate with one that has expired, or without an API.
pub(super) fn kubelet(
    cluster: &Cluster,
    host: &Host,
    stored: &Stored,
    successor: &Successor,
) -> Kubelet {
    let mut kubelet = Kubelet::default();
    for purpose in Purpose::BOTH {
        let [current, renewed] = [Edition::Current, Edition::Renewed]
            .map(|it| plane::of(cluster).layout().kubelet_pem(purpose, it));
        if let Some(text) =
            stored.get(host, &current).and_then(|it| pki::replace_in(it, |old| successor(old)))
        {
            kubelet.files.push(File::secret(&renewed, text).because(Some("renewed".into())));
            kubelet.links.push(Link::new(current, renewed));
        } else if let Some(text) = stored.get(host, &renewed) {
            // It stays an input, so that a restart which a killed run owes is still made.
            kubelet.files.push(File::secret(renewed, String::from_utf8_lossy(text)).seed());
        }
    }
    kubelet
}
