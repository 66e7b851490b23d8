//! The cluster's own image registry.

use std::net::Ipv4Addr;

use super::{Edit, Pods, Reader, Storage, placement::Usually};
use crate::{Finding, NamedCertificate, variables::*};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Termination {
    Passthrough,
    Reencrypt,
}

#[derive(Clone, Debug)]
pub struct Registry {
    pub namespace: &'static str,
    pub pods: Pods,
    pub insecure: bool,
    pub certificate_days: u32,
    /// Its name outside the cluster.
    pub host: String,
    /// The operator's certificate for `host`.
    pub certificate: Option<NamedCertificate>,
    pub termination: Termination,
    pub pulls_through: bool,
    pub takes_schema_2: bool,
    pub enforces_quota: bool,
    pub log_level: String,
    pub environment: Pairs,
    pub edits: Vec<Edit>,
}

impl Registry {
    /// An insecure registry has no route for its console to show.
    pub(super) fn console(&self, reader: Reader) -> Option<Pods> {
        let usual = || reader.software.registry_console_image(reader.release);
        (!self.insecure && reader.is_on(&REGISTRY_CONSOLE, true)).then(|| Pods {
            image: reader.word(&REGISTRY_CONSOLE_IMAGE).unwrap_or_else(usual),
            replicas: 1,
            placement: reader.place("the registry's console", None, Usually::Masters),
        })
    }

    /// Its name inside the cluster.
    pub const SERVICE: &str = "docker-registry.default.svc";
    pub const PORT: u16 = 5000;

    /// The registry's `HOST:PORT`, as it appears in image names.
    pub fn address() -> String {
        format!("{}:{}", Self::SERVICE, Self::PORT)
    }

    pub(super) fn read(reader: Reader, storage: &Storage) -> Option<Self> {
        let vars = reader.vars;
        if vars.get(&REGISTRY) == Some(false) {
            return None;
        }
        let pods = Pods {
            image: if reader.is_openshift() {
                reader.image(&REGISTRY_IMAGE, "docker-registry")
            } else {
                reader
                    .word(&DISTRIBUTION_IMAGE)
                    .unwrap_or_else(|| reader.software.library("registry", "2.8.3"))
            },
            replicas: vars.get(&REGISTRY_REPLICAS).unwrap_or(1),
            placement: reader.place(
                "the registry",
                reader.selector(&REGISTRY_SELECTOR),
                Usually::Infra,
            ),
        };
        check_sharing(reader, &pods, storage);
        let certificate = reader.certificate(&REGISTRY_CERTIFICATE);
        let usual =
            if certificate.is_some() { Termination::Reencrypt } else { Termination::Passthrough };
        let termination = vars.get(&REGISTRY_TERMINATION).unwrap_or(usual);
        let serves_nodes =
            |it: &NamedCertificate| it.names.iter().any(|name| name == Self::SERVICE);
        if termination == Termination::Passthrough && !certificate.as_ref().is_none_or(serves_nodes)
        {
            let message = format!(
                "with passthrough, nodes would be shown a certificate that lacks {}",
                Self::SERVICE
            );
            let help = format!("set {REGISTRY_TERMINATION}=reencrypt");
            vars.report(&REGISTRY_CERTIFICATE, Finding::error("registry", message).help(help));
        }
        let log_level = reader.word(&REGISTRY_LOG_LEVEL).unwrap_or_else(|| "info".into());
        if !["error", "warn", "info", "debug"].contains(&log_level.as_str()) {
            vars.reject(&REGISTRY_LOG_LEVEL, "must be one of: error, warn, info, debug");
        }
        let default_host = || format!("docker-registry-default.{}", reader.api.subdomain);
        Some(Self {
            namespace: reader.namespace(),
            pods,
            insecure: vars.get(&REGISTRY_INSECURE).unwrap_or(false),
            certificate_days: vars.get(&REGISTRY_CERT_DAYS).map_or(730, |days| days.get().into()),
            host: vars.get(&REGISTRY_HOST).map_or_else(default_host, |name| name.0),
            certificate,
            termination,
            pulls_through: vars.get(&REGISTRY_PULLTHROUGH).unwrap_or(true),
            takes_schema_2: vars.get(&REGISTRY_SCHEMA_2).unwrap_or(true),
            enforces_quota: vars.get(&REGISTRY_QUOTA).unwrap_or(false),
            log_level,
            environment: vars.get(&REGISTRY_ENVIRONMENT).unwrap_or_default(),
            edits: vars.each(&REGISTRY_EDITS, Edit::read).unwrap_or_default(),
        })
    }
}

/// Warns if all replicas share one node's folder, since they would not survive that node.
fn check_sharing(reader: Reader, pods: &Pods, storage: &Storage) {
    if pods.replicas > 1 && storage.claim().is_some_and(|it| it.local_folder().is_some()) {
        let message = format!(
            "the registry's {} pods all run on the node that has its images",
            pods.replicas
        );
        let help = format!("set {STORAGE_KIND} to a kind that nodes share");
        reader.vars.report(&REGISTRY_REPLICAS, Finding::warning("storage", message).help(help));
    }
}

/// The registry's service IP. It is fixed on Kubernetes, whose nodes do not use cluster DNS.
pub(super) fn address(reader: Reader) -> Option<Ipv4Addr> {
    let (given, services) = (reader.vars.get(&REGISTRY_ADDRESS), reader.network.services);
    if given.is_some_and(|address| !services.contains(&address)) {
        reader.vars.reject(&REGISTRY_ADDRESS, format!("is outside the service network {services}"));
    }
    given.or((!reader.is_openshift()).then(|| reader.network.service_address(11)))
}
