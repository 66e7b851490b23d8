//! What a plane says about its keys and certificates.

use std::net::Ipv4Addr;

use cluster::Host;
use pki::{AuthoritySpec, Credential, KeyKind, Kubeconfig, Leaf, LeafSpec, Name, Subject, Usage};
use resources::system::File;

use super::kubeconfig;
use crate::Stored;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Ca {
    Cluster,
    Etcd,
    FrontProxy,
    Aggregator,
    ServiceSigner,
    Catalog,
}

/// A CA, which every master keeps as `stem.crt` and `stem.key`.
pub(crate) struct Root {
    pub(crate) ca: Ca,
    pub(crate) stem: String,
    pub(crate) spec: AuthoritySpec,
}

/// Made once, and the same on every master.
pub(crate) enum Secret {
    KeyPair { private: &'static str, public: &'static str },
    Text { path: &'static str, make: fn() -> Result<String, String> },
}

impl Secret {
    pub(super) fn path(&self) -> &'static str {
        match self {
            Self::KeyPair { private: path, .. } | Self::Text { path, .. } => path,
        }
    }
}

/// A copy of a CA's certificate.
pub(crate) struct Anchor {
    pub(crate) path: String,
    pub(crate) ca: Ca,
    /// Followed by the CAs of the named certificates.
    pub(crate) with_named: bool,
}

impl Anchor {
    pub(crate) fn new(path: impl Into<String>, ca: Ca) -> Self {
        Self { path: path.into(), ca, with_named: false }
    }
}

/// Where a host keeps a certificate and its key.
pub(crate) enum Home {
    /// `stem.crt` and `stem.key`.
    Pair(String),
    /// Embedded in a kubeconfig for `server`.
    Kubeconfig { path: String, server: String },
    /// Both in one file, which is written once: the kubelet rotates it from then on.
    Seed(String),
}

impl Home {
    /// What is read to decide whether to keep it.
    pub(super) fn paths(&self) -> Vec<String> {
        match self {
            Self::Pair(stem) => pair_paths(stem).into(),
            Self::Kubeconfig { path, .. } => vec![path.clone()],
            Self::Seed(_) => Vec::new(),
        }
    }

    /// The certificate and the key as `host` has them.
    pub(super) fn held(&self, host: &Host, stored: &Stored) -> [Option<Vec<u8>>; 2] {
        match self {
            Self::Pair(stem) => pair_paths(stem).map(|path| stored.get(host, &path).map(Vec::from)),
            Self::Kubeconfig { path, .. } => match stored.get(host, path).map(Kubeconfig::parse) {
                Some(Ok(Kubeconfig { credential: Credential::Embedded(pair), .. })) => {
                    [pair.certificate.pem(), pair.key.pem()].map(|pem| Some(pem.into()))
                }
                _ => [None, None],
            },
            Self::Seed(_) => [None, None],
        }
    }
}

pub(crate) fn pair_paths(stem: &str) -> [String; 2] {
    [format!("{stem}.crt"), format!("{stem}.key")]
}

/// The key, and then the certificate.
pub(super) fn pair_files(stem: &str, leaf: &Leaf, owner: &'static str) -> [File; 2] {
    let [certificate, key] = pair_paths(stem);
    let reason = leaf.reissued.as_ref().map(|reason| format!("reissued: {reason}"));
    [
        File::secret(key, leaf.pair.key.pem()).owner(owner),
        File::opaque(certificate, leaf.pair.certificate.pem()).because(reason),
    ]
}

pub(crate) struct Identity {
    pub(super) ca: Ca,
    pub(super) spec: LeafSpec,
    pub(super) home: Home,
    owner: &'static str,
    pub(super) for_operators: bool,
    /// Kubeconfigs that embed it: each a path and a server.
    kubeconfigs: Vec<(String, String)>,
}

impl Identity {
    pub(crate) fn client(home: Home, ca: Ca, subject: Subject, days: u32) -> Self {
        let key = if matches!(home, Home::Seed(_)) { KeyKind::EcdsaP256 } else { KeyKind::Rsa2048 };
        let spec = LeafSpec { subject, names: Vec::new(), usage: Usage::Client, key, days };
        let kubeconfigs = match &home {
            Home::Kubeconfig { path, server } => vec![(path.clone(), server.clone())],
            Home::Pair(_) | Home::Seed(_) => Vec::new(),
        };
        Self { ca, spec, home, owner: "root", for_operators: false, kubeconfigs }
    }

    pub(crate) fn named(mut self, usage: Usage, names: impl IntoIterator<Item = Name>) -> Self {
        self.spec.usage = usage;
        for name in names {
            if !self.spec.names.contains(&name) {
                self.spec.names.push(name);
            }
        }
        self
    }

    pub(crate) fn of_host(self, usage: Usage, name: &str, ip: Ipv4Addr) -> Self {
        self.named(usage, [Name::Ip(ip.into()), Name::parse(name)])
    }

    pub(crate) fn owner(self, owner: &'static str) -> Self {
        Self { owner, ..self }
    }

    /// The one that `install kubeconfig` prints.
    pub(crate) fn for_operators(self) -> Self {
        Self { for_operators: true, ..self }
    }

    pub(crate) fn kubeconfig(mut self, path: impl Into<String>, server: impl Into<String>) -> Self {
        self.kubeconfigs.push((path.into(), server.into()));
        self
    }

    /// What is read to decide what to keep.
    pub(super) fn paths(&self) -> Vec<String> {
        self.home
            .paths()
            .into_iter()
            .chain(self.kubeconfigs.iter().map(|(path, _)| path.clone()))
            .collect()
    }

    pub(super) fn files(
        &self,
        leaf: Leaf,
        authority: &str,
        host: &Host,
        stored: &Stored,
    ) -> Result<Vec<File>, pki::Error> {
        let (certificate, key) = (leaf.pair.certificate.pem(), leaf.pair.key.pem());
        let mut files = match &self.home {
            Home::Seed(path) => vec![File::secret(path, format!("{certificate}{key}")).seed()],
            Home::Kubeconfig { .. } => Vec::new(),
            Home::Pair(stem) => pair_files(stem, &leaf, self.owner).into(),
        };
        for (path, server) in &self.kubeconfigs {
            // One that says the same may hold other contexts too.
            let text =
                match stored.get(host, path).filter(|held| says(held, server, authority, &leaf)) {
                    Some(held) => String::from_utf8_lossy(held).into_owned(),
                    None => kubeconfig(
                        server,
                        authority,
                        &self.spec.subject.common_name,
                        Credential::Embedded(leaf.pair.clone()),
                    )?,
                };
            files.push(File::secret(path, text));
        }
        Ok(files)
    }
}

fn says(kubeconfig: &[u8], server: &str, authority: &str, leaf: &Leaf) -> bool {
    let Ok(Kubeconfig {
        server: named,
        authority: trusted,
        credential: Credential::Embedded(pair),
        ..
    }) = Kubeconfig::parse(kubeconfig)
    else {
        return false;
    };
    named == server
        && trusted.contains(authority.trim())
        && pair.is_matched()
        && pair.certificate.same_as(&leaf.pair.certificate)
}
