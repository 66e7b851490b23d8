//! What an inventory may set in OpenShift's `master-config.yaml`.

use super::{
    admission::{self, Plugins},
    audit::Audit,
    builds::{self, BuildDefaults},
    files::{Files, Reach},
    images::ImagePolicy,
    newer,
    oauth::OAuth,
    projects::Projects,
    scheduler::Scheduler,
    serving::{ServiceAddresses, Serving},
};
use crate::{Network, variables::*};

/// The parts serialise in Origin's spelling, with null for what the inventory leaves unset.
#[derive(Clone, Debug)]
pub struct MasterSettings {
    pub oauth: OAuth,
    pub serving: Serving,
    pub service_addresses: ServiceAddresses,
    pub audit: Option<Audit>,
    pub projects: Projects,
    pub images: ImagePolicy,
    pub plugins: Plugins,
    /// Not among `plugins`, as its proxies depend on the hosts' addresses.
    pub build_defaults: Option<BuildDefaults>,
    pub scheduler: Scheduler,
    pub dynamic_provisioning: bool,
    /// Whether the cluster is a stand-alone registry.
    pub is_registry_alone: bool,
    pub log_level: Option<u8>,
    pub files: Files,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Subtype {
    Basic,
    Registry,
}

impl Subtype {
    pub(crate) fn is_registry(vars: Vars) -> bool {
        vars.get(&SUBTYPE).is_some_and(|it| it.0 == Self::Registry)
    }
}

impl MasterSettings {
    pub(super) fn read(vars: Vars, network: &Network) -> Self {
        newer::refuse(vars);
        let mut files = Files::new(Reach::of(vars));
        let oauth = OAuth::read(vars, &mut files);
        let mut plugins = admission::read(vars, &mut files);
        builds::add_overrides(vars, &mut plugins);
        Self {
            oauth,
            serving: Serving::read(vars),
            service_addresses: ServiceAddresses::read(vars, network),
            audit: Audit::read(vars, &mut files),
            projects: Projects::read(vars),
            images: ImagePolicy::read(vars, &mut files),
            build_defaults: BuildDefaults::read(vars, &plugins),
            plugins,
            scheduler: Scheduler::read(vars),
            dynamic_provisioning: vars.get(&DYNAMIC_PROVISIONING).unwrap_or(true),
            is_registry_alone: Subtype::is_registry(vars),
            log_level: vars.get(&MASTER_DEBUG_LEVEL),
            files,
        }
    }
}
