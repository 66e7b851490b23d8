//! What a pod can reach: other nodes' pods, a Service and DNS. And what a router can.

use std::net::Ipv4Addr;

use base64::prelude::*;
use host::{Script, Words, sh};
use serde_json::Value;

use super::{PATH, PORT, SERVER, Sandbox};
use crate::{
    Probe, Progress, Result,
    api::{is_ready, items, none_of, text},
};

/// Each request to a Service goes to a pod of its own choosing.
const SERVICE_REQUESTS: usize = 4;

/// Why a request from a pod failed.
#[derive(Debug, PartialEq)]
enum Miss {
    /// A small request was answered.
    OnlyLarge,
    /// In curl's words.
    Any(String),
}

impl Sandbox {
    pub(super) async fn reaches_pods(
        &self,
        node: &str,
        limit: usize,
        blame: &str,
        probe: &Probe,
    ) -> Result<Progress> {
        let all =
            probe.get_or_null(&self.path(&format!("/pods?labelSelector=app%3D{SERVER}"))).await?;
        let Some(own) = items(&all).iter().find(|it| node_of(it) == node) else {
            return Ok(no_pod());
        };
        // In a dual-stack cluster a pod has a second address.
        let (peers, urls): (Vec<_>, Vec<_>) = (peers(items(&all), node, limit).into_iter())
            .flat_map(|pod| ["/status/podIP", "/status/podIPs/1/ip"].map(|at| (pod, text(pod, at))))
            .filter(|(_, address)| !address.is_empty())
            .map(|(pod, address)| (pod, url(address)))
            .unzip();
        let misses = match fetch_all(own, &urls, probe).await? {
            Ok(misses) => misses,
            Err(progress) => return Ok(progress),
        };
        let named = |(index, miss): (usize, Miss)| Some((node_of(peers.get(index)?), miss));
        Ok(between_pods(node, &Vec::from_iter(misses.into_iter().filter_map(named)), blame))
    }

    pub(super) async fn reaches_service(&self, node: &str, probe: &Probe) -> Result<Progress> {
        let Some((pod, address)) = self.pod_and_service(node, probe).await? else {
            return Ok(no_pod());
        };
        let urls = vec![url(&address.to_string()); SERVICE_REQUESTS];
        Ok(match fetch_all(&pod, &urls, probe).await?.map(|it| it.into_iter().next()) {
            Ok(None) => Progress::Met,
            Ok(Some((_, miss))) => Progress::Stuck(format!(
                "a pod on {node} cannot reach the Service at {address} ({}); its service proxy is probably not at work, or a firewall has cleared the proxy's rules",
                miss.words()
            )),
            Err(progress) => progress,
        })
    }

    pub(super) async fn resolves_service(&self, node: &str, probe: &Probe) -> Result<Progress> {
        let Some((pod, address)) = self.pod_and_service(node, probe).await? else {
            return Ok(no_pod());
        };
        let name = format!("{SERVER}.{}.svc.{}", self.namespace, self.domain);
        let ask = sh!("look_up {}", BASE64_STANDARD.encode(query(&name)));
        let said = match in_pod(&pod, ask, probe).await? {
            Ok(said) => said,
            Err(progress) => return Ok(progress),
        };
        let mut parts = said.splitn(2, |it| *it == b'\n');
        let server = String::from_utf8_lossy(parts.next().unwrap_or_default());
        let why = match parts.next().unwrap_or_default() {
            answer if answer.windows(4).any(|it| it == address.octets()) => {
                return Ok(Progress::Met);
            }
            [] => "does not answer; the cluster's DNS is probably down, or UDP to it is dropped",
            _ => "does not know a Service's name; the cluster's DNS probably cannot read the API",
        };
        Ok(Progress::Stuck(format!("the name server {server} of a pod on {node} {why}")))
    }

    pub(super) async fn is_isolated(&self, node: &str, probe: &Probe) -> Result<Progress> {
        let ask = sh!("look_up {}", BASE64_STANDARD.encode(query("cluster.local")));
        // The first line is the name server's address, and the rest its answer.
        let is_answered =
            |said: &[u8]| said.splitn(2, |it| *it == b'\n').nth(1).is_some_and(|it| !it.is_empty());
        Ok(match in_pod(&self.pod_on(node, probe).await?, ask, probe).await? {
            Ok(said) if is_answered(&said) => Progress::Stuck(format!(
                "a pod on {node} sends what a NetworkPolicy forbids; kube-router is probably not at work there, or a rule comes before its own in the chain FORWARD"
            )),
            Ok(_) => Progress::Met,
            Err(progress) => progress,
        })
    }

    async fn pod_and_service(
        &self,
        node: &str,
        probe: &Probe,
    ) -> Result<Option<(Value, Ipv4Addr)>> {
        let service = self.path(&format!("/services/{SERVER}"));
        let (pod, service) =
            tokio::try_join!(self.pod_on(node, probe), probe.get_or_null(&service))?;
        Ok(text(&service, "/spec/clusterIP").parse().ok().map(|address| (pod, address)))
    }
}

pub(super) async fn is_routed(
    routers: &str,
    port: u16,
    host: &str,
    probe: &Probe,
) -> Result<Progress> {
    let routers = probe.get_or_null(routers).await?;
    let routers = Vec::from_iter(
        items(&routers)
            .iter()
            .filter(|it| is_ready(it) && it["metadata"]["deletionTimestamp"].is_null()),
    );
    for router in &routers {
        let url = format!("http://{}:{port}{PATH}", text(router, "/status/hostIP"));
        let ask = sh!(
            "curl -sS -m 4 --noproxy '*' -o /dev/null -w '%{{http_code}}' -H {} {}",
            format!("Host: {host}"),
            url
        );
        let why = match &*probe.test(&ask).await?.text() {
            "200" => continue,
            "000" => {
                format!("does not answer a master at {url}; a firewall probably closes that port")
            }
            status => format!(
                "answers {status} for a new route; it probably does not admit the route, or its node cannot reach the pods"
            ),
        };
        return Ok(Progress::Stuck(format!("the router on {} {why}", node_of(router))));
    }
    Ok(if routers.is_empty() {
        Progress::Stuck("no router's pod is ready".into())
    } else {
        Progress::Met
    })
}

impl Miss {
    fn words(&self) -> &str {
        match self {
            Self::OnlyLarge => "small packets arrive, and those of full size do not",
            Self::Any(said) if said.contains("(28)") => "no answer",
            Self::Any(said) if said.contains("(7)") => "refused, or no route",
            Self::Any(said) => said,
        }
    }
}

fn no_pod() -> Progress {
    Progress::Stuck("the test pod is gone".into())
}

fn node_of(pod: &Value) -> &str {
    text(pod, "/spec/nodeName")
}

fn url(address: &str) -> String {
    let host = if address.contains(':') { &format!("[{address}]") } else { address };
    format!("http://{host}:{PORT}{PATH}")
}

/// The running pods that follow `node`'s in a ring, so that each is tried by as many as it tries.
fn peers<'a>(pods: &'a [Value], node: &str, limit: usize) -> Vec<&'a Value> {
    let mut others = Vec::from_iter(pods.iter().filter(|it| is_ready(it) && node_of(it) != node));
    others.sort_by_key(|it| (node_of(it) < node, node_of(it)));
    others.truncate(limit);
    others
}

fn between_pods(node: &str, misses: &[(&str, Miss)], blame: &str) -> Progress {
    let Some((_, first)) = misses.first() else { return Progress::Met };
    let alike = misses.iter().filter(|(_, it)| it.words() == first.words()).map(|(peer, _)| *peer);
    let alike = std::collections::BTreeSet::from_iter(alike).into_iter();
    let ends =
        none_of(alike, &format!("pods on {node} cannot reach pods on")).err().unwrap_or_default();
    let blame = match first {
        Miss::OnlyLarge => {
            "the pods' MTU is probably more than the network between the hosts carries"
        }
        Miss::Any(_) => blame,
    };
    Progress::Stuck(format!("{} ({}); {blame}", ends.replacen(" on: ", " on ", 1), first.words()))
}

/// What `script` prints on the network of `pod`, which runs on the probe's host.
async fn in_pod(pod: &Value, script: Script, probe: &Probe) -> Result<Result<Vec<u8>, Progress>> {
    let Some((_, id)) = text(pod, "/status/containerStatuses/0/containerID").split_once("://")
    else {
        return Ok(Err(no_pod()));
    };
    let script = sh!("enter {}", id).then(script).using(include_str!("network.bash"));
    let output = probe.test(&script.limit(std::time::Duration::from_secs(1800))).await?;
    Ok(match output.status {
        0 => Ok(output.stdout),
        _ => Err(Progress::Stuck(format!(
            "cannot enter the test pod: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
    })
}

/// The requests that failed, in order, by their places in `urls`.
async fn fetch_all(
    pod: &Value,
    urls: &[String],
    probe: &Probe,
) -> Result<Result<Vec<(usize, Miss)>, Progress>> {
    let read = |said: Vec<u8>| {
        let miss = |line: &str| {
            let (url, why) = line.split_once(' ')?;
            let miss = if why == "large" { Miss::OnlyLarge } else { Miss::Any(why.to_owned()) };
            Some((urls.iter().position(|it| it == url)?, miss))
        };
        let mut misses = Vec::from_iter(String::from_utf8_lossy(&said).lines().filter_map(miss));
        misses.sort_by_key(|(index, _)| *index);
        misses
    };
    Ok(in_pod(pod, sh!("fetch_all {}", Words(urls)), probe).await?.map(read))
}

/// A DNS message that asks for the address of `name`.
fn query(name: &str) -> Vec<u8> {
    let mut message = vec![0, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    for label in name.split('.') {
        message.push(label.len().try_into().unwrap_or(u8::MAX));
        message.extend(label.bytes());
    }
    message.extend([0, 0, 1, 0, 1]);
    message
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_node_tries_the_running_pods_that_follow_it() {
        let pod = |(node, ready)| {
            let conditions = json!([{ "type": "Ready", "status": ready }]);
            json!({ "spec": { "nodeName": node }, "status": { "conditions": conditions } })
        };
        let pods =
            [("b", "True"), ("a", "True"), ("c", "True"), ("d", "False"), ("e", "True")].map(pod);
        assert_eq!(Vec::from_iter(peers(&pods, "c", 2).into_iter().map(node_of)), ["e", "a"]);
    }

    #[test]
    fn a_failure_names_both_ends_and_the_cause_that_fits() {
        let dropped = |ms| Miss::Any(format!("curl: (28) Connection timed out after {ms} ms"));
        let told = |misses: &[_]| between_pods("a", misses, "a firewall").why().unwrap();
        assert_eq!(
            told(&[("b", dropped(3001)), ("c", dropped(3002)), ("d", Miss::OnlyLarge)]),
            "pods on a cannot reach pods on b, c (no answer); a firewall"
        );
        assert!(told(&[("d", Miss::OnlyLarge)]).contains("on d (small packets arrive"));
    }
}
