//! The credentials of the installer itself, and of the cluster's operators.

use cluster::{Cluster, pair_paths};
use jiff::Timestamp;
use live::Live;
use pki::{
    Authority, Certificate, Credential, Key, KeyKind, LeafSpec, Pair, Stored, Subject, Usage,
};
use resources::api::Credentials;

use crate::{Ca, Identity, Keys, bundle, kubeconfig};

pub struct Admin {
    /// In `system:masters`, since it must work before any role is bound.
    installer: Pair,
    pub operators: Pair,
    authority: String,
}

impl Admin {
    /// Picks both credentials from a master's identities. `pair` looks up key pairs by index.
    pub(crate) fn among(
        identities: &[Identity],
        pair: impl Fn(usize) -> Option<Pair>,
        authority: &str,
    ) -> Option<Self> {
        let operators = pair(identities.iter().position(|identity| identity.for_operators)?)?;
        Some(Self { installer: pair(0)?, operators, authority: authority.to_owned() })
    }

    /// Reads the credentials from a master's files. `None` before the install.
    pub fn installed(cluster: &Cluster, keys: &Keys, live: &Live) -> Option<Self> {
        let [authority, _] = pair_paths(&keys.cas.iter().find(|root| root.ca == Ca::Cluster)?.stem);
        cluster.masters().find_map(|master| {
            let identities = (keys.identities)(cluster, master);
            let pair = |index: usize| {
                let [certificate, key] = identities.get(index)?.home.held(master, live);
                Some(Pair {
                    certificate: Certificate::parse(&certificate?).ok()?,
                    key: Key::parse(&key?).ok()?,
                })
            };
            Self::among(&identities, pair, &String::from_utf8_lossy(live.file(master, &authority)?))
        })
    }

    pub fn credentials(&self) -> Credentials {
        let Pair { certificate, key } = &self.installer;
        Credentials {
            authority: self.authority.clone(),
            certificate: certificate.pem().to_owned(),
            key: key.pem().to_owned(),
        }
    }

    /// The same, with a new certificate for one person in place of the operators' own.
    pub fn for_person(
        self,
        (cluster, keys, live): (&Cluster, &Keys, &Live),
        subject: Subject,
        days: u32,
        now: Timestamp,
    ) -> Result<Self, pki::Error> {
        let root = keys.cas.iter().find(|root| root.ca == Ca::Cluster);
        let held = root.into_iter().flat_map(|root| cluster.masters().map(move |it| (root, it)));
        let (root, stored) = held
            .map(|(root, master)| {
                let [certificate, key] = pair_paths(&root.stem).map(|it| live.file(master, &it));
                (root, Stored { certificate, key })
            })
            .find(|(_, stored)| stored.certificate.is_some() && stored.key.is_some())
            .ok_or(pki::Error::AuthorityKeyMissing)?;
        let (names, usage, key) = (Vec::new(), Usage::Client, KeyKind::Rsa2048);
        let spec = LeafSpec { subject, names, usage, key, days };
        let leaf =
            Authority::ensure(&root.spec, stored, now)?.leaf(&spec, Stored::default(), now)?;
        Ok(Self { operators: leaf.pair, ..self })
    }

    /// The operators' kubeconfig for use outside the cluster, with the API's public name.
    pub fn kubeconfig(&self, cluster: &Cluster) -> Result<String, pki::Error> {
        let named = cluster.config.api.named_certificates.iter();
        let named =
            named.map(|named| named.authority.as_ref().unwrap_or(&named.pair.certificate).pem());
        let authority = bundle([self.authority.as_str()].into_iter().chain(named));
        let user = &self.operators.certificate.subject().common_name;
        let credential = Credential::Embedded(self.operators.clone());
        kubeconfig(&cluster.public_api_url(), &authority, user, credential)
    }
}
