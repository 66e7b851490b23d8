//! Any object can be desired, whatever the API calls its kind.

use std::sync::Arc;

use cluster::{Config, Login};
use inventory::{Inventory, Vault};
use pki::{Credential, Kubeconfig};
use resources::{
    Actor, Resource, Rewritten,
    api::{Absent, Api, Credentials, Object},
};
use serde_json::json;
use tests::{Installer, TestLab};

/// No rule of English makes this plural, and the object's namespace is one that its kind lacks.
pub fn a_custom_resource_is_kept(lab: &TestLab, install: &Installer) {
    let schema = json!({ "openAPIV3Schema": { "type": "object", "x-kubernetes-preserve-unknown-fields": true } });
    let spec = json!({
        "group": "example.test", "scope": "Cluster", "names": { "kind": "Mouse", "plural": "mice" },
        "versions": [{ "name": "v1", "served": true, "storage": true, "schema": schema }],
    });
    let definition = Object::named(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        None,
        "mice.example.test",
    )
    .with("spec", spec);
    let mouse = |tail: u8| {
        Object::named("example.test/v1", "Mouse", Some("default"), "it")
            .with("spec", json!({ "tail": tail }))
    };
    let tail = || lab.cluster().run("get mice -o jsonpath={.items[*].spec.tail}");
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let actor = &actor(lab, install).await;
        assert!(converge(&definition, actor).await && converge(&mouse(1), actor).await);
        assert_eq!((tail().as_str(), converge(&mouse(1), actor).await), ("1", false));
        assert_eq!((converge(&mouse(2), actor).await, tail().as_str()), (true, "2"));
        assert_eq!((converge(&Absent::any(mouse(2)), actor).await, tail().as_str()), (true, ""));
        assert!(converge(&Absent::any(definition), actor).await);
    });
}

/// Whether it had to change anything.
async fn converge(resource: &impl Resource, actor: &Actor) -> bool {
    let state = resource.observe(actor.probe()).await.unwrap();
    let differs = resource.diff(&state, &Rewritten::new()).unwrap().is_some();
    if differs {
        resource.apply(&state, actor).await.unwrap();
    }
    differs
}

async fn actor(lab: &TestLab, install: &Installer) -> Actor {
    let inventory =
        Inventory::load(&[install.folder().join("hosts")], &[] as &[String], &Vault::default());
    let config = Config::read(inventory.unwrap(), addons::schema(), &Login::default()).0.unwrap();
    let master =
        Arc::new(host::Logins::new(1).unwrap().open(&config.hosts[0].target).await.unwrap());
    let admin =
        Kubeconfig::parse(lab.sh("master1", "cat /etc/kubernetes/super-admin.conf").as_bytes())
            .unwrap();
    let Credential::Embedded(pair) = admin.credential else { panic!("it has no certificate") };
    let (certificate, key) = (pair.certificate.pem().into(), pair.key.pem().into());
    let credentials = Credentials { authority: admin.authority, certificate, key };
    Actor::new(master.clone(), Some(Arc::new(Api::new([master], config.api.port, credentials))))
}
