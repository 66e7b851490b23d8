//! Asks a registry for an image from a host. It uses curl, so it works before a runtime is there.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use host::sh;
use secret::Secret;

use super::Image;
use crate::{Probe, Result};

pub struct Request<'a> {
    /// The image's reference must include its registry.
    pub image: &'a Image,
    /// An environment file with the runtime's proxy settings.
    pub proxy: &'a str,
    pub login: Option<(&'a str, &'a Secret)>,
    pub is_insecure: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Offer {
    Present,
    OnlyOci,
    Absent,
    Denied,
    Unreachable(String),
    Untrusted(String),
    Unclear(String),
}

impl Request<'_> {
    pub async fn ask(&self, probe: &Probe) -> Result<Offer> {
        let (registry, rest) = self.image.reference.split_once('/').unwrap_or_default();
        let (name, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        let (name, tag) = match rest.split_once('@') {
            Some((_, digest)) => (name.split('@').next().unwrap_or(name), digest),
            None => (name, tag),
        };
        let library = if registry == "docker.io" && !name.contains('/') { "library/" } else { "" };
        let login = self.login.map(|(user, password)| format!("{user}:{}", password.expose()));
        let request =
            sh!("offer {} {} {} {}", registry, format!("{library}{name}"), tag, self.is_insecure)
                .using(include_str!("registry.bash"))
                .input(format!(
                    "{}\nlogin={}\n",
                    self.proxy,
                    BASE64_STANDARD.encode(login.unwrap_or_default())
                ));
        let text = probe.read(&request).await?.text().into_owned();
        Ok(match text.trim().splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["200", kind, ..] if kind.contains(".oci.") => Offer::OnlyOci,
            ["200", ..] => Offer::Present,
            ["404", ..] => Offer::Absent,
            ["401", ..] => Offer::Denied,
            // curl could not resolve the proxy or the host, could not connect, or timed out.
            ["curl", "5" | "6" | "7" | "28", said] => Offer::Unreachable(said.into()),
            ["curl", "35" | "51" | "60" | "77", said] => Offer::Untrusted(said.into()),
            ["curl", _, said] => Offer::Unclear(said.into()),
            _ => Offer::Unclear(format!("the registry answered {}", text.trim())),
        })
    }
}
