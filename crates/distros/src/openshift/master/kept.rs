//! The values of an adopted `master-config.yaml` that are kept, because ours would lose something
//! or only spell the same thing differently.

use cluster::MasterSettings;
use resources::api::items;
use serde_json::Value;

use crate::openshift::MASTER;

/// Lists that the operator may have added to.
const SHARED: [&str; 3] = [
    "/corsAllowedOrigins",
    "/serviceAccountConfig/publicKeyFiles",
    "/serviceAccountConfig/managedNames",
];

pub(super) fn defer_to(installed: &Value, settings: &MasterSettings, desired: &mut Value) {
    if settings.oauth.providers.is_empty()
        && !items(&installed["oauthConfig"]["identityProviders"]).is_empty()
    {
        desired["oauthConfig"]["identityProviders"] = Value::Null;
    }
    for pointer in SHARED {
        if let Some((Value::Array(ours), theirs)) =
            desired.pointer_mut(pointer).zip(installed.pointer(pointer))
        {
            ours.retain(|it| !items(theirs).iter().any(|other| is_same(it, other)));
            ours.splice(0..0, items(theirs).iter().cloned());
        }
    }
    respell(installed, desired);
}

/// A file's name may be relative to the master's folder.
fn is_same(ours: &Value, theirs: &Value) -> bool {
    let in_full = |it: &Value| Some(std::path::Path::new(MASTER).join(it.as_str()?));
    ours == theirs || in_full(ours).is_some_and(|ours| Some(ours) == in_full(theirs))
}

/// Drops empty values from `desired`, so that they erase nothing, and keeps the installed spelling
/// of equivalent paths.
fn respell(installed: &Value, desired: &mut Value) {
    match desired {
        Value::Object(fields) => {
            fields
                .retain(|_, it| !it.is_null() && it.as_array().is_none_or(|list| !list.is_empty()));
            fields.iter_mut().for_each(|(name, it)| respell(&installed[name], it));
        }
        Value::Array(list) => {
            list.iter_mut().zip(items(installed)).for_each(|(it, old)| respell(old, it))
        }
        _ if is_same(desired, installed) => *desired = installed.clone(),
        _ => {}
    }
}
