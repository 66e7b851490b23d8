//! Leaves a cluster as five years without a renewal would: every certificate and CA has expired,
//! on the hosts and in the API.

use base64::prelude::*;
use jiff::{SignedDuration, Timestamp};
use pki::{Certificate, Key, Pair};
use serde_json::Value;

use super::Life;
use crate::eventually;

/// The CAs that the first master has a key for.
pub(super) fn authorities(life: &Life) -> Vec<Pair> {
    let find = r"find /etc/origin /etc/etcd /etc/kubernetes -name '*ca.key' -o -name '*signer.key' \
        2>/dev/null | sort || true";
    let pair = |path: &str| {
        let read = |path: &str| life.lab.sh("master1", &format!("cat {path}"));
        Pair {
            certificate: Certificate::parse(read(&path.replace(".key", ".crt")).as_bytes())
                .unwrap(),
            key: Key::parse(read(path).as_bytes()).unwrap(),
        }
    };
    life.lab.sh("master1", find).lines().map(pair).collect()
}

/// `listed` are the rows of `certs check`. The pods of node1 go on running.
pub(super) fn expire(life: &Life, listed: &[Value]) {
    let (lab, authorities, masters) = (life.lab, authorities(life), &life.masters());
    let ago = |hours| Timestamp::now() - SignedDuration::from_hours(hours);
    let (start, end) = (ago(48), ago(24));
    let expired = |text: &[u8]| {
        pki::replace_in(text, |old| {
            let signer = authorities.iter().find(|it| old.is_signed_by(&it.certificate))?;
            Some(signer.sign_again(old, start, end).unwrap())
        })
    };

    // The controllers would put back the CA that they hold.
    let (manifest, node) = life.either(
        ("/etc/origin/node/pods/controller.yaml", "origin-node"),
        ("/etc/kubernetes/manifests/kube-controller-manager.yaml", "kubelet"),
    );
    for master in masters {
        lab.sh(master, &format!("mv {manifest} /root/manifest"));
    }
    let are_running = |master: &&str| {
        lab.holds(master, "pgrep -f '[k]ube-controller-manager|[m]aster controllers'")
    };
    eventually("the controllers to stop", 120, || !masters.iter().any(are_running));
    in_the_api(life, expired);

    let mut files: Vec<_> = listed
        .iter()
        .filter_map(|row| Some((row["host"].as_str()?, row["place"].as_str()?)))
        .collect();
    files.sort_unstable();
    files.dedup();
    for (host, path) in files {
        let text = expired(lab.try_sh(host, &format!("cat {path}")).exits(0).stdout.as_bytes());
        // A link and its target are both listed.
        if let Some(text) = text {
            lab.sh(host, &format!("printf %s {} >{path}", host::quote(&text)));
        }
    }
    for master in masters {
        lab.sh(master, &format!("mv /root/manifest {manifest}"));
    }
    // No server may go on with the certificates that it has read.
    let others = life.without("node1").nodes();
    others.iter().for_each(|host| lab.stop(host).unwrap());
    others.iter().for_each(|host| lab.start(host).unwrap());
    lab.sh("node1", &format!("systemctl restart --no-block {node}"));
}

fn in_the_api(life: &Life, expired: impl Fn(&[u8]) -> Option<String>) {
    let mut list = life.cluster().get("secrets,configmaps --all-namespaces");
    list["items"].as_array_mut().unwrap().retain_mut(|object| {
        let (before, is_secret) = (object.clone(), object["kind"] == "Secret");
        let data = object.get_mut("data").and_then(Value::as_object_mut);
        for value in data.into_iter().flat_map(|data| data.values_mut()) {
            let text = value.as_str().unwrap();
            let new = if is_secret {
                expired(&BASE64_STANDARD.decode(text).unwrap()).map(|it| BASE64_STANDARD.encode(it))
            } else {
                expired(text.as_bytes())
            };
            if let Some(new) = new {
                *value = new.into();
            }
        }
        // The API servers keep this one.
        *object != before && object["metadata"]["name"] != "extension-apiserver-authentication"
    });
    life.lab.put("master1", "/root/expired.json", "600", list.to_string());
    life.cluster().run("replace -f /root/expired.json");
}
