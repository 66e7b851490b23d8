//! From what a plane declares and what the hosts hold to the key files that hosts should have.

mod admin;
mod authorities;
mod declare;
mod review;
mod served;

use std::collections::{BTreeMap, HashMap};

pub use admin::Admin;
use aws_lc_rs::hmac;
use cluster::{Cluster, Finding, Host};
use declare::pair_files;
pub(crate) use declare::{Anchor, Ca, Home, Identity, Root, Secret, pair_paths};
use host::HostName;
use jiff::Timestamp;
use pki::{Authority, Credential, Kubeconfig, Leaf, Pair};
use resources::system::File;
pub use review::CHECK as CERTIFICATE_CHECK;
pub(crate) use served::{CATALOG_KEYS, Served};

use crate::{Stored, plane::Plane};

/// Boxed, because a finding is large and these results are passed through many calls.
type Result<T> = std::result::Result<T, Box<Finding>>;

pub(crate) struct Trust {
    authorities: BTreeMap<Ca, Authority>,
    served: BTreeMap<Served, Pair>,
    /// The CAs and secrets that every master keeps. A key comes before its certificate.
    pub(crate) shared: Vec<File>,
    pub(crate) by_host: HashMap<HostName, Vec<File>>,
    pub(crate) admin: Admin,
    pub(crate) findings: Vec<Finding>,
}

pub(crate) fn stored_paths(cluster: &Cluster, plane: &dyn Plane, host: &Host) -> Vec<String> {
    let mut paths: Vec<_> =
        plane.identities(cluster, host).iter().flat_map(|identity| identity.home.paths()).collect();
    paths.extend(plane.anchors(host).into_iter().map(|anchor| anchor.path));
    paths.extend(review::rotated(plane));
    if host.roles.master {
        paths.extend(
            plane
                .roots(cluster, Timestamp::UNIX_EPOCH)
                .iter()
                .flat_map(|root| pair_paths(&root.stem)),
        );
        paths.extend(served::declared(cluster, plane).iter().flat_map(|it| pair_paths(&it.stem)));
        paths.extend(plane.secrets().iter().map(|secret| secret.path().to_owned()));
    }
    paths
}

impl Trust {
    pub(crate) fn new(
        cluster: &Cluster,
        plane: &dyn Plane,
        stored: &Stored,
        now: Timestamp,
    ) -> Result<Self> {
        let (authorities, shared) = authorities::ensure(cluster, plane, stored, now)?;
        let (served, served_files) = served::ensure(cluster, plane, &authorities, stored, now)?;
        let mut by_host = HashMap::new();
        let mut admin = None;
        let mut findings = Vec::new();
        for host in &cluster.hosts {
            let mut reviewed = review::kubelet(plane, host, stored, now);
            let mut files = Vec::new();
            for anchor in plane.anchors(host) {
                let named =
                    cluster.config.api.named_certificates.iter().filter(|_| anchor.with_named);
                let named = named.filter_map(|named| Some(named.authority.as_ref()?.pem()));
                let own = pem(&authorities, anchor.ca);
                files.push(File::opaque(anchor.path, bundle([own].into_iter().chain(named))));
            }
            let identities = plane.identities(cluster, host);
            let leaves = in_parallel(&identities, |identity| {
                issue(identity, host, &authorities, stored, now)
            })?;
            let authority = pem(&authorities, Ca::Cluster);
            if host.roles.master && admin.is_none() {
                reviewed
                    .extend(authorities.values().filter_map(|it| review::authority(it, host, now)));
                admin = Admin::among(
                    &identities,
                    |index| Some(leaves.get(index)?.pair.clone()),
                    authority,
                );
            }
            for (identity, leaf) in identities.iter().zip(leaves) {
                reviewed.extend(review::leaf(identity, &leaf, host));
                files.extend(
                    identity
                        .files(leaf, authority)
                        .map_err(|error| unusable(host, "a kubeconfig", &error))?,
                );
            }
            files.extend(served_files.iter().filter(|_| host.roles.master).cloned());
            by_host.insert(host.name.clone(), files);
            findings
                .extend(reviewed.into_iter().filter(|_| !host.config.disables(CERTIFICATE_CHECK)));
        }
        let admin = admin
            .ok_or_else(|| Finding::error("certificates", "no master takes part in this run"))?;
        Ok(Self { authorities, served, shared, by_host, admin, findings })
    }

    pub(crate) fn authority(&self, ca: Ca) -> &str {
        pem(&self.authorities, ca)
    }

    pub(crate) fn served(&self, served: Served) -> resources::Result<&Pair> {
        let missing =
            || resources::Error::verdict(format!("no certificate is declared for {served:?}"));
        self.served.get(&served).ok_or_else(missing)
    }

    /// 64 hex digits that follow from `text` and the cluster CA's key, and reveal neither. It gives
    /// passwords that are the same on every run without being stored, and checksums of secrets.
    pub(crate) fn derive(&self, text: &str) -> String {
        let key = self.authorities.get(&Ca::Cluster).map_or("", |it| it.pair().key.pem());
        hex::encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()), text.as_bytes()))
    }
}

fn issue(
    identity: &Identity,
    host: &Host,
    authorities: &BTreeMap<Ca, Authority>,
    stored: &Stored,
    now: Timestamp,
) -> Result<Leaf> {
    let [certificate, key] = identity.home.held(host, stored);
    let held = pki::Stored { certificate: certificate.as_deref(), key: key.as_deref() };
    let what = &identity.spec.subject.common_name;
    let authority = authorities
        .get(&identity.ca)
        .ok_or_else(|| Finding::error("certificates", format!("no CA signs {what}")))?;
    authority.leaf(&identity.spec, held, now).map_err(|error| unusable(host, what, &error))
}

/// An RSA key takes a tenth of a second or more, and a master needs a dozen.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn pem(authorities: &BTreeMap<Ca, Authority>, ca: Ca) -> &str {
    authorities.get(&ca).map_or("", |authority| authority.pair().certificate.pem())
}

pub(crate) fn bundle<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    parts.map(|pem| format!("{}\n", pem.trim_end())).collect()
}

fn unusable(host: &Host, what: &str, error: &pki::Error) -> Box<Finding> {
    Finding::error("certificates", format!("cannot use {what}: {error}")).on(&host.name).into()
}

pub(crate) fn kubeconfig(
    server: &str,
    authority: &str,
    user: &str,
    credential: Credential,
) -> std::result::Result<String, pki::Error> {
    let cluster_name = server.trim_start_matches("https://").replace('.', "-");
    let user_name = format!("{user}/{cluster_name}");
    Kubeconfig {
        server: server.to_owned(),
        authority: authority.to_owned(),
        cluster_name,
        user_name,
        credential,
    }
    .to_yaml()
}
