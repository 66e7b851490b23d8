//! What a developer does with the cluster, from node1.

use serde_json::json;
use tests::{Cluster, eventually, retry};

use super::Site;

pub const TRUST: &str = "--cacert /etc/origin/node/client-ca.crt";
const IMAGE: &str = "docker-registry.default.svc:5000/shop/web";

fn as_alice(site: &Site, script: &str) -> String {
    site.lab.sh("node1", &format!("export KUBECONFIG=/root/alice; {script}"))
}

pub fn push(site: &Site, tag: &str) {
    as_alice(
        site,
        &format!(
            "oc whoami -t | docker login -u alice --password-stdin docker-registry.default.svc:5000
            docker pull {0}; docker tag {0} {IMAGE}:{tag}; docker push {IMAGE}:{tag}; docker rmi {IMAGE}:{tag}",
            Cluster::IMAGE
        ),
    );
}

pub fn pull(site: &Site, tag: &str) {
    as_alice(site, &format!("docker pull {IMAGE}:{tag}"));
}

pub fn push_run_and_reach(site: &Site) {
    let login = "oc login https://master1.lab.test:8443 --certificate-authority /etc/origin/node/client-ca.crt -u alice -p";
    as_alice(site, &format!("! {login} wrong; {login} wonderland; oc new-project shop"));
    push(site, "1");
    let run = format!(
        "oc run web --restart Never --image-pull-policy Always --image {IMAGE}:1 --command -- sh -c '{}'",
        Cluster::SERVE
    );
    as_alice(
        site,
        &format!(
            "{run}; oc expose pod web --port 8080; oc create route edge --service web --insecure-policy Allow"
        ),
    );
    site.oc.await_route("http://web-shop.apps.lab.test/", "", "hello");
    site.oc.await_route("https://web-shop.apps.lab.test/", TRUST, "hello");
    site.oc.await_route("https://docker-registry-default.apps.lab.test/v2/", TRUST, "UNAUTHORIZED");
}

pub fn provision(site: &Site) {
    let classes = as_alice(site, "oc get clusterserviceclasses -o jsonpath={..spec.externalName}");
    assert_eq!(classes, "greeting");
    let instance = json!({
        "apiVersion": "servicecatalog.k8s.io/v1beta1",
        "kind": "ServiceInstance",
        "metadata": { "name": "mine" },
        "spec": { "clusterServiceClassExternalName": "greeting", "parameters": { "WORD": "provisioned" } },
    });
    as_alice(site, &format!("oc create -f - <<<'{instance}'"));
    retry("the instance to be ready", 120, || {
        let status = site.oc.get("-n shop serviceinstance mine")["status"].take();
        if status["provisionStatus"] == "Provisioned" { Ok(()) } else { Err(status.to_string()) }
    });
    assert_eq!(site.oc.get("-n shop configmap greeting")["data"]["word"], "provisioned");
    as_alice(site, "oc delete serviceinstance mine");
    eventually("its objects to go", 120, || {
        site.oc.try_run("-n shop get configmap greeting").code != Some(0)
    });
}

pub fn consoles(site: &Site) {
    site.oc.await_route(
        "https://master1.lab.test:8443/console/config.js",
        TRUST,
        "https://console.apps.lab.test/",
    );
    let sent_to = format!("{TRUST} -w '%{{redirect_url}}'");
    site.oc.await_route(
        "https://console.apps.lab.test/auth/login",
        &sent_to,
        "/oauth/authorize?client_id=openshift-console",
    );
}
