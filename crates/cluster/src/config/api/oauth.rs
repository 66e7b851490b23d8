//! The OAuth server: its providers, cookies, tokens and pages.

use serde::Serialize;
use strum::{EnumString, VariantNames};

use super::{
    fields::{Count, Field, Fields, Secret, checked, choice, warn},
    files::{Files, MasterPath},
    htpasswd::Htpasswd,
    providers::{self, IdentityProvider},
};
use crate::variables::*;

#[derive(Clone, Debug)]
pub struct OAuth {
    pub providers: Vec<IdentityProvider>,
    pub htpasswd: Htpasswd,
    pub session_name: String,
    pub session_seconds: Count,
    /// The inventory's session secrets. If empty, those generated at the install are used.
    pub session_secrets: Vec<SessionSecret>,
    pub access_token_seconds: Count,
    pub authorize_token_seconds: Count,
    pub grant_method: GrantMethod,
    pub templates: Option<Templates>,
    pub always_show_provider_selection: Option<bool>,
}

#[derive(Clone, Copy, Debug, Serialize, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum GrantMethod {
    Auto,
    Prompt,
    Deny,
}
choice!(GrantMethod);

#[derive(Clone, Debug, Serialize)]
pub struct SessionSecret {
    #[serde(serialize_with = "secret::expose")]
    authentication: Secret,
    #[serde(serialize_with = "secret::expose")]
    encryption: Secret,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Templates {
    login: Option<MasterPath>,
    provider_selection: Option<MasterPath>,
    error: Option<MasterPath>,
}

impl OAuth {
    pub(super) fn read(vars: Vars, files: &mut Files) -> Self {
        let providers = providers::read(vars, files);
        let session_name = checked(vars, &SESSION_NAME, |Word(name)| {
            let is_token = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            is_token
                .then(|| name.clone())
                .ok_or_else(|| "must be letters, digits, `-`, `_` and `.`".into())
        });
        Self {
            htpasswd: Htpasswd::read(vars, providers.as_deref()),
            providers: providers.unwrap_or_default(),
            session_name: session_name.unwrap_or_else(|| "ssn".into()),
            session_seconds: vars.get(&SESSION_SECONDS).unwrap_or(Count(3600)),
            session_secrets: session_secrets(vars),
            access_token_seconds: vars.get(&ACCESS_TOKEN_SECONDS).unwrap_or(Count(86400)),
            authorize_token_seconds: vars.get(&AUTH_TOKEN_SECONDS).unwrap_or(Count(500)),
            grant_method: vars.get(&GRANT_METHOD).unwrap_or(GrantMethod::Auto),
            templates: templates(vars, files),
            always_show_provider_selection: vars.get(&SHOW_PROVIDER_SELECTION),
        }
    }
}

fn session_secrets(vars: Vars) -> Vec<SessionSecret> {
    let read = |variable, fits: fn(usize) -> bool, lengths| {
        if vars.get(variable).is_none() {
            return Some(Vec::new());
        }
        checked(vars, variable, |value| {
            let keys = Vec::<Secret>::read(value)?;
            let all_fit = keys.iter().all(|key| fits(key.expose().len()));
            all_fit.then_some(keys).ok_or(format!("must hold secrets of {lengths} characters"))
        })
    };
    let signing = read(&SESSION_AUTH_SECRETS, |length| length >= 32, "at least 32");
    let encrypting =
        read(&SESSION_ENCRYPTION_SECRETS, |length| matches!(length, 16 | 24 | 32), "16, 24 or 32");
    let Some((signing, encrypting)) = signing.zip(encrypting) else { return Vec::new() };
    if signing.len() != encrypting.len() {
        let both = (&SESSION_AUTH_SECRETS, &SESSION_ENCRYPTION_SECRETS);
        let (longer, shorter) =
            if signing.len() > encrypting.len() { both } else { (both.1, both.0) };
        vars.reject(longer, format!("needs as many secrets in {shorter}"));
    }
    let pair = |(authentication, encryption)| SessionSecret { authentication, encryption };
    signing.into_iter().zip(encrypting).map(pair).collect()
}

fn templates(vars: Vars, files: &mut Files) -> Option<Templates> {
    // False is openshift-ansible's default for both.
    let is_set = |variable| vars.get(variable).is_some_and(|value| bool::read(&value) != Ok(false));
    if !is_set(&OAUTH_TEMPLATES) {
        let login = is_set(&OAUTH_LOGIN_TEMPLATE)
            .then(|| checked(vars, &OAUTH_LOGIN_TEMPLATE, |value| files.path(value)))?;
        return Some(Templates { login, ..Templates::default() });
    }
    if is_set(&OAUTH_LOGIN_TEMPLATE) {
        warn(
            vars,
            &OAUTH_LOGIN_TEMPLATE,
            format!("is not acted on, since {OAUTH_TEMPLATES} is set"),
        );
    }
    checked(vars, &OAUTH_TEMPLATES, |value| {
        Fields::read(value, |fields| {
            let [login, provider_selection, error] = ["login", "providerSelection", "error"]
                .map(|key| fields.with(key, |value| files.path(value)));
            Templates { login, provider_selection, error }
        })
    })
}
