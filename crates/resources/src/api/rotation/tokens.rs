//! Service accounts' tokens that an old key signed, in the Secrets that hold them.

use std::collections::HashMap;

use base64::prelude::*;
use pki::Key;
use serde_json::Value;

use super::{TOKENS, decoded, in_pages, listing, secrets::rewrite_all};
use crate::{
    Action, Actor, Change, Name, Probe, Progress, Resource, Result, Rewritten,
    api::{full_name, none_of, text},
    wait,
};

const PULL_SECRETS: &str = "/api/v1/secrets?fieldSelector=type%3Dkubernetes.io%2Fdockercfg";
const TOKEN_NAME: &str = "/metadata/annotations/openshift.io~1token-secret.name";
const TOKEN_VALUE: &str = "openshift.io/token-secret.value";

#[derive(PartialEq)]
pub(super) enum Token {
    Missing,
    Old,
    New(String),
}

impl Token {
    pub(super) fn of(secret: &Value, key: &Key) -> Self {
        match decoded(secret, "token") {
            it if it.is_empty() => Self::Missing,
            it if key.has_signed(&it) => Self::New(it),
            _ => Self::Old,
        }
    }
}

/// The token of each Secret, by `NAMESPACE/NAME`.
async fn tokens(key: &Key, probe: &Probe) -> Result<HashMap<String, Token>> {
    let token = |secret: &Value| Some((full_name(secret), Token::of(secret, key)));
    Ok(in_pages(TOKENS, probe, token).await?.into_iter().collect())
}

pub(super) fn beside(object: &Value, name: &str) -> String {
    format!("{}/{name}", text(object, "/metadata/namespace"))
}

/// Has the controllers issue again each token that this key did not sign, and puts it in the pull
/// secrets that OpenShift made of it. Every Secret keeps its name.
pub struct ReissuedTokens(pub Key);

impl ReissuedTokens {
    /// The pull secrets whose password is not a token of this key's. A copy in another project has no
    /// token there to follow.
    async fn pull_secrets(
        &self,
        tokens: &HashMap<String, Token>,
        probe: &Probe,
    ) -> Result<Vec<String>> {
        let stale = |secret: &Value| {
            let token = secret["metadata"]["annotations"][TOKEN_VALUE].as_str().unwrap_or_default();
            (tokens.contains_key(&beside(secret, text(secret, TOKEN_NAME)))
                && !self.0.has_signed(token))
            .then(|| full_name(secret))
        };
        in_pages(PULL_SECRETS, probe, stale).await
    }

    async fn advance(&self, actor: &Actor) -> Result<Progress> {
        let tokens = tokens(&self.0, actor.probe()).await?;
        let that_are = |token: Token| {
            Vec::from_iter(tokens.iter().filter(|it| *it.1 == token).map(|it| it.0.clone()))
        };
        let (old, pull_secrets) =
            (that_are(Token::Old), self.pull_secrets(&tokens, actor.probe()).await?);
        let left = [that_are(Token::Missing), old.clone(), pull_secrets.clone()].concat();
        rewrite_all("secrets", old, |it| it["data"]["token"] = "".into(), actor).await?;
        let renew = |secret: &mut Value| {
            if let Some(Token::New(token)) = tokens.get(&beside(secret, text(secret, TOKEN_NAME))) {
                set_password(secret, token);
            }
        };
        rewrite_all("secrets", pull_secrets, renew, actor).await?;
        Ok(Progress::of(none_of(left.iter().map(String::as_str), "without one")))
    }
}

fn set_password(secret: &mut Value, token: &str) {
    let mut logins: Value =
        serde_json::from_str(&decoded(secret, ".dockercfg")).unwrap_or_default();
    let entries = logins.as_object_mut().into_iter().flat_map(|it| it.values_mut());
    for login in entries.filter(|it| it.is_object()) {
        login["auth"] =
            BASE64_STANDARD.encode(format!("{}:{token}", text(login, "/username"))).into();
        login["password"] = token.into();
    }
    secret["data"][".dockercfg"] = BASE64_STANDARD.encode(logins.to_string()).into();
    secret["metadata"]["annotations"][TOKEN_VALUE] = token.into();
}

impl Resource for ReissuedTokens {
    /// The Secrets that lack a new token.
    type State = Vec<String>;

    fn name(&self) -> Name {
        Name::new("tokens", "in Secrets")
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<String>> {
        let tokens = tokens(&self.0, probe).await?;
        let mut stale = self.pull_secrets(&tokens, probe).await?;
        stale.extend(tokens.into_iter().filter(|it| !matches!(it.1, Token::New(_))).map(|it| it.0));
        stale.sort();
        Ok(stale)
    }

    fn diff(&self, stale: &Vec<String>, _: &Rewritten) -> Result<Option<Change>> {
        Ok(listing(Action::Update, "issue again", stale))
    }

    async fn apply(&self, _: &Vec<String>, actor: &Actor) -> Result<()> {
        wait::pursue("new tokens in the Secrets", wait::LIMIT, actor, || self.advance(actor)).await
    }
}
