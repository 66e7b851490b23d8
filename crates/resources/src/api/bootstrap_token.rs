//! A short-lived bootstrap token, made only for a kubelet that has no certificate.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use host::sh;
use jiff::{SignedDuration, Timestamp};
use pki::{Credential, Kubeconfig};
use serde_json::json;

use super::{Object, decoded, is_current};
use crate::{Action, Actor, Change, Name, Probe, Resource, Result, Rewritten, system::File};

const LIFETIME: SignedDuration = SignedDuration::from_mins(30);
/// A token with less time left than this is replaced, as it may expire before the node joins.
const MARGIN: SignedDuration = SignedDuration::from_mins(10);

pub struct BootstrapToken {
    pub node: String,
    /// The group that the token's bearer is in.
    pub group: &'static str,
    /// The path of the kubelet's certificate. While that is valid, no token is needed.
    pub certificate: String,
    /// The kubeconfig that the token is written to, followed by its server and CA.
    pub path: &'static str,
    pub server: String,
    pub authority: String,
    pub kubelet_unit: &'static str,
}

impl BootstrapToken {
    /// When the token in this kubeconfig expires, if the API still knows it.
    async fn expiry(&self, kubeconfig: &[u8], probe: &Probe) -> Result<Option<Timestamp>> {
        let kubeconfig =
            Kubeconfig::parse(kubeconfig).ok().filter(|held| held.server == self.server);
        let Some(Kubeconfig { credential: Credential::Token(token), .. }) = kubeconfig else {
            return Ok(None);
        };
        let id: String = token.chars().take_while(char::is_ascii_alphanumeric).collect();
        let path = format!("/api/v1/namespaces/kube-system/secrets/bootstrap-token-{id}");
        let secret = probe.get_or_null(&path).await?;
        Ok(decoded(&secret, "expiration").parse().ok())
    }
}

impl Resource for BootstrapToken {
    /// Whether the kubelet has a certificate, or a token to get one with.
    type State = bool;

    fn name(&self) -> Name {
        Name::new("bootstrap token", format!("for {}", self.node))
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        let (certificate, kubeconfig) =
            tokio::try_join!(probe.file(&self.certificate), probe.file(self.path))?;
        if is_current(&certificate) {
            return Ok(true);
        }
        let expiry = self.expiry(&kubeconfig.content, probe).await?;
        Ok(expiry.is_some_and(|expiry| expiry.duration_since(Timestamp::now()) > MARGIN))
    }

    fn diff(&self, admitted: &bool, rewritten: &Rewritten) -> Result<Option<Change>> {
        // No token is needed if an earlier step of this run renews the expired certificate.
        let admitted = *admitted || rewritten.contains(&self.certificate);
        let detail = || format!("in {}, valid for {} minutes", self.path, LIFETIME.as_mins());
        Ok((!admitted).then(|| Change::new(Action::Create, detail())))
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        let (id, secret) = (pki::random_token(6)?, pki::random_token(16)?);
        let expiry = Timestamp::now().checked_add(LIFETIME).unwrap_or(Timestamp::MAX);
        let data = |value: &str| BASE64_STANDARD.encode(value);
        let token = Object::new(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "type": "bootstrap.kubernetes.io/token",
            "metadata": { "namespace": "kube-system", "name": format!("bootstrap-token-{id}") },
            "data": {
                "description": data(&format!("Lets {} join", self.node)),
                "token-id": data(&id),
                "token-secret": data(&secret),
                "expiration": data(&format!("{expiry:.0}")),
                "usage-bootstrap-authentication": data("true"),
                "auth-extra-groups": data(self.group),
            },
        }));
        token.apply(&None, actor).await?;
        let kubeconfig = Kubeconfig {
            server: self.server.clone(),
            authority: self.authority.clone(),
            cluster_name: "cluster".into(),
            user_name: "bootstrap".into(),
            credential: Credential::Token(format!("{id}.{secret}")),
        };
        // A kubelet that is running read the old token when it started.
        let restart =
            sh!("! systemctl -q is-active {0} || systemctl restart {0}", self.kubelet_unit);
        let write = File::secret(self.path, kubeconfig.to_yaml()?).write();
        actor.run(write.then(restart)).await.map(drop)
    }
}
