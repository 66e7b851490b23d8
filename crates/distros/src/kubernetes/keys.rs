//! The CAs and certificates, with kubeadm's paths and subjects.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use cluster::{Cluster, Host};
pub(super) use live::kubeadm::ENCRYPTION;
use pki::{AuthoritySpec, KeyKind, Subject, Usage};
use resources::api::items;
use serde_json::json;
use trust::{Ca, CaFile, CaSpec, Identity, KeyPlace, Secret};

use super::{CONFIG, LAYOUT, OPERATORS, PKI};
use crate::common::{api_names, kubelet_seeds};

pub(super) const ACCOUNT_KEY: &str = "/etc/kubernetes/pki/sa.key";
pub(super) const ACCOUNT_PUBLIC_KEY: &str = "/etc/kubernetes/pki/sa.pub";
/// The group of the API server's kubelet client certificate. It may only use the kubelet API.
pub(super) const KUBELET_CLIENTS: &str = "install:kubelet-clients";

pub(super) fn cas(cluster: &Cluster) -> Vec<CaSpec> {
    let days = cluster.config.lifetimes;
    let cas = [
        (Ca::Cluster, "ca", "kubernetes", days.authority),
        (Ca::FrontProxy, "front-proxy-ca", "front-proxy-ca", days.authority),
        (Ca::Etcd, "etcd/ca", "etcd-ca", days.etcd),
    ];
    let root = |(ca, stem, name, days): (_, &str, &str, _)| CaSpec {
        ca,
        stem: format!("{PKI}/{stem}"),
        spec: AuthoritySpec { common_name: name.to_owned(), key: KeyKind::Rsa2048, days },
    };
    cas.map(root).into()
}

pub(super) fn secrets() -> Vec<Secret> {
    vec![
        Secret::KeyPair { private: ACCOUNT_KEY, public: ACCOUNT_PUBLIC_KEY },
        Secret::KeyRing { path: ENCRYPTION, make: encryption, merge },
    ]
}

fn encryption() -> Result<String, String> {
    let mut key = [0; 32];
    aws_lc_rs::rand::fill(&mut key).map_err(|error| error.to_string())?;
    // A stored Secret names its key, so no two may have one name.
    let name = format!("key-{}", pki::random_token(8).map_err(|error| error.to_string())?);
    let secretbox = json!({ "secretbox": { "keys": [{ "name": name, "secret": BASE64_STANDARD.encode(key) }] } });
    let config = json!({
        "apiVersion": "apiserver.config.k8s.io/v1",
        "kind": "EncryptionConfiguration",
        "resources": [{ "resources": ["secrets"], "providers": [secretbox] }],
    });
    resources::yaml::write(&config).map_err(|error| error.to_string())
}

/// Refuses files that differ in more than their providers, since what else one encrypts would be lost.
fn merge(first: &str, second: &str) -> Result<String, String> {
    const PROVIDERS: &str = "/resources/0/providers";
    const KEYS: &str = "/secretbox/keys";
    let split = |text: &str| {
        let mut config = resources::yaml::read(text.as_bytes()).ok()?;
        let providers = std::mem::take(config.pointer_mut(PROVIDERS)?.as_array_mut()?);
        Some((config, providers))
    };
    let both = split(first).zip(split(second)).filter(|(one, other)| one.0 == other.0);
    let ((mut config, mut providers), (_, others)) = both.ok_or("it encrypts more than Secrets")?;
    for other in others {
        let is_known = providers.contains(&other);
        let keys = providers.iter_mut().find_map(|it| it.pointer_mut(KEYS)?.as_array_mut());
        match keys.zip(other.pointer(KEYS).map(items)) {
            Some((keys, more)) => {
                keys.extend(Vec::from_iter(more.iter().filter(|it| !keys.contains(it)).cloned()));
            }
            None if is_known => {}
            None => providers.push(other),
        }
    }
    config.pointer_mut(PROVIDERS).into_iter().for_each(|place| *place = providers.clone().into());
    resources::yaml::write(&config).map_err(|error| error.to_string())
}

/// Masters need no copies, since they keep the CAs themselves at these paths.
pub(super) fn ca_files(_: &Cluster, host: &Host) -> Vec<CaFile> {
    let copies = [
        (host.roles.node, LAYOUT.node_ca, Ca::Cluster),
        (host.roles.etcd, LAYOUT.etcd_ca, Ca::Etcd),
    ];
    let copies = copies.into_iter().filter(|(has, ..)| *has && !host.roles.master);
    copies.map(|(_, path, ca)| CaFile::new(path, ca)).collect()
}

pub(super) fn identities(cluster: &Cluster, host: &Host) -> Vec<Identity> {
    let days = cluster.config.lifetimes;
    let pair = |stem: &str, ca, name: &str, groups: &[&str]| {
        let days = if ca == Ca::Etcd { days.etcd } else { days.master };
        let place = KeyPlace::Pair(format!("{PKI}/{stem}"));
        Identity::client(place, ca, Subject::new(name, groups.iter().copied()), days)
    };
    let kubeconfig = |file: &str, server, name: &str, groups: &[&str]| {
        let home = KeyPlace::Kubeconfig { path: format!("{CONFIG}/{file}.conf"), server };
        Identity::client(home, Ca::Cluster, Subject::new(name, groups.iter().copied()), days.master)
    };
    let mut identities = Vec::new();
    if host.roles.master {
        let (shared, own) = (|| cluster.api_url(), || cluster.url_at(host.ip));
        let to_kubelets = "kube-apiserver-kubelet-client";
        // On kubeadm's cluster, our group has no rights until the masters have all been restarted.
        let of_kubeadm = cluster.config.is_from_kubeadm.then_some(OPERATORS);
        let clients = Vec::from_iter([KUBELET_CLIENTS].into_iter().chain(of_kubeadm));
        identities.extend([
            kubeconfig("super-admin", shared(), "kubernetes-super-admin", &["system:masters"]),
            kubeconfig("admin", shared(), "kubernetes-admin", &[OPERATORS]).for_operators(),
            // A master's own servers talk to its own API, never through the balancer.
            kubeconfig("controller-manager", own(), "system:kube-controller-manager", &[]),
            kubeconfig("scheduler", own(), "system:kube-scheduler", &[]),
            pair("apiserver", Ca::Cluster, "kube-apiserver", &[])
                .named(Usage::Server, api_names(cluster, host, &["kubernetes"])),
            pair("apiserver-kubelet-client", Ca::Cluster, to_kubelets, &clients),
            pair("apiserver-etcd-client", Ca::Etcd, "kube-apiserver-etcd-client", &[]),
            pair("front-proxy-client", Ca::FrontProxy, "front-proxy-client", &[]),
        ]);
    }
    if host.roles.etcd {
        let name = &host.node_name;
        let member =
            |stem| pair(stem, Ca::Etcd, name, &[]).of_host(Usage::Both, name, host.etcd_ip);
        identities.extend([
            member("etcd/server"),
            member("etcd/peer"),
            pair("etcd/healthcheck-client", Ca::Etcd, "kube-etcd-healthcheck-client", &[]),
        ]);
    }
    identities.extend(kubelet_seeds(cluster, host));
    identities
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_adopted_clusters_providers_still_read_while_a_key_of_ours_comes_in() {
        let mut theirs = resources::yaml::read(encryption().unwrap().as_bytes()).unwrap();
        theirs["resources"][0]["providers"] =
            json!([{ "aescbc": { "keys": [] } }, { "identity": {} }]);
        let (theirs, ours) = (theirs.to_string(), encryption().unwrap());
        let kinds = |text: String| {
            let config = resources::yaml::read(text.as_bytes()).unwrap();
            let providers = items(&config["resources"][0]["providers"]).iter();
            Vec::from_iter(providers.flat_map(|it| it.as_object().unwrap().keys().cloned()))
        };
        let trusting = merge(&theirs, &ours).unwrap();
        assert_eq!(merge(&trusting, &theirs).unwrap(), trusting);
        assert_eq!(kinds(trusting), ["aescbc", "identity", "secretbox"]);
        assert_eq!(kinds(merge(&ours, &theirs).unwrap()), ["secretbox", "aescbc", "identity"]);
    }
}
