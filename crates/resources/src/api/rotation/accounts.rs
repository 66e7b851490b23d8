//! A second Secret for each of OpenShift's service accounts, with a token of the new key. The API
//! refuses a token as soon as its Secret changes, so those in use must stay until nothing uses them.

use std::collections::{HashMap, HashSet};

use http::Method;
use jiff::Timestamp;
use pki::Key;
use serde_json::{Value, json};

use super::{
    TOKENS, in_pages, listing,
    secrets::rewrite_all,
    tokens::{Token, beside},
};
use crate::{
    Action, Actor, Change, Error, Name, Probe, Progress, Resource, Result, Rewritten,
    api::{full_name, items, list, none_of, text},
    wait,
};

pub(super) const ACCOUNTS: &str = "/api/v1/serviceaccounts";
const ACCOUNT: &str = "/metadata/annotations/kubernetes.io~1service-account.name";
/// No name that the controllers generate has a 0.
const OURS: &str = "-token-0";

/// The Secrets that an account lists, as `NAMESPACE/NAME`. Its new pods mount the first with a token.
pub(super) fn listed(account: &Value) -> impl Iterator<Item = String> {
    items(&account["secrets"]).iter().map(|it| beside(account, text(it, "/name")))
}

/// Makes each account's Secret, and lists it in the place of those with old tokens.
pub struct SecondTokens(pub Key);

#[derive(Default)]
struct Found {
    old: HashSet<String>,
    /// By account, the name of the Secret that we made, once it has its token.
    made: HashMap<String, Option<String>>,
    /// The accounts that still list an old token.
    pending: Vec<String>,
}

impl SecondTokens {
    async fn find(&self, probe: &Probe) -> Result<Found> {
        let mut found = Found::default();
        let read = |it: &Value| {
            let name = text(it, "/metadata/name").to_owned();
            Some((full_name(it), name, beside(it, text(it, ACCOUNT)), Token::of(it, &self.0)))
        };
        for (full_name, name, account, token) in in_pages(TOKENS, probe, read).await? {
            match token {
                Token::Old => drop(found.old.insert(full_name)),
                _ if !name.contains(OURS) => {}
                Token::Missing => drop(found.made.entry(account).or_default()),
                Token::New(_) => drop(found.made.insert(account, Some(name))),
            }
        }
        // Nothing can be made in a project that is being deleted.
        let ending = |it: &Value| list::is_terminating(it).then(|| it["metadata"]["name"].clone());
        let ending = in_pages("/api/v1/namespaces", probe, ending).await?;
        let pending = |account: &Value| {
            let lists_old = listed(account).any(|it| found.old.contains(&it));
            (lists_old && !ending.contains(&account["metadata"]["namespace"]))
                .then(|| full_name(account))
        };
        found.pending = in_pages(ACCOUNTS, probe, pending).await?;
        Ok(found)
    }

    async fn advance(&self, actor: &Actor) -> Result<Progress> {
        let Found { old, made, pending } = self.find(actor.probe()).await?;
        let left = none_of(pending.iter().map(String::as_str), "without one");
        for account in pending.iter().filter(|it| !made.contains_key(*it)) {
            let (namespace, name) = account.split_once('/').unwrap_or_default();
            let path = format!("/api/v1/namespaces/{namespace}/secrets");
            let refused =
                |why| Error::verdict(format!("cannot make a Secret for {account}: {why}"));
            let secret = secret(name, Timestamp::now());
            actor.api()?.send(Method::POST, &path, &secret).await.map_err(refused)?;
        }
        let swap = |account: &mut Value| {
            let Some(Some(new)) = made.get(&full_name(account)) else { return };
            let all = items(&account["secrets"]).iter().zip(listed(account));
            let kept = all.filter(|(_, name)| !old.contains(name)).map(|(it, _)| it.clone());
            account["secrets"] = [json!({ "name": new })].into_iter().chain(kept).collect();
        };
        let ready = pending.iter().filter(|it| made.get(*it).is_some_and(Option::is_some));
        rewrite_all("serviceaccounts", ready.cloned().collect(), swap, actor).await?;
        Ok(Progress::of(left))
    }
}

/// A controller that starts takes the first Secret of its account in the order of names, so this
/// one's comes before all earlier ones'. It also names a volume, which may have 63 characters.
fn secret(account: &str, now: Timestamp) -> Value {
    let countdown = i64::from(u32::MAX) - now.as_second();
    let start = format!("{account:.42}");
    let name = format!("{}{OURS}{countdown:08x}", start.trim_end_matches('.'));
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/service-account-token",
        "metadata": { "generateName": name, "annotations": { "kubernetes.io/service-account.name": account } },
    })
}

impl Resource for SecondTokens {
    type State = Vec<String>;

    fn name(&self) -> Name {
        Name::new("tokens", "for new pods")
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<String>> {
        Ok(self.find(probe).await?.pending)
    }

    fn diff(&self, accounts: &Vec<String>, _: &Rewritten) -> Result<Option<Change>> {
        Ok(listing(Action::Create, "issue to", accounts))
    }

    async fn apply(&self, _: &Vec<String>, actor: &Actor) -> Result<()> {
        wait::pursue("each account's new token", wait::LIMIT, actor, || self.advance(actor)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_secret_sorts_first_and_can_name_a_volume() {
        let name = |account: &str, second| {
            let secret = secret(account, Timestamp::from_second(second).unwrap());
            format!("{}zzzzz", text(&secret, "/metadata/generateName"))
        };
        assert!(
            [name("a", 1_800_000_001), name("a", 1_800_000_000), "a-token-22222".into()]
                .is_sorted()
        );
        assert_eq!(name(&"a".repeat(253), 0).len(), 63);
    }
}
