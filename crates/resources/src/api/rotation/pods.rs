//! Pods that started before the cluster's keys changed. A program reads those only when it starts.

use std::{collections::HashSet, time::Duration};

use async_trait::async_trait;
use http::Method;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{TOKENS, accounts, decoded, in_pages, serving, tokens::beside};
use crate::{
    Action, Actor, Change, Condition, Name, Probe, Progress, Resource, Result, Rewritten,
    api::{
        drain::describe,
        full_name, items, list, none_of, pods,
        replaced::{Removal, is_replaceable, replace},
        text,
    },
    wait,
};

const ROOT_CA: &str = "kube-root-ca.crt";
const CONFIG_MAPS: &str = "/api/v1/namespaces/kube-system/configmaps";

/// How pods get their token and the cluster's CAs.
#[derive(Clone, Copy, PartialEq)]
pub enum PodTokens {
    /// The kubelet asks for a token, and takes the CAs from a ConfigMap.
    Projected,
    /// Both are in a Secret of the pod's account.
    InSecrets,
}

/// What of the old keys a pod has mounted.
#[derive(Clone, Copy, PartialEq)]
pub enum Mounted {
    Anything,
    /// A Service's or, as the service proxy has, its node's.
    Certificate,
    /// A token that its account does not list, and so one that the pod's template names.
    NamedToken,
}

impl Mounted {
    /// A ConfigMap that is made once new pods get the keys that it names. So by the API's own clock,
    /// its age tells the pods that have them from those that do not, however often a run is resumed.
    fn mark(self) -> &'static str {
        match self {
            Self::Anything => "install-pod-keys-v1",
            Self::Certificate => "install-pod-certificates-v1",
            Self::NamedToken => "install-pod-tokens-v1",
        }
    }

    /// Whether the pod has it from elsewhere than a Secret that it names.
    fn is_held_otherwise_by(self, pod: &Value) -> bool {
        match self {
            Self::Anything => false,
            Self::Certificate => {
                is(pod, "openshift-node", "proxy-and-dns") || is(pod, "openshift-sdn", "sdn")
            }
            // The catalog reads the brokers' tokens from the API, and keeps them.
            Self::NamedToken => is(pod, "kube-service-catalog", "controller-manager"),
        }
    }

    /// The Secrets that hold it, as `NAMESPACE/NAME`.
    async fn secrets(self, probe: &Probe) -> Result<HashSet<String>> {
        let mut all = HashSet::new();
        if self != Self::NamedToken {
            let issued = |it: &Value| {
                serving::annotation(it, "originating-service-name").map(|_| full_name(it))
            };
            all.extend(in_pages(serving::SECRETS, probe, issued).await?);
        }
        if self != Self::Certificate {
            all.extend(in_pages(TOKENS, probe, |it| Some(full_name(it))).await?);
        }
        if self == Self::NamedToken {
            let listed = |it: &Value| Some(Vec::from_iter(accounts::listed(it)));
            for name in in_pages(accounts::ACCOUNTS, probe, listed).await?.concat() {
                all.remove(&name);
            }
        }
        Ok(all)
    }
}

/// Evicts them, each workload's a few at a time. As a condition, it names those that are left
/// running, since nothing would replace them or their data would be lost.
#[derive(Clone)]
pub struct StalePods {
    /// The CAs that pods are to have.
    pub trusted: String,
    /// A checksum of those and of the key that signs tokens.
    pub keys: String,
    pub tokens: PodTokens,
    pub mounted: Mounted,
    /// The API version of an Eviction.
    pub evictions: &'static str,
    /// As in [`crate::api::OwnPods::spared`].
    pub spared: &'static [&'static str],
}

impl StalePods {
    /// From when new pods have had the keys. `None` if they have yet to get them.
    async fn since(&self, probe: &Probe) -> Result<Option<Timestamp>> {
        let mark = probe.get_or_null(&format!("{CONFIG_MAPS}/{}", self.mounted.mark())).await?;
        Ok(created(&mark).filter(|_| mark["data"]["keys"] == self.keys))
    }

    /// Those that can be replaced, and those that cannot.
    async fn find(&self, probe: &Probe) -> Result<(Vec<Value>, Vec<Value>)> {
        let (since, secrets) = (self.since(probe).await?, self.mounted.secrets(probe).await?);
        let stale = |pod: &Value| {
            let has_old = has_keys(pod, &secrets) || self.mounted.is_held_otherwise_by(pod);
            (has_old && is_older(pod, since)).then(|| pod.clone())
        };
        let all = in_pages("/api/v1/pods", probe, stale).await?;
        Ok(all.into_iter().partition(|it| is_replaceable(it, self.spared)))
    }

    async fn are_published(&self, probe: &Probe) -> Result<Progress> {
        let maps = format!("/api/v1/configmaps?fieldSelector=metadata.name%3D{ROOT_CA}");
        let lacking = |it: &Value| {
            let held = match self.tokens {
                PodTokens::Projected => text(it, "/data/ca.crt").to_owned(),
                PodTokens::InSecrets => decoded(it, "ca.crt"),
            };
            (held != self.trusted).then(|| full_name(it))
        };
        let places = if self.tokens == PodTokens::Projected { &maps } else { TOKENS };
        let lacking = in_pages(places, probe, lacking).await?;
        Ok(Progress::of(none_of(lacking.iter().map(String::as_str), "not yet in")))
    }

    async fn mark(&self, actor: &Actor) -> Result<()> {
        let published = || self.are_published(actor.probe());
        wait::pursue(
            "the controllers to give each namespace the CAs",
            wait::LIMIT,
            actor,
            published,
        )
        .await?;
        // After the API has restarted, a kubelet may take a minute to watch a ConfigMap again. It
        // reads a Secret for each new pod, but the API picks that Secret from a cache.
        let lag = if self.tokens == PodTokens::Projected { 60 } else { 10 };
        actor.waiting(&format!("{lag} seconds, after which new pods get them"));
        tokio::time::sleep(Duration::from_secs(lag)).await;
        let mark = json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": self.mounted.mark() }, "data": { "keys": self.keys } });
        actor.api()?.delete(&format!("{CONFIG_MAPS}/{}", self.mounted.mark())).await?;
        actor.api()?.send(Method::POST, CONFIG_MAPS, &mark).await?;
        // The API's times are in whole seconds.
        tokio::time::sleep(Duration::from_secs(1)).await;
        Ok(())
    }
}

fn created(object: &Value) -> Option<Timestamp> {
    text(object, "/metadata/creationTimestamp").parse().ok()
}

fn is(pod: &Value, namespace: &str, app: &str) -> bool {
    pod["metadata"]["namespace"] == namespace && pod["metadata"]["labels"]["app"] == app
}

fn is_older(pod: &Value, since: Option<Timestamp>) -> bool {
    !pods::has_ended(pod)
        && !list::is_terminating(pod)
        && (since.is_none() || created(pod) <= since)
}

/// `secrets` are those that hold keys, as `NAMESPACE/NAME`.
fn has_keys(pod: &Value, secrets: &HashSet<String>) -> bool {
    const NAMES: [&str; 4] =
        ["/secret/secretName", "/secret/name", "/valueFrom/secretKeyRef/name", "/secretRef/name"];
    let holds_keys = |source: &Value| {
        source["configMap"]["name"] == ROOT_CA
            || source["serviceAccountToken"].is_object()
            || NAMES.iter().any(|at| secrets.contains(&beside(pod, text(source, at))))
    };
    let volumes = items(&pod["spec"]["volumes"]).iter();
    let volumes = volumes.flat_map(|it| items(&it["projected"]["sources"]).iter().chain([it]));
    let containers = items(&pod["spec"]["containers"]).iter();
    let variables = containers.flat_map(|it| items(&it["env"]).iter().chain(items(&it["envFrom"])));
    // Open vSwitch never uses the API, and its end cuts off every pod of its node.
    volumes.chain(variables).any(holds_keys) && !is(pod, "openshift-sdn", "ovs")
}

impl Resource for StalePods {
    type State = Vec<Value>;

    fn name(&self) -> Name {
        Name::new("pods", "that are older than the keys")
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<Value>> {
        Ok(self.find(probe).await?.0)
    }

    fn diff(&self, stale: &Vec<Value>, _: &Rewritten) -> Result<Option<Change>> {
        let names = Vec::from_iter(stale.iter().map(describe)).join(", ");
        Ok((!stale.is_empty()).then(|| Change::new(Action::Restart, format!("evict {names}"))))
    }

    async fn apply(&self, _: &Vec<Value>, actor: &Actor) -> Result<()> {
        if self.since(actor.probe()).await?.is_none() {
            self.mark(actor).await?;
        }
        replace(&self.observe(actor.probe()).await?, Removal::Evict(self.evictions), actor).await
    }
}

#[async_trait]
impl Condition for StalePods {
    fn name(&self) -> String {
        "every pod to have a controller that replaces it".into()
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        let names = Vec::from_iter(self.find(probe).await?.1.iter().map(full_name));
        let what = "these pods or their data would not come back, so they are left running; restart any that uses the API";
        Ok(Progress::of(none_of(names.iter().map(String::as_str), what)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_is_older_unless_it_was_made_after_the_mark() {
        let pod = |second: u8| json!({ "metadata": { "creationTimestamp": format!("2027-01-01T12:00:0{second}Z") } });
        let since = created(&pod(0));
        assert!(is_older(&pod(0), since) && is_older(&pod(1), None) && !is_older(&pod(1), since));
    }

    #[test]
    fn a_pod_has_keys_in_its_volumes_or_its_variables() {
        let secrets = ["shop/token", "openshift-sdn/token"].map(String::from).into();
        let has = |namespace: &str, spec: &Value| {
            let metadata = json!({ "namespace": namespace, "labels": { "app": "ovs" } });
            has_keys(&json!({ "metadata": metadata, "spec": spec }), &secrets)
        };
        let map = |name| json!({ "volumes": [{ "projected": { "sources": [{ "configMap": { "name": name } }] } }] });
        let volume = json!({ "volumes": [{ "secret": { "secretName": "token" } }] });
        let variable = json!({ "containers": [{ "env": [{ "valueFrom": { "secretKeyRef": { "name": "token" } } }] }] });
        let token = json!({ "volumes": [{ "projected": { "sources": [{ "serviceAccountToken": { "audience": "vault" } }] } }] });
        assert!([&map(ROOT_CA), &volume, &variable, &token].iter().all(|it| has("shop", it)));
        assert!(!has("shop", &map("other")) && !has("other", &volume));
        assert!(!has("openshift-sdn", &volume));
    }
}
