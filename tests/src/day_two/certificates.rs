//! Certificates are renewed in use, and after they have all expired.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Life, expiry};
use crate::{Installer, Writer};

fn listed(install: &Installer, code: i32) -> Vec<Value> {
    let mut document = install.json("certs check").exits(code).document();
    serde_json::from_value(document["certificates"].take()).unwrap()
}

pub(super) fn renew(life: &Life) {
    let (lab, install) = (life.lab, &life.installer());
    let before = listed(install, 0);
    for part in ["kubelet-client-current.pem", "/root/.kube/config", "peer.crt"] {
        assert!(before.iter().any(|it| it["place"].as_str().unwrap().ends_with(part)), "no {part}");
    }
    install.json("certs renew").exits(0).changes_nothing();
    install.run("certs check --days 9999").exits(11).says("install certs renew --ca");
    Writer::new(lab, install)
        .assert_undisturbed_by("renew", || drop(install.json("certs renew --all").exits(0)));
    let authorities = |rows: &[Value]| {
        let ends =
            rows.iter().filter(|it| it["is_ca"] == true).map(|it| it["not_after"].to_string());
        ends.collect::<BTreeSet<_>>()
    };
    let after = listed(install, 0);
    assert_eq!(authorities(&after), authorities(&before));
    let is_old = |row: &&Value| {
        let same = |old: &Value| ["host", "place", "not_after"].iter().all(|it| old[it] == row[it]);
        // No certificate outlasts its CA.
        !authorities(&before).contains(&row["not_after"].to_string()) && before.iter().any(same)
    };
    assert_eq!(Vec::from_iter(after.iter().filter(is_old).map(Value::to_string)), [""; 0]);
}

pub(super) fn rescue(life: &Life) {
    let install = &life.installer();
    let keys = || Vec::from_iter(expiry::authorities(life).iter().map(|it| it.key.public_pem()));
    let containers = || {
        life.cluster().get("-n default pod kept")["status"]["containerStatuses"][0]["containerID"]
            .take()
    };
    let before = (keys(), containers());
    life.cluster().run("-n default create configmap older");
    expiry::expire(life, &listed(install, 0));
    let rows = listed(install, 12);
    let unexpired = rows.iter().filter(|it| it["status"] != "expired").map(Value::to_string);
    assert_eq!(Vec::from_iter(unexpired), [""; 0]);
    assert_ne!(life.cluster().try_run("get nodes").code, Some(0));
    install.run("apply").exits(3).says("install certs renew --ca");

    let rescue = install.json("certs renew --ca").exits(0);
    eprintln!("rescued in {} s", rescue.summary()["seconds"]);
    assert!(listed(install, 0).iter().all(|it| it["days_left"].as_i64() > Some(300)));
    assert_eq!(life.cluster().ready_nodes(), life.nodes());
    life.cluster().run("-n default get configmap older");
    life.assert_serves("after-rescue");
    assert_eq!((keys(), containers()), before);
    life.assert_settled();
}
