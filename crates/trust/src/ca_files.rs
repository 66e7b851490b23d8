//! The files of CAs that a host trusts.

use std::collections::BTreeMap;

use cluster::{Cluster, Host};
use live::Live;
use pki::{Authority, Certificate};
use resources::system::File;

use crate::{Ca, CaFile, Keys, pem};

pub(crate) fn files(
    cluster: &Cluster,
    keys: &Keys,
    host: &Host,
    authorities: &BTreeMap<Ca, Authority>,
    live: &Live,
) -> Vec<File> {
    let file = |ca_file: CaFile| {
        let named = cluster.config.api.named_certificates.iter().filter(|_| ca_file.with_named);
        let named = named.filter_map(|named| Some(named.authority.as_ref()?.pem()));
        let wanted = bundle([pem(authorities, ca_file.ca)].into_iter().chain(named));
        let held = live.file(host, &ca_file.path).filter(|_| host.survey.is_inherited());
        File::opaque(ca_file.path, held.map_or(wanted.clone(), |held| including(held, &wanted)))
    };
    (keys.ca_files)(cluster, host).into_iter().map(file).collect()
}

/// Merges `wanted` into an adopted host's bundle, keeping the CAs that its operator added.
fn including(held: &[u8], wanted: &str) -> String {
    let wanted = pki::certificates_in(wanted.as_bytes());
    let current = |old: &Certificate| wanted.iter().find(|it| it.has_same_identity(old)).cloned();
    let text = pki::replace_in(held, current)
        .unwrap_or_else(|| String::from_utf8_lossy(held).into_owned());
    let present = pki::certificates_in(text.as_bytes());
    let missing = wanted.iter().filter(|it| !present.iter().any(|other| other.same_as(it)));
    missing.fold(text, |text, it| bundle([text.as_str(), &it.alone()].into_iter()))
}

pub fn bundle<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    parts.map(|pem| format!("{}\n", pem.trim_end())).collect()
}
