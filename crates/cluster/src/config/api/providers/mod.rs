//! Identity providers, and the rules that hold between them.

mod authorities;
mod kinds;
mod parts;

pub(super) use authorities::certificates;
use std::{cell::RefCell, collections::HashSet};

use inventory::Value;
use serde::Serialize;
use strum::{EnumString, VariantNames};

pub(super) use self::kinds::Kind;
use self::{authorities::Authorities, kinds::KindName};
use super::{
    fields::{Field, Fields, Reading, choice, mapping, near, warn},
    files::Files,
};
use crate::variables::*;

/// An item of `oauthConfig.identityProviders`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct IdentityProvider {
    name: String,
    /// Whether it serves `oc login`.
    challenge: bool,
    /// Whether it serves browsers.
    login: bool,
    mapping_method: MappingMethod,
    pub(super) provider: Kind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum MappingMethod {
    Add,
    #[default]
    Claim,
    Generate,
    Lookup,
}
choice!(MappingMethod);

/// What reading a kind's own keys needs to know.
struct Context<'a> {
    name: &'a str,
    challenge: bool,
    login: bool,
    authorities: &'a mut Authorities,
    files: &'a mut Files,
}

/// `None` if any provider is invalid, so that a partial list causes no misleading warnings.
pub(super) fn read(vars: Vars, files: &mut Files) -> Option<Vec<IdentityProvider>> {
    let mut authorities = Authorities::read(vars);
    let shared = RefCell::new((&mut authorities, files, true));
    let providers = vars.each(&IDENTITY_PROVIDERS, |item| {
        let (authorities, files, sound) = &mut *shared.borrow_mut();
        IdentityProvider::read(item, authorities, files).inspect_err(|_| *sound = false)
    });
    let sound =
        shared.into_inner().2 && (providers.is_some() || !vars.is_given(&IDENTITY_PROVIDERS));
    let providers = providers.unwrap_or_default();

    let mut names = HashSet::new();
    for provider in &providers {
        let name = &provider.name;
        if !names.insert(name) {
            vars.reject(&IDENTITY_PROVIDERS, format!("has two providers called `{name}`"));
        }
        if let Some(doubt) = provider.doubt() {
            warn(vars, &IDENTITY_PROVIDERS, format!("has `{name}`, which {doubt}"));
        }
    }
    let challengers = || providers.iter().filter(|provider| provider.challenge);
    if challengers().count() > 1
        && let Some(proxy) =
            challengers().find(|it| matches!(it.provider, Kind::RequestHeader { .. }))
    {
        let complaint = format!(
            "has `{}`, which redirects challenges, so no other provider may have `challenge`",
            proxy.name
        );
        vars.reject(&IDENTITY_PROVIDERS, complaint);
    }
    sound.then(|| {
        authorities.report_unused(vars);
        providers
    })
}

impl IdentityProvider {
    fn read(item: &Value, authorities: &mut Authorities, files: &mut Files) -> Reading<Self> {
        // Which keys are known depends on the kind.
        let kind = mapping(item)?.get("kind").and_then(Value::as_str).ok_or("has no `kind`")?;
        let kind = kind
            .parse()
            .map_err(|_| format!("has the unknown kind {}", near(kind, KindName::VARIANTS)))?;
        Fields::read(item, |fields| {
            fields.get::<String>("kind");
            let name = fields.need_with("name", name);
            let [challenge, login] =
                ["challenge", "login"].map(|key| fields.get(key).unwrap_or(false));
            let mapping_method = fields.get("mappingMethod|mapping_method").unwrap_or_default();
            let context = Context { name: &name, challenge, login, authorities, files };
            let provider = Kind::read(kind, fields, context);
            Self { name, challenge, login, mapping_method, provider }
        })
    }

    /// A warning about a valid setting that the operator probably did not intend.
    fn doubt(&self) -> Option<&'static str> {
        let makes_users = self.mapping_method != MappingMethod::Lookup;
        match &self.provider {
            Kind::RequestHeader { .. } | Kind::DenyAll => None,
            _ if !self.challenge && !self.login => {
                Some("nobody can use without `login` or `challenge`")
            }
            Kind::GitHub { organizations: None, teams: None, hostname: None, .. }
                if makes_users =>
            {
                Some("admits every GitHub user without `organizations` or `teams`")
            }
            Kind::Google { hosted_domain: None, .. } if makes_users => {
                Some("admits every Google user without `hostedDomain`")
            }
            _ => None,
        }
    }
}

/// A provider's name becomes part of URLs, of identities' names and of a CA's file name.
fn name(value: &Value) -> Reading<String> {
    let name = String::read(value)?;
    if name.contains(['/', '\\', '%', ':']) || [".", ".."].contains(&&*name) || name.len() > 128 {
        return Err(
            "must be at most 128 bytes without `/`, `\\`, `%` or `:`, and not `.` or `..`".into()
        );
    }
    Ok(name)
}
