//! Logins to Kubernetes with the ID tokens of an OpenID Connect provider.

use super::{
    bastion::from_bastion,
    fields::{checked, warn},
    providers::certificates,
    url,
};
use crate::variables::*;

/// The cluster's own users and groups, some of which may do anything.
const RESERVED: [&str; 4] = ["system:", "kubeadm:", "install:", "kubernetes-"];

#[derive(Clone, Debug)]
pub struct Oidc {
    pub issuer: String,
    pub client: String,
    /// In PEM.
    pub authority: Option<String>,
    pub user_claim: String,
    pub groups_claim: String,
    pub prefix: String,
}

impl Oidc {
    pub(super) fn read(vars: Vars, flags: &Arguments) -> Option<Self> {
        if !vars.is_given(&OIDC_ISSUER) {
            if vars.is_given(&OIDC_CLIENT) {
                warn(vars, &OIDC_CLIENT, format!("has no effect without {OIDC_ISSUER}"));
            }
            return None;
        }
        if !vars.is_given(&OIDC_CLIENT) {
            vars.reject(&OIDC_ISSUER, format!("needs {OIDC_CLIENT}"));
        } else if flags.0.contains_key("authentication-config") {
            let why = format!("cannot stand beside `authentication-config` in {API_SERVER_ARGS}");
            vars.reject(&OIDC_ISSUER, why);
        }
        let word = |variable, default: &str| {
            vars.get::<Word>(variable).map_or_else(|| default.to_owned(), |it| it.0)
        };
        let prefix = word(&OIDC_PREFIX, "oidc:");
        // The server reads `-` as no prefix for users, and as itself for groups.
        if prefix == "-"
            || RESERVED.iter().any(|it| it.starts_with(&prefix) || prefix.starts_with(it))
        {
            vars.reject(
                &OIDC_PREFIX,
                "would let the provider name the cluster's own users and groups",
            );
        }
        Some(Self {
            authority: from_bastion(vars, &OIDC_CA_FILE, certificates),
            user_claim: word(&OIDC_USER_CLAIM, "sub"),
            groups_claim: word(&OIDC_GROUPS_CLAIM, "groups"),
            prefix,
            issuer: checked(vars, &OIDC_ISSUER, |Word(text)| {
                match text.contains(['@', '?', '#']) {
                    true => Err("must have no `@`, `?` or `#`".into()),
                    false if text.contains("/.well-known") => {
                        Err("must end before /.well-known".into())
                    }
                    false => url::secure(&text.as_str().into()),
                }
            })?,
            client: vars.get(&OIDC_CLIENT)?.0,
        })
    }
}
