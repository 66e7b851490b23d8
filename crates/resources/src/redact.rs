//! Hiding the secrets that operators put in files and fields which are otherwise public.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

pub(crate) const HIDDEN: &str = "(redacted)";

/// Each pattern keeps its two groups, and hides what lies between them.
static IN_TEXT: LazyLock<Option<[Regex; 6]>> = LazyLock::new(|| {
    Some([
        Regex::new(r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)()").ok()?,
        Regex::new(r#"((?:[a-z0-9]+://)?)[^\s"'=/:@]+:\S*(@)"#).ok()?,
        Regex::new(r"(://)[^/\s]+(@)").ok()?,
        // A service account's token, a bootstrap token, and a kubeconfig's key.
        Regex::new(r"()\b(?:eyJ[\w-]+\.[\w-]+\.[\w-]*|[a-z0-9]{6}\.[a-z0-9]{16}\b)()").ok()?,
        Regex::new(r"(client-key-data: *)\S+()").ok()?,
        Regex::new(r#"(?im)((?:password|passwd|secret|token|access_key|\bauth|authorization)["']?[ \t]*[=:][ \t]*)\S.*()$"#).ok()?,
    ])
});

pub fn text(text: &str) -> String {
    let hide = |text: String, pattern: &Regex| {
        pattern.replace_all(&text, format!("${{1}}{HIDDEN}${{2}}")).into_owned()
    };
    IN_TEXT
        .as_ref()
        .map_or_else(|| HIDDEN.to_owned(), |patterns| patterns.iter().fold(text.to_owned(), hide))
}

fn is_secret(field: &str) -> bool {
    let field = field.to_lowercase().replace('_', "");
    ["password", "secret", "token", "secretkey", "accesskey", "accountkey"]
        .iter()
        .any(|word| field.ends_with(word))
}

/// `value` as it may be shown, given the name of the field that holds it.
pub fn value(field: &str, value: &Value) -> Value {
    match value {
        Value::String(_) | Value::Number(_) if is_secret(field) => HIDDEN.into(),
        Value::String(plain) => text(plain).into(),
        Value::Array(items) => items.iter().map(|item| self::value(field, item)).collect(),
        Value::Object(fields) => {
            // `bindPassword: {value: …}` is as secret as `bindPassword: …`, and so is the value of
            // a variable with such a name.
            let holder = value["name"].as_str().filter(|name| is_secret(name)).unwrap_or(field);
            let shown = |(name, inner): (&String, _)| {
                (name.clone(), self::value(if name == "value" { holder } else { name }, inner))
            };
            fields.iter().map(shown).collect()
        }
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
        for line in [
            "P=bob:hunter2@proxy:3128",
            "P=http://bob:hun/ter2@proxy",
            "https://hunter2@mirror",
            "auth = \"hunter2\"",
            r#"{"Authorization":["Bearer hunter2"]}"#,
            "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----\n",
        ] {
            assert!(!super::text(line).contains("hun"), "{line}");
        }
        let provider =
            json!({ "clientSecret": "a", "bindPassword": { "value": "b" }, "secretName": "c" });
        assert_eq!(
            super::value("", &provider),
            json!({ "clientSecret": "(redacted)", "bindPassword": { "value": "(redacted)" }, "secretName": "c" })
        );
    }
}
