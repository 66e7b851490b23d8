//! The certificates that pods serve with. Every master keeps the same ones, and they reach the
//! pods as Secrets.

use std::collections::BTreeMap;

use cluster::{Cluster, Finding, pair_paths};
use live::Live;
use pki::{KeyKind, LeafSpec, Name, Pair, Subject, Usage};
use resources::system::File;

use crate::{Ca, Issuer, Keys, Result, in_parallel, pair_files};

pub struct Served {
    /// Its path on a master, without `.crt` and `.key`.
    pub(crate) stem: String,
    ca: Ca,
    spec: LeafSpec,
}

impl Served {
    /// A serving certificate, or a client certificate if `names` is empty.
    pub fn new(stem: String, ca: Ca, subject: &str, names: &[String], days: u32) -> Self {
        let usage = if names.is_empty() { Usage::Client } else { Usage::Server };
        let (subject, names) =
            (Subject::new(subject, []), names.iter().map(|it| Name::parse(it)).collect());
        Self { stem, ca, spec: LeafSpec { subject, names, usage, key: KeyKind::Rsa2048, days } }
    }

    /// For a server that is also a client.
    pub fn as_peer(mut self) -> Self {
        self.spec.usage = Usage::Both;
        self
    }

    pub fn of_unit(mut self, organization: &str, unit: &str) -> Self {
        self.spec.subject.organizations = vec![organization.into()];
        self.spec.subject.unit = Some(unit.into());
        self
    }

    pub fn also_named(mut self, name: Name) -> Self {
        self.spec.names.push(name);
        self
    }
}

/// Takes each certificate from the first master that has it, and issues a new one if needed.
pub(crate) fn ensure(
    cluster: &Cluster,
    keys: &Keys,
    issuer: &Issuer,
    live: &Live,
) -> Result<(BTreeMap<String, Pair>, Vec<File>)> {
    let declared = &keys.served;
    let leaves = in_parallel(declared, |Served { stem, ca, spec }| {
        let [certificate, key] = pair_paths(stem);
        let held = cluster.masters().find_map(|master| {
            Some(pki::Stored {
                certificate: Some(live.file(master, &certificate)?),
                key: live.file(master, &key),
            })
        });
        let fault = |why: String| {
            Finding::error(crate::UNUSABLE, format!("cannot issue {certificate}: {why}"))
        };

        let held = held.unwrap_or(pki::Stored { certificate: None, key: None });
        Ok(issuer.leaf(*ca, spec, held).map_err(fault)?)
    })?;
    let (mut pairs, mut files) = (BTreeMap::new(), Vec::new());
    for (Served { stem, .. }, leaf) in declared.iter().zip(leaves) {
        files.extend(pair_files(stem, &leaf, "root"));
        pairs.insert(stem.clone(), leaf.pair);
    }
    Ok((pairs, files))
}
