//! Taking over a cluster that the checkout in `OPENSHIFT_ANSIBLE` installed.

use std::{env, fs, path::Path};

use serde_json::Value;
use tests::{Cluster, Installer, Options, Starts, Story, TestLab, Topology, retry};
use xtask::lab::OpenshiftAnsible;

const MASTER_CONFIG: &str = "/etc/origin/master/master-config.yaml";
const NODE_CONFIG: &str = "/etc/origin/node/node-config.yaml";
/// What an operator added by hand: the host, the file, the key above it, and the setting.
const OWN: [[&str; 4]; 2] = [
    ["master1", MASTER_CONFIG, "apiServerArguments", "event-ttl"],
    ["node1", NODE_CONFIG, "kubeletArguments", "minimum-image-ttl-duration"],
];
const KEYS: &str = "cd /etc/origin/master; sha256sum {ca,service-signer,front-proxy-ca}.key \
                    serviceaccounts.private.key /etc/etcd/ca/ca.key";
const AUTHORITIES: &str = "cd /etc/origin/master; sha256sum {ca,service-signer,front-proxy-ca}.crt \
                           session-secrets.yaml /etc/etcd/ca.crt";

#[test]
#[ignore = "needs ORIGIN_3_11 and OPENSHIFT_ANSIBLE"]
fn a_cluster_of_openshift_ansible_is_taken_over() {
    let checkout = env::var("OPENSHIFT_ANSIBLE").expect("OPENSHIFT_ANSIBLE names a checkout");
    let lab = &TestLab::origin("3.11", Topology::Small, Options::default());
    let inventory = OpenshiftAnsible::new(Path::new(&checkout)).unwrap().install(lab).unwrap();
    let install = &Installer::new(fs::read_to_string(inventory).unwrap());
    let oc = lab.cluster();
    oc.start_pod("kept", "node1", Cluster::SERVE);
    oc.await_pod("kept");
    for [host, file, above, setting] in OWN {
        lab.sh(host, &format!(r#"sed -i 's/^\( *\){above}:$/&\n\1  {setting}: ["90m"]/' {file}"#));
    }
    let before = Before::of(lab);

    let mut story = Story::default();
    story.part("nothing changes without leave", || refusals(lab, install));
    story.part("it is adopted", || adopt(lab, install, &before));
    story.part("its CAs are extended", || {
        install.json("certs renew --ca").exits(0);
        before.assert_lives_on(lab, "renewed");
        install.run("plan --exit-code").exits(0);
    });
    story.part("it is uninstalled, and installed anew", || {
        install.json("uninstall --yes").exits(0);
        install.json("apply").exits(0);
        assert_ne!(lab.sh("master1", KEYS), before.keys);
        assert_eq!(oc.ready_nodes(), ["master1", "node1", "node2"]);
    });
}

struct Before {
    keys: String,
    pod: Value,
    token: String,
}

impl Before {
    fn of(lab: &TestLab) -> Self {
        Self { keys: lab.sh("master1", KEYS), pod: containers(lab), token: log_in(lab) }
    }

    /// `name` is for a new pod, which must reach the old one.
    fn assert_lives_on(&self, lab: &TestLab, name: &str) {
        let oc = lab.cluster();
        assert_eq!(lab.sh("master1", KEYS), self.keys);
        assert_eq!(oc.ready_nodes(), ["master1", "node1", "node2"]);
        let address = oc.await_pod("kept");
        assert_eq!(containers(lab), self.pod);
        for token in [&self.token, &log_in(lab)] {
            assert_eq!(oc.run(&format!("whoami --token={token}")), OpenshiftAnsible::USER);
        }
        oc.start_pod(name, "node2", "exec sleep 86400");
        oc.await_pod(name);
        let fetch = format!("-n default exec {name} -- timeout 5 wget -qO- http://{address}:8080/");
        assert_eq!(oc.run(&fetch), "hello");
    }
}

fn containers(lab: &TestLab) -> Value {
    lab.cluster().get("-n default pod kept")["status"]["containerStatuses"].take()
}

/// The user's new token.
fn log_in(lab: &TestLab) -> String {
    let (user, password) = (OpenshiftAnsible::USER, OpenshiftAnsible::PASSWORD);
    let login = format!(
        "export KUBECONFIG=$(mktemp)
        oc login https://master1.lab.test:8443 -u {user} -p {password} \
            --certificate-authority /etc/origin/node/client-ca.crt >&2
        oc whoami -t"
    );
    retry("a login", 60, || {
        lab.try_sh("node1", &login)
            .ok_if(|run| run.code == Some(0))
            .map(|run| run.stdout.trim().to_owned())
    })
}

fn refusals(lab: &TestLab, install: &Installer) {
    let starts = Starts::of(lab);
    install.run("apply").exits(3).says("--adopt");
    for (setting, installed) in [
        ("osm_cluster_network_cidr=10.64.0.0/14", "10.128.0.0/14"),
        ("openshift_portal_net=172.31.0.0/16", "172.30.0.0/16"),
        ("openshift_release=3.10 -e openshift_image_tag=v3.10", "3.11"),
        ("openshift_master_cluster_hostname=node2.lab.test", "master1.lab.test"),
    ] {
        install.run(&format!("apply --adopt -e {setting}")).exits(3).says(installed);
    }
    install.run("plan --diff").exits(0).never_says("event-ttl").never_says("scheduler.json");
    install.run("certs check").exits(0).says("kubelet-client-current.pem");
    install.run("etcd backup before.tar").exits(0).says("verified");
    assert_eq!(starts.since(lab), [""; 0]);
    assert!(lab.labels().all(|host| !lab.holds(host, "test -e /var/lib/install")));
}

fn adopt(lab: &TestLab, install: &Installer, before: &Before) {
    let (authorities, starts) = (lab.sh("master1", AUTHORITIES), Starts::of(lab));
    let config = lab.sh("master1", &format!("cat {MASTER_CONFIG}"));
    // The leave lasts through a run that stops before it has taken anything over.
    install.set(&["openshift_portal_net=172.31.0.0/16"]).run("apply --adopt").exits(3);
    let run = install.set(&[]).json("resume").exits(0);
    eprintln!("adopted in {} s", run.summary()["seconds"]);
    install.run("plan --exit-code").exits(0);
    install.run("status").exits(0);
    let restarted = starts.since(lab);
    assert!(!restarted.iter().any(|it| it.ends_with(" docker.service")), "{restarted:#?}");
    assert_eq!(lab.sh("master1", AUTHORITIES), authorities);
    before.assert_lives_on(lab, "adopted");
    for [host, file, _, setting] in OWN {
        assert!(lab.holds(host, &format!("grep -A 1 {setting} {file} | grep 90m")), "{setting}");
    }
    let saved = lab.sh("master1", &format!("cat /var/lib/install/v1/original{MASTER_CONFIG}"));
    assert_eq!(saved, config);
    install.assert_state_holds_no_secret();
}
