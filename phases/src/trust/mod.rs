//! From what a plane declares and what the hosts hold to the key files that hosts should have.

mod admin;
mod anchors;
mod authorities;
mod declare;
mod issuer;
mod renewal;
mod review;
mod served;

use std::collections::{BTreeMap, HashMap};

pub use admin::Admin;
pub(crate) use anchors::bundle;
pub(crate) use authorities::is_edition;
use aws_lc_rs::hmac;
use cluster::{Cluster, Finding, Host};
use declare::pair_files;
pub(crate) use declare::{Anchor, Ca, Home, Identity, Root, Secret, pair_paths};
use engine::journal::Renewal;
use host::HostName;
use issuer::{Issuer, in_parallel, issue};
use jiff::Timestamp;
use pki::{Authority, Credential, Key, KeyKind, Kubeconfig, Pair};
pub(crate) use renewal::Leaves;
use resources::{api::Successor, system::File};
pub use review::CHECK as CERTIFICATE_CHECK;
pub(crate) use served::{CATALOG_KEYS, Served};

use crate::{
    Intent, Stored,
    plane::{self, Edition, Plane, Purpose},
};

/// The id of the findings that rule a run out.
const UNUSABLE: &str = "certificates";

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
    for edition in [Edition::Current, Edition::Renewed] {
        paths.extend(Purpose::BOTH.map(|purpose| plane.layout().kubelet_pem(purpose, edition)));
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
        let (authorities, shared) = authorities::ensure(cluster, plane, stored, intent, now)?;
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
            let mut files = anchors::files(cluster, host, &authorities, stored);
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
        let admin =
            admin.ok_or_else(|| Finding::error(UNUSABLE, "no master takes part in this run"))?;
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
        let key = hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes());
        let derived = hex::encode(hmac::sign(&key, text.as_bytes()));
        secret::register(&derived);
        derived
    }
}

fn pem(authorities: &BTreeMap<Ca, Authority>, ca: Ca) -> &str {
    authorities.get(&ca).map_or("", |authority| authority.pair().certificate.pem())
}

fn unusable(host: &Host, what: &str, error: &dyn std::fmt::Display) -> Box<Finding> {
    Finding::error(UNUSABLE, format!("cannot use {what}: {error}")).on(&host.name).into()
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
