//! Every certificate and CA really expires, and one command brings the cluster back.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use pki::{Certificate, Key, Pair};
use serde_json::Value;

use super::{GROWN, Life};
use crate::{Installer, Writer, eventually};

fn listed(install: &Installer, code: i32) -> Vec<Value> {
    serde_json::from_value(
        install.json("certs check").exits(code).document()["certificates"].take(),
    )
    .unwrap()
}

/// Those of the CAs that the first master has a key for, without `.key`.
fn authorities(life: &Life) -> Vec<String> {
    let find = r"find /etc/origin /etc/etcd /etc/kubernetes -name '*ca.key' -o -name '*signer.key' 2>/dev/null || true";
    life.lab
        .sh("master1", find)
        .lines()
        .map(|path| path.trim_end_matches(".key").to_owned())
        .collect()
}

fn keys(life: &Life) -> Vec<String> {
    authorities(life)
        .iter()
        .map(|stem| life.lab.sh("master1", &format!("sha256sum {stem}.key")))
        .collect()
}

/// Gives the CAs `seconds` to live. No certificate outlasts its CA, so once all are renewed they end together.
pub(super) fn shorten(life: &Life, seconds: i64) -> Timestamp {
    let (lab, install) = (life.lab, &life.lab.installer_of(GROWN));
    let before = listed(install, 0);
    for part in ["kubelet-client-current.pem", "/root/.kube/config", "peer.crt"] {
        assert!(before.iter().any(|it| it["place"].as_str().unwrap().ends_with(part)), "no {part}");
    }
    install.json("certs renew").exits(0).changes_nothing();
    install.run("certs check --days 9999").exits(11).says("install certs renew --ca");
    let (writer, now) = (Writer::new(lab, install), Timestamp::now());
    let end = now + SignedDuration::from_secs(seconds);
    for stem in authorities(life) {
        let read = |kind| lab.sh("master1", &format!("cat {stem}.{kind}"));
        let pair = Pair {
            certificate: Certificate::parse(read("crt").as_bytes()).unwrap(),
            key: Key::parse(read("key").as_bytes()).unwrap(),
        };
        let short = pair.sign_again(&pair.certificate, now, end).unwrap();
        GROWN[1..4]
            .iter()
            .for_each(|master| lab.put(master, &format!("{stem}.crt"), "644", short.pem()));
    }
    // An apply keeps the longer edition where it finds one.
    for host in &GROWN[1..] {
        let (authority, files) = if life.client == "oc" {
            ("/etc/origin/master/ca.crt", "/etc/origin/node/node.kubeconfig")
        } else {
            ("/etc/kubernetes/pki/ca.crt", "/etc/kubernetes/kubelet.conf")
        };
        let data = lab.sh("master1", &format!("base64 -w 0 {authority}"));
        lab.sh(host, &format!("sed -i 's|\\(certificate-authority-data:\\).*|\\1 {data}|' {files} $(ls /root/.kube/config 2>/dev/null)"));
    }
    writer.assert_undisturbed_by("renew", || drop(install.json("certs renew --all").exits(0)));
    eprintln!("renewed with {:.0} s to spare", end.duration_since(Timestamp::now()).as_secs_f64());
    end
}

pub(super) fn rescue(life: &Life, end: Timestamp) {
    let (lab, install) = (life.lab, &life.lab.installer_of(GROWN));
    let keys_before = keys(life);
    eventually("the certificates to expire", 900, || Timestamp::now() > end);
    let unexpired: BTreeSet<_> = listed(install, 12)
        .iter()
        .filter(|it| it["status"] != "expired")
        .map(Value::to_string)
        .collect();
    assert_eq!(unexpired, BTreeSet::new());
    // Some servers go on with the connections that they have, and some are started anew.
    for host in ["master2", "node1"] {
        lab.stop(host).unwrap();
        lab.start(host).unwrap();
    }
    assert_ne!(life.cluster().try_run("get nodes").code, Some(0));
    install.run("apply").exits(3).says("install certs renew --ca");
    let rescue = install.json("certs renew --ca").exits(0);
    eprintln!("rescued in {} s", rescue.summary()["seconds"]);
    assert!(listed(install, 0).iter().all(|it| it["days_left"].as_i64() > Some(300)));
    assert_eq!(keys(life), keys_before);
    assert_eq!(life.cluster().ready_nodes(), GROWN[1..]);
    life.cluster().run("-n default get configmap grow-0");
    life.assert_serves("after-rescue", "node2");
    life.assert_settled(install);
}
