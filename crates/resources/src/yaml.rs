//! YAML as the Go servers read it, which is 1.1: there `yes`, `on` and `0644` are not strings.

use serde_json::Value;

use crate::{Error, Result};

pub fn write(value: &Value) -> Result<String> {
    // A long value stays on its line, where grep and sed find it.
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(value, options)
        .map_err(|error| Error::verdict(format!("cannot write YAML: {error}")))
}

/// The error gives a line only, since the text near it may be a secret.
pub fn read(bytes: &[u8]) -> Result<Value> {
    serde_saphyr::from_slice(bytes).map_err(|error| {
        let line = error.location().map(|at| format!(" at line {}", at.line())).unwrap_or_default();
        Error::verdict(format!("not valid YAML{line}"))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn strings_that_yaml_1_1_would_retype_are_quoted() {
        for text in ["yes", "on", "n", "0644", "1:30", "3.10", "true", "~", ""] {
            let written = write(&json!({ "a": text })).unwrap();
            assert!(written.contains(['"', '\'']), "{written}");
            assert_eq!(read(written.as_bytes()).unwrap(), json!({ "a": text }));
        }
    }

    #[test]
    fn a_long_value_stays_on_its_line() {
        let long = ["word"; 100].join(" ");
        assert_eq!(write(&json!([long])).unwrap(), format!("- {long}\n"));
    }

    #[test]
    fn an_operators_yes_is_a_boolean() {
        assert_eq!(read(b"a: yes").unwrap(), json!({ "a": true }));
    }
}
