//! Documents as they may be shown.
//!
//! What is desired comes from the inventory, whose secrets are registered. What a host holds may
//! have secrets that have since left the inventory, which [`former`] deals with.

pub(crate) mod former;

use secret::{HIDDEN, is_secret_variable, scrub_document};
use serde_json::Value;

pub use former::found_file;

/// The fields of OpenShift's identity providers that hold a secret, or say where it is.
const SECRET_FIELDS: &[&str] = &["bindPassword", "clientSecret"];

/// By kind, the places in an API object that hold secrets.
const SECRET_PATHS: &[(&str, &str)] = &[
    ("Secret", "data"),
    ("Secret", "stringData"),
    ("OAuthClient", "secret"),
    ("OAuthClient", "additionalSecrets"),
    ("Route", "spec.tls.key"),
];

/// Whether all that is at `path` in a document of this `kind` is secret. A path has the form
/// `spec.containers[NAME].env[NAME].value`.
pub(crate) fn is_secret_path(kind: &str, path: &str) -> bool {
    let is_under = |place: &str| {
        path.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let variable = path.strip_suffix("].value").and_then(|it| it.rsplit_once('['));
    SECRET_PATHS.iter().any(|&(of, place)| of == kind && is_under(place))
        || path.split('.').any(|field| SECRET_FIELDS.contains(&field))
        || variable.is_some_and(|(_, name)| is_secret_variable(name))
}

/// A whole document or API object.
pub fn document(document: &Value) -> Value {
    field(document["kind"].as_str().unwrap_or_default(), "", document)
}

/// The `value` at `path` in a document of this `kind`.
pub(crate) fn field(kind: &str, path: &str, value: &Value) -> Value {
    match value {
        Value::Null => Value::Null,
        Value::Array(items) => {
            let at =
                |item: &Value| format!("{path}[{}]", item["name"].as_str().unwrap_or_default());
            items.iter().map(|item| field(kind, &at(item), item)).collect()
        }
        Value::Object(fields) => {
            let at =
                |name: &str| if path.is_empty() { name.into() } else { format!("{path}.{name}") };
            fields.iter().map(|(name, it)| (name.clone(), field(kind, &at(name), it))).collect()
        }
        _ if is_secret_path(kind, path) => HIDDEN.into(),
        Value::String(text) => scrub_document(text).into(),
        Value::Number(number) if secret::scrub(&number.to_string()).contains(HIDDEN) => {
            HIDDEN.into()
        }
        Value::Number(_) | Value::Bool(_) => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn a_document_knows_its_secret_paths_however_short_the_values() {
        secret::register_variable("COLOUR");
        let route = |key: &str| {
            let env = json!([{ "name": "COLOUR", "value": key }, { "name": "PORT", "value": "a" }]);
            json!({
                "kind": "Route",
                "spec": { "tls": { "key": key, "keys": "a" }, "env": env },
                "provider": { "clientSecret": key, "bindPassword": { "value": key } },
                "secretName": "a",
                "token": "https://example.com/token",
            })
        };
        assert_eq!(super::document(&route("a")), route("(redacted)"));
    }
}
