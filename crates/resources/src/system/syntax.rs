//! What a file says, whatever its layout, order and comments.

use std::collections::BTreeMap;

use crate::yaml;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Text,
    /// JSON too.
    Yaml,
    Environment,
}

impl Syntax {
    pub(super) fn of(path: &str) -> Self {
        if path.ends_with(".yaml") || path.ends_with(".json") { Self::Yaml } else { Self::Text }
    }

    /// A normalised form, equal for equivalent files. `None` for plain text, or if parsing fails.
    pub(super) fn meaning(self, content: &[u8]) -> Option<String> {
        match self {
            Self::Text => None,
            Self::Yaml => {
                let mut value = yaml::read(content).ok()?;
                value.sort_all_objects();
                yaml::write(&value).ok()
            }
            Self::Environment => {
                let variables = environment(content)?;
                Some(variables.iter().map(|(name, value)| format!("{name}={value}\n")).collect())
            }
        }
    }
}

/// The variables of an environment file. `None` if it holds anything else.
pub fn environment(content: &[u8]) -> Option<BTreeMap<String, String>> {
    let assignment =
        |word: String| word.split_once('=').map(|(name, value)| (name.into(), value.into()));
    shlex::split(str::from_utf8(content).ok()?)?.into_iter().map(assignment).collect()
}

#[cfg(test)]
mod tests {
    use super::Syntax;

    #[test]
    fn layout_order_and_comments_mean_nothing() {
        let same = |syntax: Syntax, a: &str, b: &str| {
            syntax.meaning(a.as_bytes()).unwrap() == syntax.meaning(b.as_bytes()).unwrap()
        };
        assert!(same(Syntax::Yaml, "# x\nb: [1]\na: 'x'\n", r#"{"a": "x", "b": [1]}"#));
        assert!(!same(Syntax::Yaml, "a: [1, 2]", "a: [2, 1]"));
        assert!(same(Syntax::Environment, "#A=0\nB=\"x y\"\n\nA=1\n", "A=\"1\"\nB='x y'\n"));
        assert!(!same(Syntax::Environment, "A=1\nA=2\n", "A=1\n"));
        assert_eq!(Syntax::Environment.meaning(b"A=1\nexit\n"), None);
    }
}
