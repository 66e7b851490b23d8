//! What the brokers share: how one is registered with the catalog, which then authenticates to it.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use distros::Context;
use engine::{Step, StepName};
use manifests::{
    objects,
    rbac::{Rbac, Role},
};
use resources::api::{ApiCondition, Object, holds};
use serde_json::{Value, json};
use trust::Ca;

use super::{GROUP, catalog};
use crate::{
    examples::EXAMPLES,
    shared::component::{Component, with_network},
};

pub(super) struct Broker {
    pub(super) component: Component,
    pub(super) registration: StepName,
    pub(super) namespace: &'static str,
    /// Names the service account that the catalog calls the broker as, and its token's Secret.
    pub(super) client: &'static str,
    /// The broker's URL, without a path.
    pub(super) url: &'static str,
}

impl Broker {
    /// The broker's namespace, its service account, and the catalog's client account and token.
    pub(super) fn home(&self, account: &str) -> [Object; 4] {
        [
            objects::project(self.namespace, ""),
            objects::service_account(self.namespace, account),
            objects::service_account(self.namespace, self.client),
            objects::token(self.namespace, self.client, self.client),
        ]
    }

    /// Runs once the broker serves: the catalog queries it at once, then only every few minutes.
    pub(super) fn register(&self, context: &Context, path: &str) -> Step {
        let entry = self.entry(path, context.trust.authority(Ca::ServiceSigner));
        let name = format!("the catalog to read {}", self.component.label);
        let read = ApiCondition::new(name, entry.path(), |broker| {
            match holds(broker, "Ready", "it has not asked yet") {
                // Older catalogs mark a broker not ready if it answers but offers no services.
                Err(why) if why.contains("received zero services") => Ok(()),
                other => other,
            }
        });
        with_network(context, Step::on_cluster(self.registration))
            .needs_all(self.component.step)
            .needs_all(catalog::CONTROLLERS)
            .follows(EXAMPLES)
            .with(entry)
            .until(read)
    }

    /// The broker's objects, in deletion order. `rights` are those outside its namespace.
    pub(super) fn parts(&self, catalog_stays: bool, rbac: Vec<Object>) -> Vec<Object> {
        let entry = catalog_stays.then(|| self.entry("", ""));
        entry.into_iter().chain([objects::project(self.namespace, "")]).chain(rbac).collect()
    }

    fn entry(&self, path: &str, authority: &str) -> Object {
        Object::new(json!({
            "apiVersion": format!("{GROUP}/v1beta1"),
            "kind": "ClusterServiceBroker",
            "metadata": { "name": self.component.label },
            "spec": {
                "url": format!("{}{path}", self.url),
                "caBundle": BASE64_STANDARD.encode(authority),
                "authInfo": { "bearer": { "secretRef": { "namespace": self.namespace, "name": self.client } } },
            },
        }))
    }
}

/// Lets a server ask the API who its callers are, and what they may do.
pub(super) fn delegation(rbac: Rbac, name: &str, account: Value) -> [Object; 2] {
    const READER: &str = "extension-apiserver-authentication-reader";
    let (delegator, reader) = (format!("auth-delegator-{name}"), format!("{READER}-{name}"));
    [
        rbac.cluster_binding(&delegator, "system:auth-delegator", account.clone()),
        rbac.binding("kube-system", &reader, Role::Local(READER), account),
    ]
}
