//! Approving a kubelet's certificate requests, and nobody else's.

use std::net::IpAddr;

use async_trait::async_trait;
use base64::{Engine as _, prelude::BASE64_STANDARD};
use host::{Output, Script, sh};
use pki::{Csr, Subject};
use serde_json::{Value, json};

use super::{is_current, items, text};
use crate::{
    Action, Actor, Change, Condition, Name, Probe, Progress, Query, Resource, Result, Rewritten,
    system::Process, wait,
};

/// A host's kubelet has its client and serving certificates, and no request of its is pending.
pub struct Admission {
    /// The API path of the requests, which differs between releases.
    pub requests: &'static str,
    pub node: String,
    /// Other names by which the host may serve.
    pub aliases: Vec<String>,
    /// The group or user that a kubelet asks as before it has a certificate.
    pub bootstrapper: &'static str,
    /// The paths of the certificates that it uses.
    pub client: String,
    pub serving: String,
    pub kubelet: Process,
}

#[derive(Default)]
pub struct Requests {
    has_client: bool,
    has_serving: bool,
    approvable: Vec<Value>,
    /// Why the last request in this node's name is not approved.
    refused: Option<String>,
}

struct Addresses;

impl Query for Addresses {
    type Answer = Vec<IpAddr>;

    fn script(&self) -> Script {
        sh!("ip -o address show")
    }

    fn answer(&self, output: Output) -> Result<Vec<IpAddr>> {
        let address = |line: &str| line.split_whitespace().nth(3)?.split('/').next()?.parse().ok();
        Ok(self.script().check(output)?.text().lines().filter_map(address).collect())
    }
}

impl Admission {
    fn user(&self) -> String {
        format!("system:node:{}", self.node)
    }

    /// Why a request in this node's name must not be approved.
    fn objection(
        &self,
        spec: &Value,
        csr: &Csr,
        has_client: bool,
        addresses: &[IpAddr],
    ) -> Option<String> {
        let usages: Vec<_> = items(&spec["usages"]).iter().map(|usage| text(usage, "")).collect();
        let purposes: Vec<_> = usages
            .into_iter()
            .filter(|usage| !["digital signature", "key encipherment"].contains(usage))
            .collect();
        let requester = text(spec, "/username");
        let from_node = requester == self.user();
        let from_bootstrapper = requester == self.bootstrapper
            || items(&spec["groups"]).contains(&self.bootstrapper.into());
        let is_ours = |name: &&pki::Name| match name {
            // 3.11's kubelet adds an empty name.
            pki::Name::Dns(name) => {
                name.is_empty() || *name == self.node || self.aliases.contains(name)
            }
            pki::Name::Ip(address) => addresses.contains(address),
        };
        if csr.subject != Subject::new(self.user(), ["system:nodes"]) || csr.has_other_names {
            return Some("it asks for an identity other than the node's".into());
        }
        match purposes[..] {
            ["client auth"] if !csr.names.is_empty() => {
                Some("a client certificate needs no host names".into())
            }
            ["client auth"] if from_node || (from_bootstrapper && !has_client) => None,
            ["server auth"] if from_node => csr
                .names
                .iter()
                .find(|name| !is_ours(name))
                .map(|name| format!("{name} is not a name or address of this host")),
            ["client auth" | "server auth"] => Some(format!("it was made by {requester}")),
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
        Ok(self
            .kubelet
            .crash(probe)
            .await?
            .unwrap_or(Progress::Pending(format!("it has no {lacks} certificate yet{refused}"))))
    }
}

#[async_trait]
impl Resource for Admission {
    type State = Requests;

    fn name(&self) -> Name {
        Name::new("certificates", format!("of the kubelet {}", self.node))
    }

    async fn observe(&self, probe: &Probe) -> Result<Requests> {
        let (client, serving, addresses, list) = tokio::try_join!(
            probe.file(&self.client),
            probe.file(&self.serving),
            probe.ask(Addresses),
            probe.get(self.requests)
        )?;
        let mut state = Requests {
            has_client: is_current(&client),
            has_serving: is_current(&serving),
            ..Requests::default()
        };
        for request in items(&list.unwrap_or_default())
            .iter()
            .filter(|request| items(&request["status"]["conditions"]).is_empty())
        {
            let csr = BASE64_STANDARD
                .decode(text(request, "/spec/request"))
                .ok()
                .and_then(|pem| Csr::parse(&pem).ok());
            let Some(csr) = csr.filter(|csr| csr.subject.common_name == self.user()) else {
                continue;
            };
            match self.objection(&request["spec"], &csr, state.has_client, &addresses) {
                None => state.approvable.push(request.clone()),
                Some(why) => {
                    state.refused =
                        Some(format!("{} is not approved: {why}", text(request, "/metadata/name")))
                }
            }
        }
        Ok(state)
    }

    fn diff(&self, state: &Requests, _: &Rewritten) -> Result<Option<Change>> {
        Ok(if state.has_client && state.has_serving {
            (!state.approvable.is_empty())
                .then(|| Change::new(Action::Update, "approve their renewal"))
        } else {
            Some(Change::new(Action::Create, "approve its requests"))
        })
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
impl Condition for Admission {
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
    use super::*;

    #[test]
    fn only_the_hosts_own_requests_are_approved() {
        let admission = Admission {
            requests: "",
            node: "n1".into(),
            aliases: vec![],
            bootstrapper: "boot",
            client: String::new(),
            serving: String::new(),
            kubelet: Process::Unit("kubelet".into()),
        };
        let (node, nodes) = ("system:node:n1", "system:nodes");
        // Requester, organisation, usage, names, whether the host has a client certificate, approved.
        type Case<'a> = (&'a str, &'a str, &'a str, &'a [&'a str], bool, bool);
        let cases: [Case; 11] = [
            ("boot", nodes, "client auth", &[], false, true),
            (node, nodes, "client auth", &[], true, true),
            (node, nodes, "server auth", &["n1", "", "192.0.2.1"], true, true),
            ("boot", nodes, "client auth", &[], true, false),
            ("alice", nodes, "client auth", &[], false, false),
            ("boot", "system:masters", "client auth", &[], false, false),
            ("boot", nodes, "client auth", &["n1"], false, false),
            ("boot", nodes, "server auth", &["n1"], false, false),
            (node, nodes, "server auth", &["kubernetes.default"], true, false),
            (node, nodes, "server auth", &["192.0.2.2"], true, false),
            (node, nodes, "cert sign", &[], true, false),
        ];
        for case @ (requester, organization, usage, names, has_client, approved) in cases {
            let spec = json!({ "username": requester, "usages": ["digital signature", usage] });
            let names = names.iter().map(|name| pki::Name::parse(name)).collect();
            let csr =
                Csr { subject: Subject::new(node, [organization]), names, has_other_names: false };
            let objection = admission.objection(&spec, &csr, has_client, &[[192, 0, 2, 1].into()]);
            assert_eq!(objection.is_none(), approved, "{case:?}: {objection:?}");
        }
    }
}
