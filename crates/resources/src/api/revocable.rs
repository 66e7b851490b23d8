//! Objects that an operator deletes to revoke a credential. No apply undoes that.

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::try_join_all;
use serde_json::{Value, json};

use super::{ApiCondition, Object, decoded, items, text};
use crate::{
    Actor, Artifact, Change, Condition, Late, Name, Probe, Progress, Resource, Result, Rewritten,
};

/// A role binding that is created once, with the cluster, and not again if the operator deletes it.
/// As a condition, it holds unless the binding was deleted.
#[derive(Clone)]
pub struct Revocable {
    binding: Arc<Object>,
    /// The paths of objects created after the binding. If one exists, the binding once did too.
    successors: Vec<String>,
    consequence: String,
}

#[derive(Default, PartialEq)]
pub enum Grant {
    #[default]
    NotYetMade,
    InForce,
    Revoked,
}

impl Revocable {
    pub fn new(binding: Object, successors: &[Object], consequence: String) -> Self {
        let successors = successors.iter().map(Object::path).collect();
        Self { binding: Arc::new(binding.if_absent()), successors, consequence }
    }
}

impl Resource for Revocable {
    type State = Grant;

    fn name(&self) -> Name {
        Resource::name(&*self.binding)
    }

    async fn observe(&self, probe: &Probe) -> Result<Grant> {
        if self.binding.observe(probe).await?.is_some() {
            return Ok(Grant::InForce);
        }
        let later = try_join_all(self.successors.iter().map(|path| probe.get(path))).await?;
        Ok(if later.iter().any(Option::is_some) { Grant::Revoked } else { Grant::NotYetMade })
    }

    fn diff(&self, grant: &Grant, rewritten: &Rewritten) -> Result<Option<Change>> {
        match grant {
            Grant::NotYetMade => self.binding.diff(&None, rewritten),
            Grant::InForce | Grant::Revoked => Ok(None),
        }
    }

    async fn apply(&self, _: &Grant, actor: &Actor) -> Result<()> {
        self.binding.apply(&None, actor).await
    }

    fn artifact(&self) -> Result<Option<Artifact>> {
        self.binding.artifact()
    }
}

#[async_trait]
impl Condition for Revocable {
    fn name(&self) -> String {
        format!("{} to be in force", Resource::name(self).name)
    }

    async fn check(&self, probe: &Probe) -> Result<Progress> {
        if self.observe(probe).await? != Grant::Revoked {
            return Ok(Progress::Met);
        }
        let (name, consequence) = (Resource::name(self).name, &self.consequence);
        Ok(Progress::Pending(format!("{name} was deleted and stays so: {consequence}")))
    }
}

/// A Secret with a service account's token. The token follows from the Secret's name, so one made
/// again under the same name would bring back the token that was revoked. Each gets a new name.
#[derive(Clone, Copy)]
pub struct AccountToken {
    pub namespace: &'static str,
    pub account: &'static str,
    /// How the Secret's name begins.
    pub prefix: &'static str,
}

impl AccountToken {
    /// Waits for the controllers to issue the token, and stores it in `late`.
    pub fn issued(self, late: &Late<String>) -> ApiCondition {
        ApiCondition::value(late, self.collection(), move |list| {
            let secret = self.among(list).ok_or("it does not exist yet")?;
            let token = decoded(secret, "token");
            if token.is_empty() {
                return Err("the controllers have not issued it yet".into());
            }
            Ok(token)
        })
    }

    fn collection(self) -> String {
        let tokens = "fieldSelector=type%3Dkubernetes.io%2Fservice-account-token";
        format!("/api/v1/namespaces/{}/secrets?{tokens}", self.namespace)
    }

    fn among(self, list: &Value) -> Option<&Value> {
        items(list).iter().find(|it| text(it, "/metadata/name").starts_with(self.prefix))
    }

    fn secret(self, name: &str) -> Object {
        let annotations = json!({ "kubernetes.io/service-account.name": self.account });
        Object::new(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "type": "kubernetes.io/service-account-token",
            "metadata": { "namespace": self.namespace, "name": name, "annotations": annotations },
        }))
    }
}

impl Resource for AccountToken {
    /// Whether the Secret exists.
    type State = bool;

    fn name(&self) -> Name {
        Resource::name(&self.secret(self.prefix))
    }

    async fn observe(&self, probe: &Probe) -> Result<bool> {
        Ok(probe.get(&self.collection()).await?.is_some_and(|list| self.among(&list).is_some()))
    }

    fn diff(&self, exists: &bool, rewritten: &Rewritten) -> Result<Option<Change>> {
        if *exists { Ok(None) } else { self.secret(self.prefix).diff(&None, rewritten) }
    }

    async fn apply(&self, _: &bool, actor: &Actor) -> Result<()> {
        let suffix = pki::random_token(8)?;
        self.secret(&format!("{}-{suffix}", self.prefix)).apply(&None, actor).await
    }

    fn artifact(&self) -> Result<Option<Artifact>> {
        self.secret(self.prefix).artifact()
    }
}
