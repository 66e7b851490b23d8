//! Approving a kubelet's first certificate requests, and nobody else's.

use async_trait::async_trait;
use base64::{Engine as _, prelude::BASE64_STANDARD};
use pki::{Credential, Csr, Key, Kubeconfig, Subject};
use serde_json::{Value, json};

use super::{is_current, items, text};
use crate::{
    Action, Actor, Change, Condition, Name, Probe, Progress, Resource, Result, Rewritten,
    system::Process, wait,
};

/// A host's kubelet has its client and serving certificates. The masters approve their renewals.
pub struct CsrApproval {
    /// The API path of CertificateSigningRequests, which differs between releases.
    pub requests: &'static str,
    pub node: String,
    /// The names and addresses that the inventory gives the node.
    pub names: Vec<String>,
    /// The variable that gives it more.
    pub names_variable: &'static str,
    pub bootstrapper: Bootstrapper,
    /// The paths of the kubelet's two certificates.
    pub client: String,
    pub serving: String,
    /// Whether the second may be missing, as the kubelet asks for it only later.
    pub serves_later: bool,
    pub kubelet: Process,
}

/// How a kubelet authenticates before it has a certificate. Anyone with such a credential can
/// request any node's name, so something on the host must prove that the CSR is this host's.
#[derive(Clone, Copy)]
pub enum Bootstrapper {
    /// With a token of its own, which is in this kubeconfig.
    Token { kubeconfig: &'static str },
    /// As a user that all nodes share. The kubelet keeps the pending CSR's key in the file `key`,
    /// unless it reuses the key of its last certificate.
    Shared { user: &'static str, key: &'static str },
}

/// Evidence, read from the host, that a CSR for a client certificate came from its kubelet.
enum Proof {
    User(String),
    Keys { user: &'static str, keys: Vec<Key> },
}

impl Proof {
    fn covers(&self, requester: &str, csr: &Csr) -> bool {
        match self {
            Self::User(user) => requester == user,
            Self::Keys { user, keys } => requester == *user && keys.iter().any(|it| csr.is_for(it)),
        }
    }
}

#[derive(Default)]
pub struct Requests {
    has_client: bool,
    has_serving: bool,
    approvable: Vec<Value>,
    /// Why the last request in this node's name is not approved.
    refused: Option<String>,
}

impl CsrApproval {
    fn user(&self) -> String {
        format!("system:node:{}", self.node)
    }

    async fn proof(&self, client: &[u8], probe: &Probe) -> Result<Option<Proof>> {
        Ok(match self.bootstrapper {
            Bootstrapper::Token { kubeconfig } => {
                match Kubeconfig::parse(&probe.file(kubeconfig).await?.content) {
                    Ok(Kubeconfig { credential: Credential::Token(token), .. }) => token
                        .split_once('.')
                        .map(|(id, _)| Proof::User(format!("system:bootstrap:{id}"))),
                    _ => None,
                }
            }
            Bootstrapper::Shared { user, key } => {
                let kept = probe.file(key).await?.content;
                let keys = [&kept[..], client].into_iter().filter_map(|it| Key::parse(it).ok());
                Some(Proof::Keys { user, keys: keys.collect() })
            }
        })
    }

    /// Why a request in this node's name must not be approved.
    fn objection(&self, spec: &Value, csr: &Csr, proof: Option<&Proof>) -> Option<String> {
        let mut purposes = Vec::from_iter(items(&spec["usages"]).iter().map(|it| text(it, "")));
        purposes.retain(|it| !["digital signature", "key encipherment"].contains(it));
        let (requester, signer) = (text(spec, "/username"), text(spec, "/signerName"));
        if csr.subject != Subject::new(self.user(), ["system:nodes"]) || csr.has_other_names {
            return Some("it asks for an identity other than the node's".into());
        }
        // OpenShift's requests name no signer.
        match (&purposes[..], signer) {
            (["client auth"], "" | "kubernetes.io/kube-apiserver-client-kubelet") => {
                if !csr.names.is_empty() {
                    return Some("a client certificate needs no host names".into());
                }
                (!proof.is_some_and(|proof| proof.covers(requester, csr)))
                    .then(|| format!("it was made by {requester}, and not by this host's kubelet"))
            }
            (["server auth"], "" | "kubernetes.io/kubelet-serving") => {
                if requester != self.user() {
                    return Some(format!("it was made by {requester}"));
                }
                let is_given = |name: &pki::Name| {
                    self.names.iter().any(|it| pki::Name::parse(it).to_string() == name.to_string())
                };
                let other = csr.names.iter().find(|name| !is_given(name))?;
                Some(format!(
                    "the inventory does not give this host the name or address {other}; if it is the host's, add it to {}",
                    self.names_variable
                ))
            }
            (["client auth" | "server auth"], _) => Some(format!("it is for the signer {signer}")),
            _ => Some(format!("it asks for {}", purposes.join(", "))),
        }
    }

    async fn approve(&self, request: &Value, actor: &Actor) -> Result<()> {
        let mut approved = request.clone();
        let approval = json!({ "type": "Approved", "status": "True", "reason": "InventoryHost", "message": "Matches a host of the inventory." });
        if let Some(fields) = approved.as_object_mut() {
            fields.insert("status".into(), json!({ "conditions": [approval] }));
        }
        let path = format!("{}/{}/approval", self.requests, text(request, "/metadata/name"));
        actor.api()?.put_unless_changed(&path, &approved).await
    }

    async fn progress(&self, state: &Requests, probe: &Probe) -> Result<Progress> {
        let lacks = match (state.has_client, state.has_serving) {
            (true, true) => return Ok(Progress::Met),
            (true, false) => "serving",
            (false, _) => "client",
        };
        let refused = state.refused.as_ref().map(|why| format!("; {why}")).unwrap_or_default();
        let pending = Progress::Pending(format!("it has no {lacks} certificate yet{refused}"));
        Ok(self.kubelet.crash(probe).await?.unwrap_or(pending))
    }
}

impl Resource for CsrApproval {
    type State = Requests;

    fn name(&self) -> Name {
        Name::new("certificates", format!("of the kubelet {}", self.node))
    }

    async fn observe(&self, probe: &Probe) -> Result<Requests> {
        let (client, serving) =
            tokio::try_join!(probe.file(&self.client), probe.file(&self.serving))?;
        let mut state = Requests {
            has_client: is_current(&client),
            has_serving: is_current(&serving) || self.serves_later,
            ..Requests::default()
        };
        if state.has_client && state.has_serving {
            return Ok(state);
        }
        let list = probe.get_or_null(self.requests).await?;
        let proof =
            if state.has_client { None } else { self.proof(&client.content, probe).await? };
        for request in
            items(&list).iter().filter(|it| items(&it["status"]["conditions"]).is_empty())
        {
            let pem = BASE64_STANDARD.decode(text(request, "/spec/request")).unwrap_or_default();
            let csr = Csr::parse(&pem).ok();
            let Some(csr) = csr.filter(|csr| csr.subject.common_name == self.user()) else {
                continue;
            };
            match self.objection(&request["spec"], &csr, proof.as_ref()) {
                None => state.approvable.push(request.clone()),
                Some(why) => {
                    state.refused =
                        Some(format!("{} is not approved: {why}", text(request, "/metadata/name")))
                }
            }
        }
        Ok(state)
    }

    fn diff(&self, state: &Requests, rewritten: &Rewritten) -> Result<Option<Change>> {
        // No approval is needed if an earlier step of this run renews the expired certificate.
        let is_admitted = (state.has_client || rewritten.contains(&self.client))
            && (state.has_serving || rewritten.contains(&self.serving));
        Ok((!is_admitted).then(|| Change::new(Action::Create, "approve its requests")))
    }

    async fn apply(&self, _: &Requests, actor: &Actor) -> Result<()> {
        let approve_all = || async {
            let state = self.observe(actor.probe()).await?;
            for request in &state.approvable {
                self.approve(request, actor).await?;
            }
            self.progress(&state, actor.probe()).await
        };
        wait::poll(self, actor, approve_all).await
    }
}

#[async_trait]
impl Condition for CsrApproval {
    fn name(&self) -> String {
        "the kubelet's certificates".into()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        self.progress(&self.observe(probe).await?, probe).await
    }

    async fn evidence(&self, probe: &Probe) -> String {
        self.kubelet.logs(probe).await
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    const NODE: &str = "system:node:n1";

    /// A request with this organization and these names, and its key.
    fn request(organization: &str, names: &str) -> (Csr, Key) {
        let mut openssl = Command::new("openssl");
        openssl.args("req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes".split(' '));
        openssl.args(["-keyout", "-", "-subj", &format!("/O={organization}/CN={NODE}")]);
        if !names.is_empty() {
            openssl.args(["-addext", &format!("subjectAltName={names}")]);
        }
        let pem = openssl.output().unwrap().stdout;
        (Csr::parse(&pem).unwrap(), Key::parse(&pem).unwrap())
    }

    fn approves(spec: &Value, csr: &Csr, proof: Option<&Proof>) -> bool {
        let admission = CsrApproval {
            requests: "",
            node: "n1".into(),
            names: vec!["n1".into(), "192.0.2.1".into()],
            names_variable: "",
            bootstrapper: Bootstrapper::Token { kubeconfig: "" },
            client: String::new(),
            serving: String::new(),
            serves_later: false,
            kubelet: Process::Unit("kubelet".into()),
        };
        admission.objection(spec, csr, proof).is_none()
    }

    fn spec(requester: &str, usage: &str) -> Value {
        json!({ "username": requester, "usages": ["digital signature", usage] })
    }

    #[test]
    fn only_the_hosts_own_requests_are_approved() {
        let (nodes, token) = ("system:nodes", "system:bootstrap:own");
        for case @ (requester, organization, usage, names, approved) in [
            (token, nodes, "client auth", "", true),
            (NODE, nodes, "server auth", "DNS:n1,IP:192.0.2.1", true),
            ("system:bootstrap:other", nodes, "client auth", "", false),
            (token, "system:masters", "client auth", "", false),
            (token, nodes, "client auth", "DNS:n1", false),
            (token, nodes, "server auth", "DNS:n1", false),
            ("system:node:n2", nodes, "server auth", "DNS:n1", false),
            (NODE, nodes, "server auth", "DNS:kubernetes.default", false),
            (NODE, nodes, "server auth", "IP:192.0.2.2", false),
            (NODE, nodes, "cert sign", "", false),
        ] {
            let (csr, proof) = (request(organization, names).0, Proof::User(token.into()));
            assert_eq!(approves(&spec(requester, usage), &csr, Some(&proof)), approved, "{case:?}");
        }
        let mut elsewhere = spec(NODE, "server auth");
        elsewhere["signerName"] = "example.com/other".into();
        assert!(!approves(&elsewhere, &request(nodes, "DNS:n1").0, None));
    }

    #[test]
    fn a_credential_that_nodes_share_counts_only_with_the_hosts_key() {
        let [(own, key), (other, _)] = [(); 2].map(|()| request("system:nodes", ""));
        let (spec, proof) =
            (spec("shared", "client auth"), Proof::Keys { user: "shared", keys: vec![key] });
        assert!(approves(&spec, &own, Some(&proof)));
        assert!(!approves(&spec, &other, Some(&proof)));
        assert!(!approves(&spec, &own, None));
    }
}
