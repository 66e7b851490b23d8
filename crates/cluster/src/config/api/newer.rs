//! Refuses fields of the master's settings that an older release would silently ignore.

use inventory::Value;

use crate::variables::*;

/// Field names, each with the first minor release that has it.
type Newer = &'static [(&'static str, u32)];

const AUDIT: Newer = &[
    ("logFormat", 7),
    ("policyConfiguration", 7),
    ("policyFile", 7),
    ("webHookKubeConfig", 7),
    ("webHookMode", 7),
];
const IMAGES: Newer = &[
    ("externalRegistryHostname", 7),
    ("internalRegistryHostname", 7),
    ("additionalTrustedCA", 11),
];
const PROVIDERS: &[(&str, Newer)] = &[
    ("GitHubIdentityProvider", &[("ca", 11), ("hostname", 11)]),
    ("GitLabIdentityProvider", &[("legacy", 11)]),
    ("KeystonePasswordIdentityProvider", &[("useKeystoneIdentity", 11)]),
];

pub(super) fn refuse(vars: Vars) {
    check(vars, &AUDIT_CONFIG, &vars.get(&AUDIT_CONFIG).unwrap_or_default(), AUDIT);
    check(vars, &IMAGE_POLICY, &vars.get(&IMAGE_POLICY).unwrap_or_default(), IMAGES);
    for provider in vars.get(&IDENTITY_PROVIDERS).unwrap_or_default() {
        for (_, fields) in PROVIDERS.iter().filter(|(kind, _)| provider["kind"] == *kind) {
            check(vars, &IDENTITY_PROVIDERS, &provider, fields);
        }
    }
}

fn check<T>(vars: Vars, variable: &Variable<T>, value: &Value, fields: Newer) {
    let Some(release) = vars.release else { return };
    for (field, first) in fields {
        if release.minor.1 < *first && !value[field].is_null() && value[field] != "" {
            vars.reject(
                variable,
                format!("has `{field}`, which came with 3.{first}, after {release}"),
            );
        }
    }
}
