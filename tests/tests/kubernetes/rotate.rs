//! Each rotation, killed on its way, and a backup from before them all.

use std::collections::HashSet;

use serde_json::{Value, json};
use tests::{
    Cluster, Flavour, Installer, PushedImage, Story, TestLab, Topology, Visitor, Writer,
    eventually, rotate::rotate,
};

const KEY_NAMES: &str = "grep -o 'name: key.*' /etc/kubernetes/pki/encryption.yaml";
const POD_TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn one_master_gets_new_keys() {
    story(Topology::Small);
}

#[test]
#[ignore = "takes long; LONG_TESTS=1 runs it"]
fn three_masters_get_new_keys_while_in_use() {
    story(Topology::Ha);
}

fn story(topology: Topology) {
    let lab = &TestLab::up(topology, Flavour::Kubernetes);
    let (install, mut story) = (&lab.installer(), Story::default());
    install.run("apply").exits(0);
    let (image, visitor) = (PushedImage::push(lab), Visitor::new(lab));
    lab.cluster().run("-n default create secret generic kept --from-literal=word=saved");
    install.run("etcd backup before.tar").exits(0);
    let writer = lab.host("lb").is_ok().then(|| Writer::new(lab, install));
    let in_use = |name, work: fn(&TestLab, &Installer)| {
        visitor.assert_served_during(|| match &writer {
            Some(writer) => drop(writer.assert_loses_nothing_in(name, || work(lab, install))),
            None => work(lab, install),
        });
    };

    story.part("the old password is refused", || passwords(lab, install));
    story.part("the old key encrypts nothing", || in_use("encryption", encryption));
    // Both of these replace pods, and so the only router of a cluster with one master.
    story.part("the old tokens are refused", || match &writer {
        Some(_) => in_use("tokens", service_accounts),
        None => service_accounts(lab, install),
    });
    story.part("the old CAs are refused", || match &writer {
        Some(writer) => visitor
            .assert_served_during(|| writer.assert_follows_new_keys(install, || ca(lab, install))),
        None => ca(lab, install),
    });
    story.part("the cluster works, and has nothing left to do", || {
        image.assert_pulls();
        install.run("verify").exits(0);
        install.run("plan --exit-code").exits(0).never_says("unfinished");
    });
    story.part("an older backup restores, and the new keys stay", || {
        let before = (keys(lab), lab.sh("master1", KEY_NAMES));
        lab.cluster().run("-n default delete secret kept");
        install.run("etcd restore before.tar --yes").exits(0);
        assert_kept(lab);
        assert_eq!((keys(lab), lab.sh("master1", KEY_NAMES)), before);
        install.run("plan --exit-code").exits(0).never_says("unfinished");
    });
}

fn last_master(lab: &TestLab) -> &str {
    lab.labels().filter(|it| it.starts_with("master")).last().unwrap()
}

fn assert_kept(lab: &TestLab) {
    assert_eq!(lab.cluster().get("-n default secret kept")["data"]["word"], "c2F2ZWQ=");
}

/// The checksum of each private key in use, but for the service accounts'.
fn keys(lab: &TestLab) -> HashSet<String> {
    const SUMS: &str = r"cd /etc/kubernetes
        for file in $(find pki -name '*.key' ! -name sa.key) /var/lib/kubelet/pki/*-current.pem; do
            sed -n '/BEGIN.*KEY/,/END.*KEY/p' $file | sha256sum
        done
        grep -hs client-key-data *.conf /root/.kube/config || true";
    let sums = ["master1", last_master(lab), "node2"].map(|host| lab.sh(host, SUMS));
    sums.iter().flat_map(|it| it.lines()).map(|it| it.trim().to_owned()).collect()
}

fn passwords(lab: &TestLab, install: &Installer) {
    let old = PushedImage::login(lab);
    rotate(install, "passwords", &[]);
    eventually("a push", 60, || {
        PushedImage::push_with(lab, &PushedImage::login(lab)).code == Some(0)
    });
    PushedImage::push_with(lab, &old).exits(1).says("401");
}

fn encryption(lab: &TestLab, install: &Installer) {
    let old = lab.sh("master1", KEY_NAMES);
    // The free pages of a database are read too, as a thief would.
    let has_old_secrets = |master: &str| {
        let prefix = format!(":v1:{}:", old.trim_start_matches("name: "));
        lab.holds(master, &format!("grep -qaF '{prefix}' /var/lib/etcd/member/snap/db"))
    };
    let masters = || lab.labels().filter(|it| it.starts_with("master"));
    assert!(masters().all(has_old_secrets));
    install.run("rotate encryption --dry-run").exits(0).says("round 1 of 3");
    assert_eq!(lab.sh("master1", KEY_NAMES), old);
    rotate(install, "encryption", &["authorities", "end the round", "secrets"]);
    let new = lab.sh(last_master(lab), KEY_NAMES);
    assert!(new.lines().count() == 1 && new != old, "{new}");
    assert_eq!(masters().find(|it| has_old_secrets(it)), None);
    lab.cluster().run("get secrets -A");
    assert_kept(lab);
}

/// Starts a Deployment whose program reads `token`, a shell's word, only once.
fn hold_token(cluster: &Cluster, name: &str, token: &str, variables: &Value) {
    let container = json!({
        "name": name,
        "image": Cluster::IMAGE,
        "command": ["sh", "-c", format!("echo {token} >/dev/shm/token; exec sleep 86400")],
        "env": variables,
    });
    let pod = json!({
        "containers": [container],
        "automountServiceAccountToken": variables.is_null(),
        "terminationGracePeriodSeconds": 1,
    });
    cluster.deploy(name, 1, &pod);
    cluster.run(&format!("-n default rollout status deployment {name} --timeout=120s"));
}

fn service_accounts(lab: &TestLab, install: &Installer) {
    let cluster = lab.cluster();
    let annotations = json!({ "kubernetes.io/service-account.name": "default" });
    cluster.create(
        "-n default",
        &json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "type": "kubernetes.io/service-account-token",
            "metadata": { "name": "lasting", "annotations": annotations },
        }),
    );
    cluster.start_pod("client", "node1", "exec sleep 86400");
    cluster.await_pod("client");
    hold_token(&cluster, "file", &format!("`cat {POD_TOKEN}`"), &Value::Null);
    let source = json!({ "secretKeyRef": { "name": "lasting", "key": "token" } });
    hold_token(&cluster, "variable", "$TOKEN", &json!([{ "name": "TOKEN", "valueFrom": source }]));
    let tokens = || {
        [
            &format!("exec client -- cat {POD_TOKEN}"),
            "exec deployment/file -- cat /dev/shm/token",
            "exec deployment/variable -- cat /dev/shm/token",
            "get secret lasting -o go-template='{{.data.token | base64decode}}'",
            "create token default",
        ]
        .map(|it| cluster.run(&format!("-n default {it}")))
    };
    let answer = |token: String| {
        let curl = "curl -sk -o /dev/null -w '%{http_code}' https://127.0.0.1:6443/api";
        lab.sh(last_master(lab), &format!("{curl} -H 'Authorization: Bearer {token}'"))
    };
    let container = || {
        cluster.get("-n default pod client")["status"]["containerStatuses"][0]["containerID"].take()
    };
    let (old, before) = (tokens(), container());
    assert_eq!(old.clone().map(answer), ["200"; 5]);
    rotate(install, "service-accounts", &["tokens", "pods"]);
    assert_eq!(
        (old.map(answer), tokens().map(answer)),
        (["401"; 5].map(String::from), ["200"; 5].map(String::from))
    );
    assert_eq!(container(), before);
    cluster.run("-n default delete deployment file variable");
}

fn ca(lab: &TestLab, install: &Installer) {
    let (old, authorities) =
        (keys(lab), lab.sh("master1", "sed -sn 9p /etc/kubernetes/pki/*ca.crt"));
    lab.put("master1", "/root/old.conf", "600", install.run("kubeconfig").exits(0).stdout);
    let stolen = || {
        lab.try_sh(
            "master1",
            "kubectl --kubeconfig /root/old.conf --insecure-skip-tls-verify get nodes",
        )
    };
    stolen().exits(0);

    let mut run = install.spawn("rotate ca --yes --output json");
    run.await_event("change", |it| it["step"] == "end the round");
    run.kill();
    install.run("rotate encryption --yes").exits(3).says("`rotate ca` is unfinished");
    install.run("apply").exits(0).says("`rotate ca` is unfinished");
    install.run("resume --yes").exits(0).says("default/client").says("old kubeconfigs are refused");

    stolen().exits(1).says("You must be logged in");
    assert_eq!(Vec::from_iter(keys(lab).intersection(&old)), [""; 0]);
    let published = lab.cluster().run("get configmaps -A -o yaml");
    assert!(published.contains("extension-apiserver-authentication"));
    assert!(!authorities.lines().any(|it| published.contains(it)), "an old CA is still published");
    lab.sh(last_master(lab), "kubectl get nodes");
}
