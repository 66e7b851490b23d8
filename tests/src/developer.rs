//! What a developer does with an OpenShift cluster, from one of its nodes.

use std::fs;

use serde_json::json;

use crate::{Cluster, Installer, TestLab, eventually, retry};

const IMAGE: &str = "docker-registry.default.svc:5000/shop/web";

const TEMPLATE: &str = "kind: Template
metadata: {name: greeting}
parameters: [{name: WORD}]
objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: greeting}, data: {word: '${WORD}'}}]
";

/// The user `alice`, whose password is `wonderland`.
pub struct Developer<'a> {
    lab: &'a TestLab,
    oc: Cluster<'a>,
    host: &'static str,
    /// The host's copy of the cluster's CA.
    authority: String,
}

impl<'a> Developer<'a> {
    /// The inventory's lines for her account, and for the template of [`Developer::supply`].
    pub const SETTINGS: &'static str = "openshift_master_identity_providers=[{'name': 'local', 'login': 'true', 'challenge': 'true', 'kind': 'HTPasswdPasswordIdentityProvider'}]
openshift_master_htpasswd_users={'alice': '{SHA}tiY7sUhYKUwI5L3866kDY+ENcrQ='}
install_examples_directory=examples
";

    /// Puts the template `greeting` in the bastion's folder `examples`.
    pub fn supply(install: &Installer) {
        fs::create_dir(install.folder().join("examples")).unwrap();
        fs::write(install.folder().join("examples/greeting.yaml"), TEMPLATE).unwrap();
    }

    /// Logs in to the installed cluster, and makes the project `shop`.
    pub fn log_in(lab: &'a TestLab) -> Self {
        let developer = Self::returning(lab);
        developer.sh("oc new-project shop");
        developer
    }

    /// Logs in to a cluster that has her project.
    pub fn returning(lab: &'a TestLab) -> Self {
        let host = if lab.host("node1").is_ok() { "node1" } else { "master1" };
        let authority = lab.sh(host, "ls /etc/origin/node/*ca.crt | tail -n 1");
        let developer = Self { lab, oc: lab.cluster(), host, authority };
        developer.log_in_again();
        developer
    }

    pub fn log_in_again(&self) {
        let (server, authority) = (self.lab.host("master1").unwrap().name(), &self.authority);
        self.sh(&format!(
            "oc login https://{server}:8443 --certificate-authority {authority} -u alice -p wonderland"
        ));
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.lab.sh(self.host, &format!("export KUBECONFIG=/root/alice; {script}"))
    }

    /// curl's options for the cluster's own certificates.
    pub fn trust(&self) -> String {
        format!("--cacert {}", self.authority)
    }

    pub fn push(&self, tag: &str) {
        self.sh(&format!(
            "oc whoami -t | docker login -u alice --password-stdin docker-registry.default.svc:5000
            docker pull {0}; docker tag {0} {IMAGE}:{tag}; docker push {IMAGE}:{tag}; docker rmi {IMAGE}:{tag}",
            Cluster::IMAGE
        ));
    }

    pub fn pull(&self, tag: &str) {
        self.sh(&format!("docker pull {IMAGE}:{tag}"));
    }

    /// Runs a pod whose node must pull the image, with the pod's own pull secret.
    pub fn run_from_the_registry(&self, tag: &str) {
        let flags = "--restart Never --image-pull-policy Always";
        self.sh(&format!("oc run once {flags} --image {IMAGE}:{tag} --command -- true"));
        retry("the pod to have run", 120, || {
            let status = self.oc.get("-n shop pod once")["status"].take();
            if status["phase"] == "Succeeded" { Ok(()) } else { Err(status.to_string()) }
        });
        self.sh("oc delete pod once");
    }

    /// `domain` is that of routes.
    pub fn push_run_and_reach(&self, domain: &str) {
        self.push("1");
        let run = format!(
            "oc run web --restart Never --image-pull-policy Always --image {IMAGE}:1 --labels app=web"
        );
        self.sh(&format!(
            "{run} --command -- sh -c '{}'; oc expose pod web --port 8080
            oc create route edge --service web --insecure-policy Allow",
            Cluster::SERVE
        ));
        self.oc.await_route(&format!("http://web-shop.{domain}/"), "", "hello");
        self.oc.await_route(&format!("https://web-shop.{domain}/"), &self.trust(), "hello");
        self.oc.await_route(
            &format!("https://docker-registry-default.{domain}/v2/"),
            &self.trust(),
            "UNAUTHORIZED",
        );
    }

    /// Through the service catalog and the template broker.
    pub fn provision(&self) {
        let classes = self.sh("oc get clusterserviceclasses -o jsonpath={..spec.externalName}");
        assert_eq!(classes, "greeting");
        let instance = json!({
            "apiVersion": "servicecatalog.k8s.io/v1beta1",
            "kind": "ServiceInstance",
            "metadata": { "name": "mine" },
            "spec": { "clusterServiceClassExternalName": "greeting", "parameters": { "WORD": "provisioned" } },
        });
        self.sh(&format!("oc create -f - <<<'{instance}'"));
        retry("the instance to be ready", 120, || {
            let status = self.oc.get("-n shop serviceinstance mine")["status"].take();
            let ready = &status["conditions"][0];
            if ready["type"] == "Ready" && ready["status"] == "True" {
                Ok(())
            } else {
                Err(status.to_string())
            }
        });
        assert_eq!(self.oc.get("-n shop configmap greeting")["data"]["word"], "provisioned");
        self.sh("oc delete serviceinstance mine");
        eventually("its objects to go", 120, || {
            self.oc.try_run("-n shop get configmap greeting").code != Some(0)
        });
    }

    /// The web console's settings have `words`.
    pub fn await_console(&self, words: &str) {
        let server = self.lab.host("master1").unwrap().name();
        self.oc.await_route(
            &format!("https://{server}:8443/console/config.js"),
            &self.trust(),
            words,
        );
    }
}
