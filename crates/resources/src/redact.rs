//! Hiding the secrets that operators put in files and fields which are otherwise public.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

pub(crate) const HIDDEN: &str = "(redacted)";

static IN_TEXT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?im)(://)[^/\s]+(@)|((?:password|passwd|secret|token|access_key)\s*[=:][ \t]*)\S.*$",
    )
    .ok()
});

pub(crate) fn text(text: &str) -> String {
    match &*IN_TEXT {
        Some(pattern) => {
            pattern.replace_all(text, format!("${{1}}${{3}}{HIDDEN}${{2}}")).into_owned()
        }
        None => HIDDEN.to_owned(),
    }
}

/// `value` as it may be shown, given the name of the field that holds it.
pub(crate) fn value(field: &str, value: &Value) -> Value {
    let secret = ["password", "secret", "token", "secretkey"]
        .iter()
        .any(|word| field.to_lowercase().ends_with(word));
    match value {
        Value::String(_) if secret => HIDDEN.into(),
        Value::String(plain) => text(plain).into(),
        Value::Array(items) => items.iter().map(|item| self::value(field, item)).collect(),
        Value::Object(fields) => fields
            .iter()
            // `bindPassword: {value: …}` is as secret as `bindPassword: …`.
            .map(|(name, inner)| {
                (name.clone(), self::value(if name == "value" { field } else { name }, inner))
            })
            .collect(),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn hides_credentials_and_nothing_else() {
        assert_eq!(
            super::text("A=http://bob:p@ss@proxy:3128/x\npassword = a b\nB=http://proxy/\n"),
            "A=http://(redacted)@proxy:3128/x\npassword = (redacted)\nB=http://proxy/\n"
        );
        let provider =
            json!({ "clientSecret": "a", "bindPassword": { "value": "b" }, "secretName": "c" });
        assert_eq!(
            super::value("", &provider),
            json!({ "clientSecret": "(redacted)", "bindPassword": { "value": "(redacted)" }, "secretName": "c" })
        );
    }
}
