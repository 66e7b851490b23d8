//! The certificates of logging. Elasticsearch's image gives each client its rights by its subject.

use cluster::Cluster;
use distros::Context;
use engine::Resources;
use manifests::{objects, pod};
use pki::{Certificate, Name, certificates_in, jks};
use resources::Result;
use serde_json::Value;
use trust::{Ca, Served};

use super::{STACK, elasticsearch::SERVICE};
use crate::app::Draft;

/// The image's scripts have these built in.
pub(super) const KEY_PASSWORD: &str = "kspass";
pub(super) const TRUST_PASSWORD: &str = "tspass";
pub(super) const ADMIN: &str = "system.admin";
pub(super) const UNIT: [&str; 2] = ["Logging", "OpenShift"];
/// By this name in a certificate, Search Guard tells a server from a client.
const SERVER_MARK: [u64; 6] = [1, 2, 3, 4, 5, 5];

fn certificate(cluster: &Cluster, name: &str, names: &[String]) -> Served {
    STACK.certificate(cluster, Ca::Logging, name, names).of_unit(UNIT[0], UNIT[1])
}

/// What Elasticsearch shows its peers, and its clients.
fn servers(cluster: &Cluster) -> [Served; 2] {
    let names = [&STACK.names_of(SERVICE)[..], &["localhost".into(), "127.0.0.1".into()]].concat();
    let peer = certificate(cluster, "elasticsearch", &names).as_peer();
    [peer.also_named(Name::Registered(SERVER_MARK.into())), certificate(cluster, SERVICE, &names)]
}

/// What Kibana's proxy shows the router.
pub(super) fn proxy(cluster: &Cluster) -> Served {
    certificate(cluster, "kibana-internal", &STACK.names_of("logging-kibana"))
}

pub(super) fn all(cluster: &Cluster) -> Vec<Served> {
    let clients = Client::ALL.map(|it| it.certificate(cluster));
    let others = [certificate(cluster, ADMIN, &[]), proxy(cluster)];
    clients.into_iter().chain(servers(cluster)).chain(others).collect()
}

type Files = Vec<(&'static str, Vec<u8>)>;

/// The files of Elasticsearch's Secret, and a text that changes with them.
pub(super) fn of_elasticsearch(context: &Context) -> Result<(Files, String)> {
    let Context { cluster, trust, .. } = context;
    let [peer, http] = servers(cluster);
    let pairs = [
        trust.served(&peer)?,
        trust.served(&http)?,
        trust.served(&certificate(cluster, ADMIN, &[]))?,
    ];
    let issuer = Certificate::parse(trust.signer(Ca::Logging).as_bytes())?;
    let [peer, http, admin] = pairs.map(|it| jks::key_store(it, &issuer, KEY_PASSWORD));
    let trusted = trust.authority(Ca::Logging);
    let store = jks::trust_store(&certificates_in(trusted.as_bytes()), TRUST_PASSWORD);
    let files = vec![
        ("searchguard.key", peer),
        ("searchguard.truststore", store.clone()),
        ("key", http),
        ("truststore", store),
        ("admin.jks", admin),
        ("admin-cert", pairs[2].certificate.pem().into()),
        ("admin-key", pairs[2].key.pem().into()),
        ("admin-ca", trusted.into()),
    ];
    Ok((files, pairs.map(|it| it.certificate.pem()).concat() + trusted))
}

/// A program that talks to Elasticsearch.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Client {
    Curator,
    Fluentd,
    Kibana,
}

impl Client {
    const ALL: [Self; 3] = [Self::Curator, Self::Fluentd, Self::Kibana];

    /// That of its workload, its Secret and its ConfigMap.
    pub fn name(self) -> String {
        format!("logging-{self}")
    }

    pub fn account(self) -> String {
        format!("aggregated-logging-{self}")
    }

    fn folder(self) -> &'static str {
        match self {
            Self::Curator => "/etc/curator/keys",
            Self::Fluentd => "/etc/fluent/keys",
            Self::Kibana => "/etc/kibana/keys",
        }
    }

    fn certificate(self, cluster: &Cluster) -> Served {
        certificate(cluster, &format!("system.logging.{self}"), &[])
    }

    /// Its account and its Secret, and a text that changes with that.
    pub fn identity(self, context: &Context) -> Result<(Resources, String)> {
        let pair = context.trust.served(&self.certificate(context.cluster))?;
        let (own, trusted) = (pair.certificate.pem(), context.trust.authority(Ca::Logging));
        let files = [("cert", own), ("key", pair.key.pem()), ("ca", trusted)];
        let objects = [
            objects::service_account(STACK.namespace, &self.account()),
            objects::secret(STACK.namespace, &self.name(), &files),
        ];
        Ok((STACK.own(objects), [own, trusted].concat()))
    }

    /// Mounts that Secret in the container that has the program's name.
    pub fn with_keys(self, draft: Draft) -> Draft {
        let source = serde_json::json!({ "secret": { "secretName": self.name() } });
        draft.mount_in(Some(&self.to_string()), "keys", self.folder(), source)
    }

    /// How it reaches Elasticsearch, in variables that begin with `prefix`.
    pub fn environment(self, prefix: &str) -> [Value; 5] {
        let file = |name| format!("{}/{name}", self.folder());
        [
            ("HOST", SERVICE.to_owned()),
            ("PORT", super::elasticsearch::PORT.to_string()),
            ("CLIENT_CERT", file("cert")),
            ("CLIENT_KEY", file("key")),
            ("CA", file("ca")),
        ]
        .map(|(name, value)| pod::variable(format!("{prefix}_{name}"), value))
    }
}
