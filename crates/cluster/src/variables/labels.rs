//! Labels, as the API takes them.

use std::{collections::BTreeMap, fmt};

use inventory::{Value, Var};

use super::{DnsName, FromVar, structure, text};

pub(crate) fn is_label_value(text: &str) -> bool {
    text.trim_matches(['-', '_', '.']) == text
        && text.len() <= 63
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// `[DOMAIN/]NAME`, which an annotation's is too.
pub(crate) fn is_label_key(key: &str) -> bool {
    let (prefix, name) = key.split_once('/').unwrap_or(("a", key));
    DnsName::parse(prefix).is_some() && !name.is_empty() && is_label_value(name)
}

/// Labels that a node must have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector(pub BTreeMap<String, String>);

impl Selector {
    /// From `KEY=VALUE,…` or a mapping.
    pub(crate) fn parse(value: &Value) -> Option<Self> {
        let pairs: Option<Vec<_>> = match value {
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| Some((key.clone(), text(value)?))).collect()
            }
            other => text(other)?
                .split(',')
                .filter(|pair| !pair.trim().is_empty())
                .map(|pair| pair.split_once('=').map(|(k, v)| (k.trim().into(), v.trim().into())))
                .collect(),
        };
        let is_label = |(key, value): &(String, String)| is_label_key(key) && is_label_value(value);
        pairs
            .filter(|pairs| pairs.iter().all(is_label))
            .map(|pairs| Self(pairs.into_iter().collect()))
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.0.iter().map(|(key, value)| format!("{key}={value}")).collect();
        f.write_str(&pairs.join(","))
    }
}

impl FromVar for Selector {
    const MAY_BE_EMPTY: bool = true;

    fn from_var(var: &Var) -> Result<Self, String> {
        Self::parse(&structure(var)).ok_or("labels, as KEY=VALUE,… or {'KEY': 'VALUE'}".into())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_selector_has_only_what_the_api_takes_for_labels() {
        let is_read = |text: &str| super::Selector::parse(&text.into()).is_some();
        assert_eq!(
            ["a=", "example.com/a_b=C.d", "a=-x-", "a//b=c", "=b"].map(is_read),
            [true, true, false, false, false]
        );
    }
}
