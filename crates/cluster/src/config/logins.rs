//! The registries that hosts log in to.

use inventory::Value;

use super::{
    Secret, Software,
    fields::{Fields, Reading, together},
};
use crate::{Finding, Release, variables::*};

#[derive(Clone, Debug)]
pub struct RegistryLogin {
    /// The registry's host, with its port if it has one.
    pub registry: String,
    pub user: String,
    pub password: Secret,
}

impl RegistryLogin {
    pub const HUB: &str = "docker.io";

    /// A short name is Docker Hub's.
    pub fn registry_of(image: &str) -> &str {
        let first = image.split_once('/').map(|(first, _)| first);
        first
            .filter(|first| first.contains(['.', ':']) || *first == "localhost")
            .unwrap_or(Self::HUB)
    }

    fn read(item: &Value) -> Reading<Self> {
        Fields::read(item, |fields| {
            // These keys are accepted and ignored, since pulling an image tests the login.
            for unused in ["test_login", "test_image", "tls_verify"] {
                fields.get::<String>(unused);
            }
            let registry: String = fields.need("host");
            fields.refuse_if(
                registry.contains(['/', ' ']),
                "has a `host` that is not HOST or HOST:PORT",
            );
            let user = fields.get("user").unwrap_or_else(|| "openshift".into());
            Self { registry, user, password: fields.need("password") }
        })
    }
}

const CLOSED: &str = "registry.redhat.io";

impl Release {
    /// Whether its images are in a registry that lets nobody pull without a login.
    pub fn needs_login(&self) -> bool {
        RegistryLogin::registry_of(self.image_format) == CLOSED
    }
}

pub(super) fn read(vars: Vars, release: &Release, software: &Software) -> Vec<RegistryLogin> {
    let registry = RegistryLogin::registry_of(&software.image_format()).to_owned();
    let mut logins = vars.each(&REGISTRY_LOGINS, RegistryLogin::read).unwrap_or_default();
    let is_given = vars.location(&REGISTRY_USER).or(vars.location(&REGISTRY_PASSWORD)).is_some();
    if registry == CLOSED
        && vars.applies(&REGISTRY_USER)
        && !is_given
        && logins.iter().all(|login| login.registry != CLOSED)
    {
        let finding = Finding::error(
            "registry_login",
            format!("{CLOSED}, which has the images of {release}, needs a login"),
        );
        let help = format!(
            "set {REGISTRY_USER} and {REGISTRY_PASSWORD}, or name a mirror in {IMAGE_FORMAT}"
        );
        vars.findings.push(
            finding.help(help).at(vars.location(&IMAGE_FORMAT).or(vars.location(&DEPLOYMENT_TYPE))),
        );
    }
    let own = together(vars, &REGISTRY_USER, &REGISTRY_PASSWORD);
    logins.retain(|login| own.is_none() || login.registry != registry);
    logins.extend(own.map(|(user, password)| RegistryLogin { registry, user, password }));
    logins
}
