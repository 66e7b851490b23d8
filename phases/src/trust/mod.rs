//! From what a plane declares and what the hosts hold to the key files that hosts should have.

mod admin;
mod authorities;
mod declare;
mod renewal;
mod review;
mod served;

use std::collections::{BTreeMap, HashMap};

pub use admin::Admin;
pub(crate) use authorities::is_edition;
use aws_lc_rs::hmac;
use cluster::{Cluster, Finding, Host};
use declare::pair_files;
pub(crate) use declare::{Anchor, Ca, Home, Identity, Root, Secret, pair_paths};
use engine::journal::Renewal;
use host::HostName;
use jiff::Timestamp;
use pki::{Authority, Certificate, Credential, Key, KeyKind, Kubeconfig, Leaf, LeafSpec, Pair};
pub(crate) use renewal::Leaves;
use resources::{api::Successor, system::File};
pub use review::CHECK as CERTIFICATE_CHECK;
pub(crate) use served::{CATALOG_KEYS, Served};

use crate::{
    Intent, Stored,
    plane::{self, Plane, seed_path},
};

/// Boxed, because a finding is large and these results are passed through many calls.
type Result<T> = std::result::Result<T, Box<Finding>>;

pub(crate) struct Trust {
    authorities: BTreeMap<Ca, Authority>,
    served: BTreeMap<Served, Pair>,
    /// The CAs and secrets that every master keeps. A key comes before its certificate.
    pub(crate) shared: Vec<File>,
    pub(crate) by_host: HashMap<HostName, Vec<File>>,
    pub(crate) kubelets: HashMap<HostName, renewal::Kubelet>,
    pub(crate) admin: Admin,
    pub(crate) findings: Vec<Finding>,
    now: Timestamp,
}

pub(crate) fn stored_paths(cluster: &Cluster, plane: &dyn Plane, host: &Host) -> Vec<String> {
    let mut paths: Vec<_> =
        plane.identities(cluster, host).iter().flat_map(|identity| identity.paths()).collect();
    paths.extend(plane.anchors(host).into_iter().map(|anchor| anchor.path));
    for which in ["current", "renewed"] {
        paths.extend(renewal::KINDS.map(|kind| seed_path(plane.layout(), kind, which)));
    }
    if host.roles.master {
        paths.extend(shared_paths(cluster));
        paths.extend(served::declared(cluster, plane).iter().flat_map(|it| pair_paths(&it.stem)));
    } else if host.roles.etcd && host.survey.is_inherited() {
        let roots = plane.roots(cluster, Timestamp::UNIX_EPOCH).into_iter();
        paths.extend(
            roots.filter(|root| root.ca == Ca::Etcd).flat_map(|root| pair_paths(&root.stem)),
        );
    }
    paths
}

/// The CAs and secrets, from which all else can be made again.
pub(crate) fn shared_paths(cluster: &Cluster) -> Vec<String> {
    let plane = plane::of(cluster);
    let roots = plane
        .roots(cluster, Timestamp::UNIX_EPOCH)
        .into_iter()
        .flat_map(|root| pair_paths(&root.stem));
    roots.chain(plane.secrets().iter().map(|secret| secret.path().to_owned())).collect()
}

impl Trust {
    pub(crate) fn new(
        cluster: &Cluster,
        plane: &dyn Plane,
        stored: &Stored,
        intent: &Intent,
        now: Timestamp,
    ) -> Result<Self> {
        let renewal = intent.renewal;
        let (authorities, shared) = authorities::ensure(
            cluster,
            plane,
            stored,
            renewal == Some(Renewal::Authorities),
            now,
        )?;
        let issuer = Issuer {
            authorities: &authorities,
            is_forced: renewal >= Some(Renewal::All),
            stand_in: intent.is_preview.then(|| Key::generate(KeyKind::EcdsaP256).ok()).flatten(),
            now,
        };
        let (served, served_files) = served::ensure(cluster, plane, &issuer, stored)?;
        let of_kubelets = renewal::successor(
            &authorities,
            renewal.map_or(Leaves::Expired, Leaves::of),
            cluster.config.lifetimes.node,
            now,
        );
        let (mut by_host, mut kubelets) = (HashMap::new(), HashMap::new());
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
                let wanted = bundle([own].into_iter().chain(named));
                let held = stored.get(host, &anchor.path).filter(|_| host.survey.is_inherited());
                files.push(File::opaque(
                    anchor.path,
                    held.map_or(wanted.clone(), |held| including(held, &wanted)),
                ));
            }
            let identities = plane.identities(cluster, host);
            let leaves =
                in_parallel(&identities, |identity| issue(identity, host, &issuer, stored))?;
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
                        .files(leaf, authority, host, stored)
                        .map_err(|error| unusable(host, "a kubeconfig", &error))?,
                );
            }
            files.extend(served_files.iter().filter(|_| host.roles.master).cloned());
            by_host.insert(host.name.clone(), files);
            kubelets
                .insert(host.name.clone(), renewal::kubelet(cluster, host, stored, &of_kubelets));
            findings.extend(
                reviewed
                    .into_iter()
                    .filter(|_| renewal.is_none() && !host.config.disables(CERTIFICATE_CHECK)),
            );
        }
        let admin = admin
            .ok_or_else(|| Finding::error("certificates", "no master takes part in this run"))?;
        Ok(Self { authorities, served, shared, by_host, kubelets, admin, findings, now })
    }

    pub(crate) fn successor(&self, leaves: Leaves, days: u32) -> Successor {
        renewal::successor(&self.authorities, leaves, days, self.now)
    }

    /// The files for which its kubelet must restart.
    pub(crate) fn renewed_for_kubelet(&self, host: &Host) -> impl Iterator<Item = &str> {
        self.kubelets.get(&host.name).into_iter().flat_map(|it| &it.files).map(File::path)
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

struct Issuer<'a> {
    authorities: &'a BTreeMap<Ca, Authority>,
    /// Whether a certificate that would do is replaced all the same.
    is_forced: bool,
    /// The one key of a preview's new certificates.
    stand_in: Option<Key>,
    now: Timestamp,
}

impl Issuer<'_> {
    fn leaf(
        &self,
        ca: Ca,
        spec: &LeafSpec,
        held: pki::Stored,
    ) -> std::result::Result<Leaf, String> {
        let authority = self.authorities.get(&ca).ok_or("it has no CA")?;
        let issue = if self.is_forced { Authority::fresh_leaf } else { Authority::leaf };
        let stand_in = self.stand_in.as_ref().filter(|_| held.certificate.is_none());
        let held = pki::Stored { key: held.key.or(stand_in.map(|it| it.pem().as_bytes())), ..held };
        issue(authority, spec, held, self.now).map_err(|error| error.to_string())
    }
}

fn issue(identity: &Identity, host: &Host, issuer: &Issuer, stored: &Stored) -> Result<Leaf> {
    let [certificate, key] = identity.home.held(host, stored);
    let held = pki::Stored { certificate: certificate.as_deref(), key: key.as_deref() };
    issuer
        .leaf(identity.ca, &identity.spec, held)
        .map_err(|error| unusable(host, &identity.spec.subject.common_name, &error))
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

fn unusable(host: &Host, what: &str, error: &dyn std::fmt::Display) -> Box<Finding> {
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
