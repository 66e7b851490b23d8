//! The certificates that OpenShift's controllers issue to the Services that ask for one.

use pki::Certificate;
use serde_json::Value;

use super::{
    decoded, in_pages, listing,
    secrets::{path, rewrite_all},
};
use crate::{
    Action, Actor, Change, Name, Probe, Progress, Resource, Result, Rewritten,
    api::{full_name, none_of, text},
    wait,
};

pub(super) const SECRETS: &str = "/api/v1/secrets?fieldSelector=type%3Dkubernetes.io%2Ftls";

pub(super) fn annotation<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][format!("service.alpha.openshift.io/{name}")].as_str()
}

/// Has each that this CA did not sign issued again, with a new key.
pub struct ReissuedServingCertificates(pub Certificate);

impl ReissuedServingCertificates {
    async fn advance(&self, actor: &Actor) -> Result<Progress> {
        let stale = self.observe(actor.probe()).await?;
        let left = none_of(stale.iter().map(String::as_str), "still the old one in");
        // The controllers replace a certificate whose end they cannot read.
        let expire = |secret: &mut Value| {
            secret["metadata"]["annotations"]["service.alpha.openshift.io/expiry"] = "".into();
        };
        rewrite_all("secrets", stale, expire, actor).await?;
        Ok(Progress::of(left))
    }
}

impl Resource for ReissuedServingCertificates {
    type State = Vec<String>;

    fn name(&self) -> Name {
        Name::new("certificates", "of Services")
    }

    async fn observe(&self, probe: &Probe) -> Result<Vec<String>> {
        let is_old = |secret: &Value| {
            let held = Certificate::parse(decoded(secret, "tls.crt").as_bytes());
            !held.is_ok_and(|it| it.is_signed_by(&self.0))
        };
        let old = |it: &Value| {
            annotation(it, "originating-service-name").filter(|_| is_old(it)).map(|_| it.clone())
        };
        let mut stale = Vec::new();
        for secret in in_pages(SECRETS, probe, old).await? {
            let name = annotation(&secret, "originating-service-name").unwrap_or_default();
            let name = format!("{}/{name}", text(&secret, "/metadata/namespace"));
            let service = probe.get_or_null(&path("services", &name)).await?;
            // The controllers leave a copy alone, and one that its Service no longer asks for.
            if annotation(&service, "serving-cert-secret-name")
                == secret["metadata"]["name"].as_str()
                && annotation(&secret, "originating-service-uid")
                    == service["metadata"]["uid"].as_str()
            {
                stale.push(full_name(&secret));
            }
        }
        Ok(stale)
    }

    fn diff(&self, stale: &Vec<String>, _: &Rewritten) -> Result<Option<Change>> {
        Ok(listing(Action::Update, "issue again", stale))
    }

    async fn apply(&self, _: &Vec<String>, actor: &Actor) -> Result<()> {
        wait::pursue("the Services' new certificates", wait::LIMIT, actor, || self.advance(actor))
            .await
    }
}
