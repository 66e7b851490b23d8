//! What a distro says about its keys and certificates.

use std::net::Ipv4Addr;

use cluster::{Cluster, Host, PemFile, Purpose, pair_paths};
use live::Live;
use pki::{AuthoritySpec, Credential, KeyKind, Kubeconfig, Leaf, LeafSpec, Name, Subject, Usage};
use resources::system::File;

use crate::{Served, kubeconfig};

/// All the keys and certificates that a cluster should have.
pub struct Keys {
    pub cas: Vec<CaSpec>,
    pub secrets: Vec<Secret>,
    pub served: Vec<Served>,
    /// A host's certificates. On a master, the installer itself uses the first one.
    pub identities: fn(&Cluster, &Host) -> Vec<Identity>,
    pub ca_files: fn(&Cluster, &Host) -> Vec<CaFile>,
}

impl Keys {
    /// The files in which `host` may have keys or certificates.
    pub fn paths(&self, cluster: &Cluster, host: &Host) -> Vec<String> {
        let mut paths =
            Vec::from_iter((self.identities)(cluster, host).iter().flat_map(Identity::paths));
        paths.extend((self.ca_files)(cluster, host).into_iter().map(|ca_file| ca_file.path));
        for file in [PemFile::Current, PemFile::Renewed] {
            paths.extend(Purpose::BOTH.map(|purpose| cluster.layout().kubelet_pem(purpose, file)));
        }
        if host.roles.master {
            paths.extend(self.shared_paths());
            paths.extend(self.served.iter().flat_map(|it| pair_paths(&it.stem)));
        } else if host.roles.etcd && host.survey.is_inherited() {
            let of_etcd = self.cas.iter().filter(|root| root.ca == Ca::Etcd);
            paths.extend(of_etcd.flat_map(|root| pair_paths(&root.stem)));
        }
        paths
    }

    /// The path of the key that signs service accounts' tokens.
    pub fn account_key(&self) -> Option<&'static str> {
        self.secrets.iter().find(|it| matches!(it, Secret::KeyPair { .. })).map(Secret::path)
    }

    /// The path of the secrets that login sessions are signed with, if the cluster has logins.
    pub fn session_secrets(&self) -> Option<&'static str> {
        self.secrets.iter().find(|it| matches!(it, Secret::Text { .. })).map(Secret::path)
    }

    /// The CAs and secrets, from which all else can be made again.
    pub fn shared_paths(&self) -> Vec<String> {
        let cas = self.cas.iter().flat_map(|root| pair_paths(&root.stem));
        cas.chain(self.secrets.iter().map(|secret| secret.path().to_owned())).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ca {
    Cluster,
    Etcd,
    FrontProxy,
    Aggregator,
    ServiceSigner,
    Catalog,
    /// Hawkular's servers, and those of logging, let in whoever has a certificate of their CA.
    Metrics,
    Logging,
}

/// A CA, which every master keeps as `stem.crt` and `stem.key`.
#[derive(Clone)]
pub struct CaSpec {
    pub ca: Ca,
    pub stem: String,
    pub spec: AuthoritySpec,
}

/// A secret that is generated once, and is the same on every master.
pub enum Secret {
    KeyPair {
        private: &'static str,
        public: &'static str,
    },
    Text {
        path: &'static str,
        make: fn() -> Result<String, String>,
    },
    /// The keys that encrypt Secrets. `merge` gives a file with the keys of two, of which the first's encrypt.
    KeyRing {
        path: &'static str,
        make: fn() -> Result<String, String>,
        merge: fn(&str, &str) -> Result<String, String>,
    },
}

impl Secret {
    pub(crate) fn path(&self) -> &'static str {
        match self {
            Self::KeyPair { private: path, .. }
            | Self::Text { path, .. }
            | Self::KeyRing { path, .. } => path,
        }
    }
}

/// A copy of a CA's certificate.
pub struct CaFile {
    pub path: String,
    pub ca: Ca,
    /// Whether the file also holds the CAs of the named certificates.
    pub with_named: bool,
}

impl CaFile {
    pub fn new(path: impl Into<String>, ca: Ca) -> Self {
        Self { path: path.into(), ca, with_named: false }
    }
}

/// Where a host keeps a certificate and its key.
pub enum KeyPlace {
    /// `stem.crt` and `stem.key`.
    Pair(String),
    /// Embedded in a kubeconfig for `server`.
    Kubeconfig { path: String, server: String },
    /// Both in one file, which is written once: the kubelet rotates it from then on.
    Seed(String),
}

impl KeyPlace {
    /// The files to read when deciding whether to keep the certificate.
    pub(crate) fn paths(&self) -> Vec<String> {
        match self {
            Self::Pair(stem) => pair_paths(stem).into(),
            Self::Kubeconfig { path, .. } => vec![path.clone()],
            Self::Seed(_) => Vec::new(),
        }
    }

    /// The certificate and the key as `host` has them.
    pub(crate) fn held(&self, host: &Host, live: &Live) -> [Option<Vec<u8>>; 2] {
        match self {
            Self::Pair(stem) => pair_paths(stem).map(|path| live.file(host, &path).map(Vec::from)),
            Self::Kubeconfig { path, .. } => match live.file(host, path).map(Kubeconfig::parse) {
                Some(Ok(Kubeconfig { credential: Credential::Embedded(pair), .. })) => {
                    [pair.certificate.pem(), pair.key.pem()].map(|pem| Some(pem.into()))
                }
                _ => [None, None],
            },
            Self::Seed(_) => [None, None],
        }
    }
}

/// The key's file, and then the certificate's.
pub(crate) fn pair_files(stem: &str, leaf: &Leaf, owner: &'static str) -> [File; 2] {
    let [certificate, key] = pair_paths(stem);
    let reason = leaf.reissued.as_ref().map(|reason| format!("reissued: {reason}"));
    let certificate = File::opaque(certificate, leaf.pair.certificate.pem()).because(reason);
    // A server that reads them for each connection must not be left with a new key alone.
    let partner = leaf.reissued.as_ref().map(|_| certificate.clone());
    [File::secret(key, leaf.pair.key.pem()).owner(owner).along_with(partner), certificate]
}

pub struct Identity {
    pub(crate) ca: Ca,
    pub(crate) spec: LeafSpec,
    pub(crate) home: KeyPlace,
    owner: &'static str,
    pub(crate) for_operators: bool,
    /// The kubeconfigs that embed the certificate, as (path, server).
    kubeconfigs: Vec<(String, String)>,
}

impl Identity {
    pub fn client(home: KeyPlace, ca: Ca, subject: Subject, days: u32) -> Self {
        let key =
            if matches!(home, KeyPlace::Seed(_)) { KeyKind::EcdsaP256 } else { KeyKind::Rsa2048 };
        let spec = LeafSpec { subject, names: Vec::new(), usage: Usage::Client, key, days };
        let kubeconfigs = match &home {
            KeyPlace::Kubeconfig { path, server } => vec![(path.clone(), server.clone())],
            KeyPlace::Pair(_) | KeyPlace::Seed(_) => Vec::new(),
        };
        Self { ca, spec, home, owner: "root", for_operators: false, kubeconfigs }
    }

    /// A kubelet's first certificate, as if it had asked for it itself.
    pub fn of_kubelet(cluster: &Cluster, host: &Host, purpose: Purpose) -> Self {
        let subject = Subject::new(format!("system:node:{}", host.node_name), ["system:nodes"]);
        let place = KeyPlace::Seed(cluster.layout().kubelet_pem(purpose, PemFile::First));
        let client = Self::client(place, Ca::Cluster, subject, cluster.config.lifetimes.node);
        match purpose {
            Purpose::Client => client,
            Purpose::Server => client
                .of_host(Usage::Server, &host.node_name, host.ip)
                .named(Usage::Server, host.ips().map(Name::Ip)),
        }
    }

    pub fn named(mut self, usage: Usage, names: impl IntoIterator<Item = Name>) -> Self {
        self.spec.usage = usage;
        for name in names {
            if !self.spec.names.contains(&name) {
                self.spec.names.push(name);
            }
        }
        self
    }

    pub fn of_host(self, usage: Usage, name: &str, ip: Ipv4Addr) -> Self {
        self.named(usage, [Name::Ip(ip.into()), Name::parse(name)])
    }

    pub fn owner(self, owner: &'static str) -> Self {
        Self { owner, ..self }
    }

    /// Marks the identity that `install kubeconfig` prints.
    pub fn for_operators(self) -> Self {
        Self { for_operators: true, ..self }
    }

    pub fn kubeconfig(mut self, path: impl Into<String>, server: impl Into<String>) -> Self {
        self.kubeconfigs.push((path.into(), server.into()));
        self
    }

    /// The files to read when deciding whether to keep the certificate and its kubeconfigs.
    pub(crate) fn paths(&self) -> Vec<String> {
        let kubeconfigs = self.kubeconfigs.iter().map(|(path, _)| path.clone());
        self.home.paths().into_iter().chain(kubeconfigs).collect()
    }

    /// Without `live`, each kubeconfig is written anew.
    pub(crate) fn files(
        &self,
        leaf: Leaf,
        authority: &str,
        host: &Host,
        live: Option<&Live>,
    ) -> Result<Vec<File>, pki::Error> {
        let (certificate, key) = (leaf.pair.certificate.pem(), leaf.pair.key.pem());
        let mut files = match &self.home {
            KeyPlace::Seed(path) => vec![File::secret(path, format!("{certificate}{key}")).seed()],
            KeyPlace::Kubeconfig { .. } => Vec::new(),
            KeyPlace::Pair(stem) => pair_files(stem, &leaf, self.owner).into(),
        };
        for (path, server) in &self.kubeconfigs {
            // An equivalent kubeconfig is kept as it is, since it may hold other contexts too.
            let (user, pair) = (&self.spec.subject.common_name, leaf.pair.clone());
            let text = match live
                .and_then(|it| it.file(host, path))
                .filter(|it| says(it, server, authority, &leaf))
            {
                Some(held) => String::from_utf8_lossy(held).into_owned(),
                None => kubeconfig(server, authority, user, Credential::Embedded(pair))?,
            };
            files.push(File::secret(path, text));
        }
        Ok(files)
    }
}

fn says(kubeconfig: &[u8], server: &str, authority: &str, leaf: &Leaf) -> bool {
    let Ok(held) = Kubeconfig::parse(kubeconfig) else { return false };
    let Credential::Embedded(pair) = &held.credential else { return false };
    held.server == server
        && held.authority.contains(authority.trim())
        && pair.is_matched()
        && pair.certificate.same_as(&leaf.pair.certificate)
}
