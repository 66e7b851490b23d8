//! The files of CAs that a host trusts.

use std::collections::BTreeMap;

use cluster::{Cluster, Host};
use pki::{Authority, Certificate};
use resources::system::File;

use super::{Anchor, Ca, pem};
use crate::{Stored, plane};

pub(super) fn files(
    cluster: &Cluster,
    host: &Host,
    authorities: &BTreeMap<Ca, Authority>,
    stored: &Stored,
) -> Vec<File> {
    let file = |anchor: Anchor| {
        let named = cluster.config.api.named_certificates.iter().filter(|_| anchor.with_named);
        let named = named.filter_map(|named| Some(named.authority.as_ref()?.pem()));
        let wanted = bundle([pem(authorities, anchor.ca)].into_iter().chain(named));
        let held = stored.get(host, &anchor.path).filter(|_| host.survey.is_inherited());
        File::opaque(anchor.path, held.map_or(wanted.clone(), |held| including(held, &wanted)))
    };
    plane::of(cluster).anchors(host).into_iter().map(file).collect()
}

/// An inherited bundle keeps the CAs that its operator added.
fn including(held: &[u8], wanted: &str) -> String {
    let wanted = pki::certificates_in(wanted.as_bytes());
    let current = |old: &Certificate| wanted.iter().find(|it| it.is_edition_of(old)).cloned();
    let text = pki::replace_in(held, current)
        .unwrap_or_else(|| String::from_utf8_lossy(held).into_owned());
    let present = pki::certificates_in(text.as_bytes());
    let missing = wanted.iter().filter(|it| !present.iter().any(|other| other.same_as(it)));
    missing.fold(text, |text, it| bundle([text.as_str(), &it.alone()].into_iter()))
}

pub(crate) fn bundle<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    parts.map(|pem| format!("{}\n", pem.trim_end())).collect()
}
