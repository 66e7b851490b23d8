//! An etcd client that runs curl on a member's host, with that member's peer certificate.

use host::{Script, Words, sh};
use serde::Deserialize;
use serde_json::{Value, json};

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

    /// The host of its first URL for peers.
    pub fn address(&self) -> Option<&str> {
        self.peer_urls.first()?.trim_start_matches("https://").split(':').next()
    }

    /// A member publishes its client URLs when it first joins a quorum.
    pub fn has_started(&self) -> bool {
        !self.client_urls.is_empty()
    }
}

/// One member's view of its cluster. The peer port serves this even without a quorum.
#[derive(Clone, Debug)]
pub struct View {
    pub cluster: String,
    pub members: Vec<Member>,
    /// The version of this member's etcd binary.
    pub server_version: String,
    /// The cluster's version: the oldest minor release that any member runs.
    pub cluster_version: String,
}

impl View {
    /// From the headers and bodies of `/members` and `/version`.
    fn parse(text: &str) -> Option<Self> {
        let header = |line: &str| {
            Some(line.to_lowercase().strip_prefix("x-etcd-cluster-id:")?.trim().to_owned())
        };
        let versions: Value = serde_json::from_str(text.lines().last()?).ok()?;
        Some(Self {
            cluster: text.lines().find_map(header)?,
            members: text.lines().find_map(|line| serde_json::from_str(line).ok())?,
            server_version: versions["etcdserver"].as_str()?.to_owned(),
            cluster_version: versions["etcdcluster"].as_str()?.to_owned(),
        })
    }

    pub fn lists(&self, peer_url: &str) -> bool {
        self.members.iter().any(|member| member.is_at(peer_url))
    }

    /// Whether the members at `url` and `other_url` are in one cluster. The ID alone cannot tell:
    /// if the first member restarts without its data, it creates a new cluster with the same ID.
    pub fn shares_with(&self, url: &str, other: &Self, other_url: &str) -> bool {
        self.cluster == other.cluster && self.lists(other_url) && other.lists(url)
    }
}

#[derive(Clone)]
pub struct Client {
    pub authority: String,
    pub certificate: String,
    pub key: String,
    /// The peer URL and client URL of each member, in the order in which they are tried.
    pub servers: Vec<(String, String)>,
}

pub(super) enum Request<'a> {
    Add(&'a str),
    Promote(u64),
    Remove(u64),
}

impl Client {
    fn curl(&self, arguments: &[&str]) -> Script {
        // The peer port offers HTTP/2 and then drops it. RHEL 7's curl lacks HTTP/2 and --http1.1.
        sh!(
            "curl $(curl -V | grep -q HTTP2 && echo --http1.1) -sS --connect-timeout 3 -m 15 --noproxy '*' --cacert {} --cert {} --key {} {}",
            self.authority,
            self.certificate,
            self.key,
            Words(arguments)
        )
    }

    /// `None` if the member does not answer.
    pub async fn view(&self, peer_url: &str, probe: &Probe) -> Result<Option<View>> {
        let [members, version] = ["members", "version"].map(|path| format!("{peer_url}/{path}"));
        let output = probe.test(&self.curl(&["-i", "-m", "5", &members, &version])).await?;
        Ok(View::parse(&output.text()))
    }

    /// The member list, from the first member that answers.
    pub(super) async fn members(&self, probe: &Probe) -> Result<Option<Vec<Member>>> {
        for (peer_url, _) in &self.servers {
            if let Some(view) = self.view(peer_url, probe).await? {
                return Ok(Some(view.members));
            }
        }
        Ok(None)
    }

    /// The member's latest revision, from a read that goes through the quorum.
    pub(super) async fn revision(&self, url: &str, view: &View, probe: &Probe) -> Result<u64> {
        let range = format!("{url}/{}/kv/range", gateway(&view.server_version));
        let output = probe.test(&self.curl(&["-d", r#"{"key":"AA=="}"#, &range])).await?;
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        crate::api::text(&answer, "/header/revision").parse().map_err(|_| {
            let said = output.text() + String::from_utf8_lossy(&output.stderr);
            Error::verdict(format!("{url} does not tell its revision: {}", said.trim()))
        })
    }

    /// Compacts the history to the latest revision, and then defragments this member.
    pub(super) async fn defragment(&self, peer_url: &str, url: &str, actor: &Actor) -> Result<()> {
        let view = self.view(peer_url, actor.probe()).await?;
        let view = view.ok_or_else(|| Error::verdict(format!("{peer_url} does not answer")))?;
        let revision = self.revision(url, &view, actor.probe()).await?.to_string();
        for (path, body) in [
            ("kv/compaction", json!({ "revision": revision, "physical": true })),
            ("maintenance/defragment", json!({})),
        ] {
            let url = format!("{url}/{}/{path}", gateway(&view.server_version));
            let request = self.curl(&["-m", "600", "-d", &body.to_string(), &url]);
            let said = actor.run(request).await?.text().to_string();
            let is_done = serde_json::from_str::<Value>(&said).is_ok_and(|it| it["code"].is_null());
            // Nothing may have been written since the last compaction.
            if !is_done && !said.contains("has been compacted") {
                return Err(Error::verdict(format!("{url} answers: {}", said.trim())));
            }
        }
        Ok(())
    }

    /// Sends a membership change. Returns the reason if no member accepted it.
    pub(super) async fn send(&self, request: Request<'_>, actor: &Actor) -> Result<Option<String>> {
        let mut refusal = "no member answers".to_owned();
        for (_, url) in &self.servers {
            let version = actor.probe().test(&self.curl(&[&format!("{url}/version")])).await?;
            let Ok(version) = serde_json::from_slice::<Value>(&version.stdout) else {
                continue;
            };
            // 3.4 brought learners, and turned off the older API.
            let is_old = gateway(crate::api::text(&version, "/etcdserver")) != "v3";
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
            let json = ["-H", "Content-Type: application/json", "-d", &body];
            let options = [&["-X", method, "-w", r"\n%{http_code}", &url], &json[..]].concat();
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

/// Where a server of this version serves version 3 of its API as JSON.
fn gateway(version: &str) -> &'static str {
    match version.get(..4) {
        Some("3.0." | "3.1." | "3.2.") => "v3alpha",
        Some("3.3.") => "v3beta",
        _ => "v3",
    }
}
