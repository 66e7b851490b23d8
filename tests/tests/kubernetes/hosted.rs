//! The ingress controller and the registry, on a cluster without infra nodes, where the router
//! runs on master1.

use std::{
    io::{self, Write},
    net::TcpStream,
    thread,
    time::Duration,
};

use serde_json::json;
use tests::{Cluster, Installer, PushedImage, TestLab, eventually};

const TRUST: &str = "/etc/kubernetes/pki/ca.crt";

pub fn push_run_and_reach(lab: &TestLab) {
    let cluster = lab.cluster();
    PushedImage::push_with(lab, "push:wrong").exits(1).says("401");
    PushedImage::push(lab);
    let image = PushedImage::NAME;
    cluster.run(&format!("run web --image {image} --command -- sh -c '{}'", Cluster::SERVE));
    cluster.run("expose pod web --port 8080");
    cluster.run("create ingress web --rule 'web.apps.lab.test/*=web:8080'");
    cluster.await_route("http://web.apps.lab.test/", "", "hello");
    cluster.await_route("https://web.apps.lab.test/", &format!("--cacert {TRUST}"), "hello");
}

/// As when the router has yet to hear of it. It follows [`push_run_and_reach`], and uses its pod.
pub fn passes_over_a_dead_pod(lab: &TestLab) {
    let cluster = lab.cluster();
    let (pod, nobody) = (cluster.await_pod("web"), lab.address("node1").unwrap().to_string());
    let ports = json!([{ "name": "http", "port": 8080 }]);
    let metadata = json!({ "name": "stale", "labels": { "kubernetes.io/service-name": "stale" } });
    let service = json!({ "apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": { "ports": ports } });
    let slice = json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": metadata,
        "addressType": "IPv4", "ports": ports,
        "endpoints": ([pod, nobody].map(|it| json!({ "addresses": [it], "conditions": { "ready": true } }))),
    });
    [service, slice].iter().for_each(|it| cluster.create("-n default", it));
    cluster.run("create ingress stale --rule 'stale.apps.lab.test/*=stale:8080'");
    cluster.await_route("http://stale.apps.lab.test/", "", "hello");
    let fetch =
        "for _ in 1 2 3 4; do curl -sS -H 'Host: stale.apps.lab.test' http://127.0.0.1/; done";
    assert_eq!(Vec::from_iter(lab.sh("master1", fetch).lines()), ["hello"; 4]);
    cluster.run("delete ingress,service stale");
}

/// It follows [`push_run_and_reach`], and uses its Ingress.
pub fn answers_all_that_it_accepts(lab: &TestLab) {
    let connect = || TcpStream::connect((lab.address("master1").unwrap(), 80)).ok();
    let assert_answered = |mut client: TcpStream| {
        client.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        client.write_all(b"GET / HTTP/1.0\r\nHost: web.apps.lab.test\r\n\r\n").unwrap();
        let answer = io::read_to_string(client).unwrap();
        assert!(answer.ends_with("hello\n"), "{answer:?}");
    };
    let mut last = connect().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| lab.cluster().run("-n kube-system delete pod -l router --wait=false"));
        eventually("the router to refuse", 60, || connect().map(|it| last = it).is_none());
        assert_answered(last);
    });
    let mut first = None;
    eventually("the next router to accept", 180, || connect().map(|it| first = Some(it)).is_some());
    assert_answered(first.unwrap());
}

/// Neither by whoever may edit `default`, nor by whoever reaches the registry's ports.
pub fn out_of_reach(lab: &TestLab) {
    let cluster = lab.cluster();
    let in_default = cluster.run("-n default get deployments,secrets,serviceaccounts,pvc -o name");
    assert_eq!(in_default, "serviceaccount/default");
    cluster.try_run("auth can-i list secrets --as system:serviceaccount:default:router").exits(1);

    let address =
        cluster.run("-n kube-system get service docker-registry -o jsonpath={.spec.clusterIP}");
    let ask = |options: &str, port: u16, path: &str| {
        let curl = format!("curl -s -m 10 -o /dev/null -w '%{{http_code}}' --cacert {TRUST}");
        lab.try_sh(
            "node1",
            &format!("{curl} {options} https://{address}:{port}/v2/kept/web/{path}"),
        )
        .stdout
    };
    let as_node = "--cert /var/lib/kubelet/pki/kubelet-client-current.pem";
    assert_eq!(ask(as_node, 5000, "tags/list"), "200");
    assert_eq!(ask(&format!("{as_node} -X POST"), 5000, "blobs/uploads/"), "405");
    assert_eq!([ask("", 5000, "tags/list"), ask("", 5001, "tags/list")], ["000", "401"]);
}

/// Whatever Ingress a user makes, the registry's password does not reach their pod.
pub fn pushes_are_not_diverted(lab: &TestLab) {
    const HOST: &str = "docker-registry-default.apps.lab.test";
    let cluster = lab.cluster();
    let create = |rule: &str, priority: &str| {
        let annotation = format!("traefik.ingress.kubernetes.io/router.Priority={priority}");
        cluster.try_run(&format!("create ingress greedy --rule '{rule}' --annotation {annotation}"))
    };
    create(&format!("{HOST}/v2*=web:8080"), "1").exits(1).says("is the registry's host");
    create("/*=web:8080", "9100000000000000000").exits(1).says("reserved for the registry");
    create("/*=web:8080", "999999999999").exits(0);
    cluster.await_route("https://any.lab.test/", "-k", "hello");
    cluster.await_route(&format!("https://{HOST}/v2/"), "-k", "UNAUTHORIZED");
    cluster.run("-n kube-system scale deployment docker-registry --replicas 0");
    cluster.await_route(&format!("https://{HOST}/"), "-k", "no available server");
    cluster.run("-n kube-system scale deployment docker-registry --replicas 1");
    cluster.run("delete ingress greedy");
    cluster.await_route(&format!("https://{HOST}/v2/"), "-k", "UNAUTHORIZED");
}

pub fn stalled_router(lab: &TestLab, install: &Installer, settings: &[&str]) {
    let absent = "registry.lab.test:5000/library/traefik:later";
    install.set(&[settings, &[&format!("kubernetes_ingress_image={absent}")]].concat());
    let (why, _) = install.json("apply --phase hosted").exits(1).failure();
    assert!(why.contains(&format!("on master1.lab.test cannot pull {absent}")), "{why}");
    lab.sh(
        "master1",
        &format!("ctr -n k8s.io images tag registry.lab.test:5000/library/traefik:v3.7.1 {absent}"),
    );
    install.run("resume").exits(0);
    install.set(settings).run("apply --phase hosted").exits(0);
}

/// The lab's kernel has no NFS, so the registry is turned off, which is reported.
pub fn nfs(lab: &TestLab, install: &Installer, settings: &[&str]) {
    let lines = [
        "openshift_hosted_manage_registry=false",
        "openshift_hosted_registry_storage_kind=nfs",
        "[nfs]",
        "node2.lab.test",
    ];
    let apply = install.set(&[settings, &lines].concat()).run("apply");
    install.set(settings);
    apply.exits(0).says("no longer asks for kube-system/docker-registry, which stays installed");
    let cluster = lab.cluster();
    assert_eq!(cluster.get("-n kube-system pvc registry-claim")["status"]["phase"], "Bound");
    assert_eq!(
        cluster.get("-n kube-system deployment docker-registry")["status"]["availableReplicas"],
        1
    );
    assert!(lab.holds("node2", "firewall-cmd --query-port 2049/tcp"));
    assert_eq!(
        lab.sh(
            "node2",
            r"exportfs -s | sed -n 's|^/exports/registry *\(.*\)(.*,root_squash.*|\1|p' | sort"
        ),
        ["master1", "node1"].map(|node| lab.address(node).unwrap().to_string()).join("\n")
    );
    assert_eq!(lab.sh("node2", "stat -c %a:%g /exports/registry"), "770:65534");
}
