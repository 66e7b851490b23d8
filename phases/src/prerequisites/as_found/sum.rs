//! The text whose checksum an adopted host keeps for a step that was left undone.
//!
//! It is a stored format: with any other pattern here, such a step would run on hosts that are
//! already adopted, and restart their container runtime.

use std::sync::LazyLock;

use regex::Regex;

/// Patterns of secrets. The text between each pattern's two capture groups is redacted.
const BLANKED: [&str; 6] = [
    r"(?s)()-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\z)()",
    r#"((?:[a-z0-9]+://)?)[^\s"'=/:@]+:\S*(@)"#,
    r"(://)[^/\s]+(@)",
    r"()\b(?:eyJ[\w-]+\.[\w-]+\.[\w-]*|[a-z0-9]{6}\.[a-z0-9]{16}\b)()",
    r"(client-key-data: *)\S+()",
    r#"(?im)((?:password|passwd|secret|token|access_key|\bauth|authorization)["']?[ \t]*[=:][ \t]*)\S.*()$"#,
];

pub fn summed(content: &str) -> String {
    static PATTERNS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| BLANKED.iter().flat_map(|it| Regex::new(it)).collect());
    PATTERNS.iter().fold(content.to_owned(), |text, pattern| {
        pattern.replace_all(&text, "${1}(redacted)${2}").into_owned()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn registered_secrets_do_not_change_what_is_summed() {
        secret::register("colour-77");
        assert_eq!(
            super::summed(
                "A=http://bob:p@ss@proxy/\nB=colour-77\nOPTIONS=--log-opt splunk-token=a b\n"
            ),
            "A=http://(redacted)@proxy/\nB=colour-77\nOPTIONS=--log-opt splunk-token=(redacted)\n"
        );
    }
}
