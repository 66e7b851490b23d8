//! Works out each host's key files from what the distro declares and what the hosts already have.

// No I/O and no clock.
#![cfg_attr(not(test), forbid(clippy::disallowed_methods, clippy::disallowed_types))]

mod admin;
mod authorities;
mod ca_files;
mod declare;
mod issuer;
mod renewal;
mod review;
pub mod rotation;
mod served;

use std::collections::{BTreeMap, HashMap};

pub use admin::Admin;
pub use authorities::same_identity;
use aws_lc_rs::hmac;
pub use ca_files::bundle;
use cluster::{Cluster, Finding, Host, Severity};
use declare::pair_files;
pub use declare::{Ca, CaFile, CaSpec, Identity, KeyPlace, Keys, Secret};
use host::HostName;
use issuer::{Issuer, in_parallel, issue};
use jiff::Timestamp;
use live::{Live, Rotated, Rotations};
use pki::{Authority, Credential, Key, KeyKind, Kubeconfig, Pair};
pub use renewal::{Leaves, Renewal};
use resources::{api::Renewer, system::File};
pub use review::CHECK;
pub use served::Served;

/// The check id of the errors that stop a run.
const UNUSABLE: &str = "certificates";

/// Boxed, because a finding is large and these results are passed through many calls.
type Result<T> = std::result::Result<T, Box<Finding>>;

pub struct Trust {
    authorities: BTreeMap<Ca, Authority>,
    /// The certificates that pods use, keyed by their path on a master without the extension.
    served: BTreeMap<String, Pair>,
    /// The CAs and secrets that every master keeps. A key comes before its certificate.
    pub shared: Vec<File>,
    pub by_host: HashMap<HostName, Vec<File>>,
    pub kubelets: HashMap<HostName, renewal::Kubelet>,
    pub admin: Admin,
    /// The CAs that the controllers give to pods.
    pub for_pods: String,
    account_key: Option<&'static str>,
    pub findings: Vec<Finding>,
    pub rotations: Rotations,
    now: Timestamp,
}

impl Trust {
    /// A preview makes throwaway ECDSA keys in place of missing ones, since RSA keys are slow.
    pub fn new(
        cluster: &Cluster,
        keys: &Keys,
        live: &Live,
        renewal: Option<Renewal>,
        is_preview: bool,
        now: Timestamp,
    ) -> Result<Self> {
        let rotations = Rotations::read(cluster, live)?;
        let rekeys = rotations.round_of(Rotated::Ca).is_some();
        if rekeys && renewal == Some(Renewal::Authorities) {
            return Err(rotation::unfinished(Rotated::Ca).into());
        }
        let (authorities, shared) =
            authorities::ensure(cluster, keys, live, &rotations, renewal, is_preview, now)?;
        let issuer = Issuer {
            authorities: &authorities,
            is_forced: renewal >= Some(Renewal::All),
            rekeys,
            stand_in: is_preview.then(|| Key::generate(KeyKind::EcdsaP256).ok()).flatten(),
            now,
        };
        let (served, served_files) = served::ensure(cluster, keys, &issuer, live)?;
        let leaves = renewal.map_or(Leaves::Expired, Leaves::of);
        let of_kubelets =
            renewal::renewer(&authorities, leaves, cluster.config.lifetimes.node, now);
        let (mut by_host, mut kubelets) = (HashMap::new(), HashMap::new());
        let (mut admin, mut for_pods) = (None, pem(&authorities, Ca::Cluster).to_owned());
        let unfinished = rotations.unfinished.iter().zip(cluster.masters());
        let mut findings = Vec::from_iter(unfinished.map(|(it, master)| Finding {
            severity: Severity::Warning,
            ..rotation::unfinished(it.of).on(&master.name)
        }));
        for host in &cluster.hosts {
            let mut reviewed = review::kubelet(cluster, host, live, now);
            let mut files = ca_files::files(cluster, keys, host, &authorities, live);
            let identities = (keys.identities)(cluster, host);
            let leaves = in_parallel(&identities, |identity| issue(identity, host, &issuer, live))?;
            let authority = pem(&authorities, Ca::Cluster);
            if host.roles.master && admin.is_none() {
                reviewed
                    .extend(authorities.values().filter_map(|it| review::authority(it, host, now)));
                let pair = |index: usize| Some(leaves.get(index)?.pair.clone());
                admin = Admin::among(&identities, pair, authority);
                let mut declared = (keys.ca_files)(cluster, host).into_iter().zip(&files);
                if let Some((_, file)) = declared.find(|(it, _)| it.with_named) {
                    file.content().clone_into(&mut for_pods);
                }
            }
            for (identity, leaf) in identities.iter().zip(leaves) {
                reviewed.extend(review::leaf(identity, &leaf, host));
                let own = identity.files(leaf, authority, host, (!rekeys).then_some(live));
                files.extend(own.map_err(|error| unusable(host, "a kubeconfig", &error))?);
            }
            files.extend(served_files.iter().filter(|_| host.roles.master).cloned());
            by_host.insert(host.name.clone(), files);
            kubelets.insert(
                host.name.clone(),
                renewal::kubelet(cluster, host, live, &of_kubelets, &issuer)?,
            );
            findings.extend(
                reviewed.into_iter().filter(|_| renewal.is_none() && !host.config.disables(CHECK)),
            );
        }
        let admin =
            admin.ok_or_else(|| Finding::error(UNUSABLE, "no master takes part in this run"))?;
        let account_key = keys.account_key();
        Ok(Self {
            authorities,
            served,
            shared,
            by_host,
            kubelets,
            admin,
            for_pods,
            account_key,
            findings,
            rotations,
            now,
        })
    }

    pub fn renewer(&self, leaves: Leaves, days: u32) -> Renewer {
        renewal::renewer(&self.authorities, leaves, days, self.now)
    }

    /// The renewed certificate files whose change restarts the host's kubelet.
    pub fn renewed_for_kubelet(&self, host: &Host) -> impl Iterator<Item = &str> {
        self.kubelets.get(&host.name).into_iter().flat_map(|it| &it.files).map(File::path)
    }

    /// What is to be trusted: the CA's certificate and, during its rotation, the other's.
    pub fn authority(&self, ca: Ca) -> &str {
        pem(&self.authorities, ca)
    }

    /// The certificate of the CA that signs, and no other.
    pub fn signer(&self, ca: Ca) -> String {
        self.authorities.get(&ca).map(|it| it.pair().certificate.alone()).unwrap_or_default()
    }

    /// The key that signs service accounts' tokens.
    pub fn account_key(&self) -> resources::Result<Key> {
        let file = self.shared.iter().find(|it| Some(it.path()) == self.account_key);
        Ok(Key::parse(file.map_or("", File::content).as_bytes())?)
    }

    pub fn served(&self, served: &Served) -> resources::Result<&Pair> {
        let missing = || resources::Error::verdict(format!("{}.crt is not declared", served.stem));
        self.served.get(&served.stem).ok_or_else(missing)
    }

    /// 64 hex digits that follow from `text`, the CA's key and the salt, and reveal none. It gives
    /// passwords that are the same on every run without being stored, and checksums of secrets.
    pub fn derive(&self, text: &str) -> String {
        self.keyed(&self.rotations.salt, text)
    }

    /// As `derive`, for a checksum that must outlast `rotate passwords`.
    pub fn checksum(&self, text: &str) -> String {
        self.keyed("", text)
    }

    fn keyed(&self, salt: &str, text: &str) -> String {
        let key = self.authorities.get(&Ca::Cluster).map_or("", |it| it.pair().key.pem());
        let key = hmac::Key::new(hmac::HMAC_SHA256, [key, salt].concat().as_bytes());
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

pub fn kubeconfig(
    server: &str,
    authority: &str,
    user: &str,
    credential: Credential,
) -> std::result::Result<String, pki::Error> {
    let cluster_name = server.trim_start_matches("https://").replace('.', "-");
    let user_name = format!("{user}/{cluster_name}");
    let (server, authority) = (server.to_owned(), authority.to_owned());
    Kubeconfig { server, authority, cluster_name, user_name, credential }.to_yaml()
}
