//! A cluster whose kubelets' certificates last minutes, left alone for three of their lifetimes.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use pki::Certificate;
use serde_json::{Value, json};

use crate::{Cluster, Story, TestLab, eventually};

/// An address that node1 has, as keepalived might give it, and that the inventory does not know.
const EXTRA: &str = "192.0.2.9";

struct Product {
    /// The controllers' flag for the shortest lifetime with which kubelets do not renew in a loop.
    /// Both signers date a certificate five minutes back, and a kubelet renews after 70 to 90% of
    /// the whole span.
    setting: &'static str,
    /// For how long a new certificate is then valid, at most.
    lifetime: Duration,
    unit: &'static str,
    certificates: &'static str,
    bootstrap: &'static str,
    publish: &'static str,
}

const KUBERNETES: Product = Product {
    setting: "osm_controller_args={'cluster-signing-duration': ['2m']}",
    lifetime: Duration::from_secs(120),
    unit: "kubelet",
    certificates: "/var/lib/kubelet/pki",
    bootstrap: "/etc/kubernetes/bootstrap-kubelet.conf",
    publish: "create ingress web --rule 'web.apps.lab.test/*=web:8080'",
};

/// Its signer counts the duration from the backdated start, which it rounds to a minute.
const ORIGIN: Product = Product {
    setting: "osm_controller_args={'experimental-cluster-signing-duration': ['8m']}",
    lifetime: Duration::from_secs(210),
    unit: "origin-node",
    certificates: "/etc/origin/node/certificates",
    bootstrap: "/etc/origin/node/bootstrap.kubeconfig",
    publish: "expose service web --hostname web.apps.lab.test",
};

const ONLY_THE_ROUTER: [&str; 4] = [
    "openshift_hosted_manage_registry=false",
    "openshift_web_console_install=false",
    "openshift_console_install=false",
    "openshift_enable_service_catalog=false",
];

/// `lab` is `small`.
pub fn outlive_certificates(lab: &TestLab) {
    let product = if lab.is_openshift { &ORIGIN } else { &KUBERNETES };
    let Product { unit, certificates, lifetime, .. } = *product;
    let (first, whole) = (lab.installer_of(&["master1", "node1"]), lab.installer());
    let settings = [&[product.setting][..], &ONLY_THE_ROUTER].concat();
    first.set(&settings).json("apply").exits(0);
    // Any bootstrap credential may ask for any node's name, even ahead of that node.
    lab.put(
        "master1",
        "/root/node1",
        "600",
        lab.sh("node1", &format!("cat {}", product.bootstrap)),
    );
    lab.cluster().create("--kubeconfig /root/node1", &request(lab, "ahead", "node2", ""));
    whole.set(&settings).json("apply --limit node2.lab.test").exits(0);
    let (cluster, mut story) = (lab.cluster(), Story::default());
    let end_of = |host, purpose| {
        let pem = lab.sh(host, &format!("cat {certificates}/kubelet-{purpose}-current.pem"));
        Certificate::parse(pem.as_bytes()).unwrap().not_after()
    };

    // A master's first certificates are the installer's, and last a year.
    lab.sh("master1", &format!("rm {certificates}/kubelet-server-*; systemctl restart {unit}"));
    lab.sh("node1", &format!("ip address add {EXTRA}/32 dev lo; systemctl restart {unit}"));
    let (left_at, joined_with) = (Instant::now(), end_of("node2", "server"));
    cluster.start_pod("web", "node1", Cluster::SERVE);
    cluster.run("-n default expose pod web --port 8080");
    cluster.run(&format!("-n default {}", product.publish));
    let requests = ask_as_node1(lab);

    story.part("a node that joined with --limit renews", || {
        eventually("node2 to renew", lifetime.as_secs(), || {
            end_of("node2", "server") > joined_with
        });
    });
    lab.stop("node2").unwrap();
    sleep((lifetime * 3).saturating_sub(left_at.elapsed()));

    story.part("the certificates last minutes, and are current", || {
        for which @ (host, purpose) in
            [("master1", "server"), ("node1", "server"), ("node1", "client")]
        {
            let (end, now) = (end_of(host, purpose), Timestamp::now());
            assert!(now < end && end <= now + lifetime, "{which:?} ends at {end}");
        }
    });
    story.part("nodes are Ready, and routes, logs and exec work", || {
        assert_eq!(cluster.ready_nodes(), ["master1", "node1"]);
        cluster.await_route("http://web.apps.lab.test/", "", "hello");
        assert_eq!(cluster.run("-n default logs web"), "serving");
        assert_eq!(cluster.run("-n default exec web -- cat /tmp/index.html"), "hello");
        cluster.run("get --raw /api/v1/nodes/master1.lab.test/proxy/healthz");
    });
    story.part("an apply rescues a node that was off past its certificates' end", || {
        lab.start("node2").unwrap();
        assert!(end_of("node2", "client") < Timestamp::now());
        whole.json("apply").exits(0);
        eventually("node2 to be Ready", 60, || cluster.ready_nodes().len() == 3);
        cluster.run("get --raw /api/v1/nodes/node2.lab.test/proxy/healthz");
    });
    story.part("only a request for a node's own names was approved", || {
        for (name, is_approved) in requests.into_iter().chain([("ahead", false)]) {
            let verdict = cluster.get(&format!("csr {name}"))["status"]["conditions"].take();
            assert_eq!(verdict[0]["type"] == "Approved", is_approved, "{name}: {verdict}");
        }
        let told = lab.sh("master1", "journalctl -o cat -u install-approver");
        assert!(
            told.contains("not give node1.lab.test the name or address node2.lab.test"),
            "{told}"
        );
    });
    story.part("a node that leaves the inventory loses its names", || {
        first.json("apply --phase nodes").exits(0);
        let records = "-n kube-system get configmaps -l install.openshift.io/kubelet-names";
        let nodes = cluster.run(&format!("{records} -o jsonpath='{{.items[*].data.node}}'"));
        assert_eq!(nodes, "master1.lab.test node1.lab.test");
    });
}

/// Makes requests as node1's kubelet, and returns their names with whether each is to be approved.
fn ask_as_node1(lab: &TestLab) -> Vec<(&'static str, bool)> {
    let [own, other] = ["node1", "node2"].map(|host| lab.address(host).unwrap());
    let mut cases = vec![
        ("own", "node1", format!("DNS:node1.lab.test,IP:{own}"), true),
        ("other-name", "node1", "DNS:node1.lab.test,DNS:node2.lab.test".into(), false),
        ("other-address", "node1", format!("DNS:node1.lab.test,IP:{other}"), false),
        ("extra-address", "node1", format!("DNS:node1.lab.test,IP:{EXTRA}"), false),
        ("other-node", "node2", "DNS:node2.lab.test".into(), false),
        ("other-client", "node2", String::new(), false),
    ];
    // Kubernetes' API itself refuses a node's request in another's name.
    cases.retain(|(_, node, ..)| lab.is_openshift || *node == "node1");
    for (name, node, names, _) in &cases {
        let as_node1 = "--as=system:node:node1.lab.test --as-group=system:nodes";
        lab.cluster().create(as_node1, &request(lab, name, node, names));
    }
    cases.into_iter().map(|(name, .., is_approved)| (name, is_approved)).collect()
}

/// For `node`'s serving certificate with these `names`, or without any for its client certificate.
fn request(lab: &TestLab, name: &str, node: &str, names: &str) -> Value {
    let (extension, usage, signer) = match names {
        "" => (String::new(), "client auth", "kube-apiserver-client-kubelet"),
        _ => (format!("-addext subjectAltName={names}"), "server auth", "kubelet-serving"),
    };
    let make = format!(
        "openssl req -new -newkey rsa:2048 -nodes -keyout /dev/null {extension} \
         -subj /O=system:nodes/CN=system:node:{node}.lab.test | base64 -w 0"
    );
    let usages = ["digital signature", "key encipherment", usage];
    let mut request = json!({
        "apiVersion": "certificates.k8s.io/v1beta1",
        "kind": "CertificateSigningRequest",
        "metadata": { "name": name },
        "spec": { "request": lab.sh("node1", &make), "usages": usages },
    });
    if !lab.is_openshift {
        request["apiVersion"] = "certificates.k8s.io/v1".into();
        request["spec"]["signerName"] = format!("kubernetes.io/{signer}").into();
    }
    request
}
