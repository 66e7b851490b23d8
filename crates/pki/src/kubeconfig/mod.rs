//! Kubeconfigs of one cluster and one user.

mod document;

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};

use self::document::{Cluster, Context, Document, NamedCluster, NamedContext, NamedUser, User};
use crate::{Certificate, Error, Key, Pair};

const NAMESPACE: &str = "default";

#[derive(Clone)]
pub enum Credential {
    Embedded(Pair),
    /// Paths on the host that uses the kubeconfig.
    Files {
        certificate: String,
        key: String,
    },
    Token(String),
}

#[derive(Clone, Debug)]
pub struct Kubeconfig {
    pub server: String,
    /// The CAs to trust, as PEM. Always embedded.
    pub authority: String,
    pub cluster_name: String,
    pub user_name: String,
    pub credential: Credential,
}

impl Kubeconfig {
    /// The same text for the same values, with one context, named as `oc` names them.
    pub fn to_yaml(&self) -> Result<String, Error> {
        let context_name = format!("{NAMESPACE}/{}/{}", self.cluster_name, self.user_name);
        let cluster = Cluster {
            server: self.server.clone(),
            certificate_authority_data: Some(BASE64_STANDARD.encode(&self.authority)),
        };
        let context = Context {
            cluster: self.cluster_name.clone(),
            user: self.user_name.clone(),
            namespace: NAMESPACE.into(),
        };
        let document = Document {
            api_version: "v1".into(),
            kind: "Config".into(),
            clusters: vec![NamedCluster { name: self.cluster_name.clone(), cluster }],
            users: vec![NamedUser {
                name: self.user_name.clone(),
                user: self.credential.to_user(),
            }],
            contexts: vec![NamedContext { name: context_name.clone(), context }],
            current_context: context_name,
        };
        serde_yaml::to_string(&document).map_err(|_| Error::MalformedKubeconfig)
    }

    /// Reads the current context, whose CA must be embedded.
    pub fn parse(yaml: &[u8]) -> Result<Kubeconfig, Error> {
        use Error::IncompleteKubeconfig as Lacks;

        // The parser's own message may quote a secret.
        let document: Document =
            serde_yaml::from_slice(yaml).map_err(|_| Error::MalformedKubeconfig)?;
        let context =
            document.contexts.into_iter().find(|entry| entry.name == document.current_context);
        let context = context.ok_or(Lacks("current context"))?.context;
        let cluster = document.clusters.into_iter().find(|entry| entry.name == context.cluster);
        let cluster = cluster.ok_or(Lacks("cluster for its current context"))?.cluster;
        let user = document.users.into_iter().find(|entry| entry.name == context.user);
        let user = user.ok_or(Lacks("user for its current context"))?.user;
        Ok(Kubeconfig {
            server: cluster.server,
            authority: decode(&cluster.certificate_authority_data.ok_or(Lacks("embedded CA"))?)?,
            cluster_name: context.cluster,
            user_name: context.user,
            credential: Credential::from_user(user)?,
        })
    }
}

impl Credential {
    fn to_user(&self) -> User {
        let mut user = User::default();
        match self {
            Self::Embedded(pair) => {
                user.client_certificate_data = Some(BASE64_STANDARD.encode(pair.certificate.pem()));
                user.client_key_data = Some(BASE64_STANDARD.encode(pair.key.pem()));
            }
            Self::Files { certificate, key } => {
                user.client_certificate = Some(certificate.clone());
                user.client_key = Some(key.clone());
            }
            Self::Token(token) => user.token = Some(token.clone()),
        }
        user
    }

    fn from_user(user: User) -> Result<Self, Error> {
        if let Some((certificate, key)) = user.client_certificate_data.zip(user.client_key_data) {
            let certificate = Certificate::parse(decode(&certificate)?.as_bytes())?;
            Ok(Self::Embedded(Pair { certificate, key: Key::parse(decode(&key)?.as_bytes())? }))
        } else if let Some((certificate, key)) = user.client_certificate.zip(user.client_key) {
            Ok(Self::Files { certificate, key })
        } else {
            user.token
                .map(Self::Token)
                .ok_or(Error::IncompleteKubeconfig("client certificate or token"))
        }
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Embedded(pair) => f.debug_tuple("Embedded").field(pair).finish(),
            Self::Files { certificate, key } => {
                f.debug_struct("Files").field("certificate", certificate).field("key", key).finish()
            }
            Self::Token(_) => f.debug_tuple("Token").finish_non_exhaustive(),
        }
    }
}

fn decode(data: &str) -> Result<String, Error> {
    let text = BASE64_STANDARD.decode(data).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    text.ok_or(Error::Damaged("kubeconfig's embedded data"))
}
