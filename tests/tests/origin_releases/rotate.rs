//! Each rotation, killed on its way, and a backup from before them all.

use std::collections::HashSet;

use tests::{
    Developer, Installer, Options, Story, TestLab, Topology, eventually, rotate::rotate, verify,
};

use crate::apply;

#[test]
#[ignore = "needs ORIGIN_3_11"]
fn static_pods_get_new_keys() {
    story("3.11");
}

#[test]
#[ignore = "needs ORIGIN_3_9"]
fn units_get_new_keys() {
    story("3.9");
}

fn story(release: &str) {
    let lab = &TestLab::origin(release, Topology::Small, Options::default());
    let (install, mut story) = (&lab.installer(), Story::default());
    Developer::supply(install.set(&[Developer::SETTINGS]));
    apply(install);
    let alice = &Developer::log_in(lab);
    alice.push("kept");
    let token = alice.sh("oc whoami -t");
    install.run("etcd backup before.tar").exits(0);
    let works = || {
        alice.log_in_again();
        alice.run_from_the_registry("kept");
        alice.provision();
        alice.await_console("OPENSHIFT_CONFIG");
        verify::passes_with_components(lab, install);
        install.run("plan --exit-code").exits(0).never_says("unfinished");
    };

    story.part("there is no key of Secrets", || {
        install.run("rotate encryption --yes").exits(2).says("does not encrypt");
    });
    story.part("the old logins are refused", || passwords(lab, install, &token));
    story.part("the old tokens are refused", || service_accounts(lab, install));
    story.part("the cluster works with the new tokens", works);
    story.part("the old CAs are refused", || ca(lab, install));
    story.part("the cluster works with the new CAs", works);
    story.part("an older backup restores, and revives no key or login", || {
        let before = masters_keys(lab);
        install.run("etcd restore before.tar --yes").exits(0);
        assert_eq!((masters_keys(lab), answer(lab, &token)), (before, "401".into()));
        works();
    });
}

/// The API's status code for a request with this token.
fn answer(lab: &TestLab, token: &str) -> String {
    let curl = "curl -sk -o /dev/null -w '%{http_code}' https://127.0.0.1:8443/api";
    lab.sh("master1", &format!("{curl} -H 'Authorization: Bearer {token}'"))
}

fn passwords(lab: &TestLab, install: &Installer, token: &str) {
    let secrets = || {
        [
            lab.sh("master1", "cat /etc/origin/master/session-secrets.yaml"),
            lab.cluster().run("-n default get secret router-stats -o jsonpath={.data}"),
        ]
    };
    let old = secrets();
    assert_eq!(answer(lab, token), "200");
    rotate(install, "passwords", &["api"]);
    eventually("the token to be refused", 30, || answer(lab, token) == "401");
    assert!(secrets().iter().all(|it| !old.contains(it)));
}

fn service_accounts(lab: &TestLab, install: &Installer) {
    const BOOTSTRAP: &str = "/etc/origin/node/bootstrap.kubeconfig";
    let cluster = lab.cluster();
    let names = cluster.run("-n shop get secrets -o name");
    let tokens = || {
        [
            cluster.run("-n default exec $(oc -n default get pods -l router -o jsonpath={..metadata.name}) -- cat /var/run/secrets/kubernetes.io/serviceaccount/token"),
            cluster.run("-n shop sa get-token builder"),
            // Up to 3.9, no node has a token.
            match lab.holds("node1", &format!("test -e {BOOTSTRAP}")) {
                true => lab.sh("node1", &format!("awk '/token:/ {{ print $2 }}' {BOOTSTRAP}")),
                false => cluster.run("-n shop sa get-token default"),
            },
        ]
    };
    let answers = |tokens: &[String; 3]| tokens.each_ref().map(|it| answer(lab, it));
    let old = tokens();
    assert_eq!(answers(&old), ["200"; 3]);
    rotate(install, "service-accounts", &["pods", "secrets"]);
    assert_eq!([answers(&old), answers(&tokens())], [["401"; 3], ["200"; 3]]);
    cluster.run(&format!("-n shop get {}", names.replace('\n', " ")));
}

/// The checksum of each private key on the master, but for the service accounts'.
fn masters_keys(lab: &TestLab) -> HashSet<String> {
    const SUMS: &str =
        "find /etc/origin /etc/etcd -name '*.key' ! -name 'serviceaccounts.*' | xargs sha256sum";
    lab.sh("master1", SUMS).lines().map(|it| it[..64].to_owned()).collect()
}

fn ca(lab: &TestLab, install: &Installer) {
    let keys = || {
        let served = "get secrets --all-namespaces -o jsonpath='{range .items[*]}{.data.tls\\.key}{\"\\n\"}{end}'";
        let served = lab.cluster().run(served);
        let mut all = masters_keys(lab);
        all.extend(served.split_whitespace().map(|it| it[100..164].to_owned()));
        all
    };
    let (old, authority) = (keys(), lab.sh("master1", "sed -n 9p /etc/origin/master/ca.crt"));
    lab.put("master1", "/root/old.conf", "600", install.run("kubeconfig").exits(0).stdout);
    let stolen =
        || lab.try_sh("master1", "oc --config /root/old.conf --insecure-skip-tls-verify get nodes");
    stolen().exits(0);

    rotate(install, "ca", &["pods", "issue"]);

    stolen().exits(1);
    assert_eq!(Vec::from_iter(keys().intersection(&old)), [""; 0]);
    for host in lab.labels() {
        let places = "/etc/origin /etc/etcd /etc/pki/ca-trust/extracted/pem";
        assert_eq!(lab.sh(host, &format!("grep -rlF '{authority}' {places} || true")), "");
    }
    assert!(!lab.cluster().run("get configmaps --all-namespaces -o yaml").contains(&authority));
}
