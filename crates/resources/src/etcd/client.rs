//! Asking etcd with curl, as a member's host, with its peer certificate.

use host::{Script, Words, sh};
use serde::Deserialize;
use serde_json::json;

use crate::system::Test;
use crate::{Actor, Error, Probe, Result};

#[derive(Clone, Debug, Deserialize)]
pub struct Member {
    pub id: u64,
    #[serde(default)]
    pub name: String,
    #[serde(rename = "peerURLs")]
    pub peer_urls: Vec<String>,
    #[serde(rename = "clientURLs", default)]
    pub client_urls: Vec<String>,
    #[serde(rename = "isLearner", default)]
    pub is_learner: bool,
}

impl Member {
    pub fn is_at(&self, peer_url: &str) -> bool {
        self.peer_urls.iter().any(|url| url == peer_url)
    }

    /// A member announces its clients' address when it first joins a quorum.
    pub fn has_started(&self) -> bool {
        !self.client_urls.is_empty()
    }
}

#[derive(Clone)]
pub struct Client {
    pub authority: String,
    pub certificate: String,
    pub key: String,
    /// The members to ask, in turn: each its URL for peers, and that for clients.
    pub servers: Vec<(String, String)>,
}

pub(super) enum Request<'a> {
    Add(&'a str),
    Promote(u64),
    Remove(u64),
}

impl Client {
    fn curl(&self, arguments: &[&str]) -> Script {
        // The peers' port offers HTTP/2 and then drops it. RHEL 7's curl has neither it nor the flag.
        sh!(
            "curl $(curl -V | grep -q HTTP2 && echo --http1.1) -sS --connect-timeout 3 -m 15 --noproxy '*' --cacert {} --cert {} --key {} {}",
            self.authority,
            self.certificate,
            self.key,
            Words(arguments)
        )
    }

    /// `None` if no member answers. Peers are told this even while there is no quorum.
    pub async fn members(&self, probe: &Probe) -> Result<Option<Vec<Member>>> {
        for (peer_url, _) in &self.servers {
            let output = probe.ask(Test(&self.curl(&[&format!("{peer_url}/members")]))).await?;
            if let Ok(members) = serde_json::from_slice(&output.stdout) {
                return Ok(Some(members));
            }
        }
        Ok(None)
    }

    /// What etcd said against the request, if anything.
    pub(super) async fn send(&self, request: Request<'_>, actor: &Actor) -> Result<Option<String>> {
        let mut refusal = "no member answers".to_owned();
        for (_, url) in &self.servers {
            let version = actor.probe().ask(Test(&self.curl(&[&format!("{url}/version")]))).await?;
            let Ok(version) = serde_json::from_slice::<serde_json::Value>(&version.stdout) else {
                continue;
            };
            // 3.4 brought learners, and turned off the older API.
            let is_old = ["3.0.", "3.1.", "3.2.", "3.3."]
                .iter()
                .any(|old| crate::api::text(&version, "/etcdserver").starts_with(old));
            let (method, path, body) = match (&request, is_old) {
                (Request::Add(peer), true) => {
                    ("POST", "v2/members".into(), json!({ "peerURLs": [peer] }))
                }
                (Request::Remove(id), true) => ("DELETE", format!("v2/members/{id:x}"), json!({})),
                (Request::Add(peer), false) => (
                    "POST",
                    "v3/cluster/member/add".into(),
                    json!({ "peerURLs": [peer], "isLearner": true }),
                ),
                (Request::Promote(id), _) => {
                    ("POST", "v3/cluster/member/promote".into(), json!({ "ID": id.to_string() }))
                }
                (Request::Remove(id), false) => {
                    ("POST", "v3/cluster/member/remove".into(), json!({ "ID": id.to_string() }))
                }
            };
            let (url, body) = (format!("{url}/{path}"), body.to_string());
            let options = [
                "-X",
                method,
                "-H",
                "Content-Type: application/json",
                "-w",
                r"\n%{http_code}",
                "-d",
                &body,
                &url,
            ];
            match actor.run(self.curl(&options)).await {
                Ok(output) => match output.text().rsplit_once('\n') {
                    Some((_, code)) if code.starts_with('2') => return Ok(None),
                    Some((said, _)) => said.trim().clone_into(&mut refusal),
                    None => {}
                },
                Err(Error::Host(host::Error::Failed(failure))) => refusal = failure.output,
                Err(error) => return Err(error),
            }
        }
        Ok(Some(refusal))
    }
}
