//! Redacts live content: the old side of a diff, or a host's file for a bug report.
//!
//! A secret that was changed or has left the inventory is not registered, so an old value is shown
//! only if it is clearly not a secret.

use std::sync::LazyLock;

use regex::Regex;
use secret::{HIDDEN, is_ordinary_word, is_plain, scrub_document, scrub_foreign, words};
use serde_json::Value;
use similar::{DiffOp, DiffTag, TextDiff};

use crate::yaml;

/// Fields that only identify something, and so are safe to show.
const NAMES: &[&str] = &["name", "kind", "apiVersion", "mountPath", "secretName", "claimName"];

/// Whether `old` may be shown, given the value that takes its place.
fn is_harmless(old: &str, new: Option<&str>) -> bool {
    match new.filter(|new| !new.is_empty()) {
        Some(new) if scrub_document(new).contains(HIDDEN) => false,
        Some(new) => {
            is_plain(old) || words(old).all(|word| is_ordinary_word(word) || new.contains(word))
        }
        None => is_plain(old),
    }
}

/// `old` as it may be shown, given the value that takes its place.
pub(crate) fn value(old: &Value, new: Option<&Value>) -> Value {
    if Some(old) == new {
        return old.clone();
    }
    match old {
        Value::Array(items) => {
            let others = new.and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
            items.iter().map(|item| value(item, counterpart(item, others))).collect()
        }
        Value::Object(fields) => {
            let shown = |(name, inner): (&String, &Value)| {
                let new = new.and_then(|new| new.get(name));
                let shown = match name.as_str() {
                    name if NAMES.contains(&name) && inner.is_string() => inner.clone(),
                    // An environment variable's value may be a secret as short as a PIN.
                    "value" if fields.contains_key("name") && new.is_none() => HIDDEN.into(),
                    _ => value(inner, new),
                };
                (name.clone(), shown)
            };
            fields.iter().map(shown).collect()
        }
        Value::Null | Value::Bool(_) => old.clone(),
        Value::Number(_) | Value::String(_) => {
            let (text, new) = (text_of(old), new.map(text_of));
            match is_harmless(&text, new.as_deref()) {
                true => old.clone(),
                false => match flag_of(old).zip(text.split_once('=')) {
                    Some((_, (_, given))) if is_plain(given) => old.clone(),
                    Some((flag, _)) => format!("{flag}={HIDDEN}").into(),
                    None => HIDDEN.into(),
                },
            }
        }
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn flag_of(item: &Value) -> Option<&str> {
    Some(item.as_str()?.split_once('=')?.0).filter(|flag| flag.starts_with("--"))
}

fn counterpart<'a>(item: &Value, others: &'a [Value]) -> Option<&'a Value> {
    fn identity(item: &Value) -> Option<&str> {
        item["name"].as_str().or_else(|| flag_of(item))
    }
    let same = others.iter().find(|other| *other == item);
    same.or_else(|| match others {
        [only] if identity(item).is_none() => Some(only),
        _ => others.iter().find(|it| identity(it).is_some() && identity(it) == identity(item)),
    })
}

/// A unified diff, with neither side's secrets.
pub(crate) fn diff(old: &str, new: &str) -> String {
    let (diff, texts) = (TextDiff::from_lines(old, new), Texts::new(old, new));
    let mut shown = String::new();
    for hunk in diff.unified_diff().context_radius(2).iter_hunks() {
        shown += &format!("{}\n", hunk.header());
        for op in hunk.ops() {
            let is_kept = op.tag() == DiffTag::Equal;
            if !is_kept {
                shown.extend(texts.removed(op).map(|line| format!("-{line}\n")));
            }
            for line in texts.new.get(op.new_range()).unwrap_or_default() {
                shown.extend([if is_kept { " " } else { "+" }, line, "\n"]);
            }
        }
    }
    scrub_document(&shown)
}

/// A host's file as a bug report may hold it, given what the inventory would have there.
pub fn found_file(path: &str, found: &[u8], desired: &str) -> crate::Result<String> {
    if path.ends_with(".yaml") {
        let (found, desired) = (yaml::read(found)?, yaml::read(desired.as_bytes()).ok());
        let shown = super::document(&value(&found, desired.as_ref()));
        register_hidden(&found, &shown);
        return yaml::write(&shown);
    }
    let found = String::from_utf8_lossy(found);
    let (diff, texts) = (TextDiff::from_lines(&*found, desired), Texts::new(&found, desired));
    let lines = |op: &DiffOp| match op.tag() {
        DiffTag::Equal => texts.old.get(op.old_range()).unwrap_or_default().join("\n") + "\n",
        _ => texts.removed(op).map(|line| line + "\n").collect(),
    };
    Ok(scrub_foreign(&String::from_iter(diff.ops().iter().map(lines))))
}

/// Registers the values that were redacted as secrets, since a server may have logged them too.
fn register_hidden(found: &Value, shown: &Value) {
    match found {
        Value::Array(items) => {
            (0..items.len()).for_each(|at| register_hidden(&items[at], &shown[at]))
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(name, it)| register_hidden(it, &shown[name]))
        }
        Value::String(text) if found != shown => {
            let given = flag_of(found).map_or(text.as_str(), |flag| &text[flag.len() + 1..]);
            if !words(given).all(is_ordinary_word) {
                secret::register(given);
            }
        }
        _ => {}
    }
}

struct Texts<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    /// Whether the old text has multi-line values, so that a line with no key may be part of one.
    has_long_values: bool,
}

impl<'a> Texts<'a> {
    fn new(old: &'a str, new: &'a str) -> Self {
        // As the diff splits them: at LF, CRLF and CR.
        let lines = |text: &'a str| {
            let lines = similar::DiffableStr::tokenize_lines(text).into_iter();
            Vec::from_iter(lines.map(|line| line.trim_end_matches(['\r', '\n'])))
        };
        let openings = ["\"\"\"", "'''", ": |", ": >", "- |", "- >", "-----BEGIN", "[\n"];
        let has_long_values = openings.iter().any(|opening| old.contains(opening));
        Self { old: lines(old), new: lines(new), has_long_values }
    }

    fn removed(&self, op: &DiffOp) -> impl Iterator<Item = String> {
        let added = self.new.get(op.new_range()).unwrap_or_default();
        let removed = self.old.get(op.old_range()).unwrap_or_default();
        removed.iter().map(move |line| scrub_foreign(&self.line(line, added)))
    }

    fn line(&self, line: &str, added: &[&str]) -> String {
        let (key, old) = split(line);
        let new = added.iter().map(|it| split(it)).find(|it| it.0 == key).map(|it| it.1);
        let name = key.trim_matches([' ', '-', ':']);
        // A line with no key or value, as in haproxy.cfg or a script, is safe to show.
        let is_statement =
            key.trim().is_empty() && !self.has_long_values && !old.contains(['=', '"', '\'']);
        if is_statement
            || NAMES.contains(&name)
            || is_harmless(old, new)
            || self.new.contains(&line)
        {
            line.to_owned()
        } else {
            format!("{key}{HIDDEN}")
        }
    }
}

/// The indent with any `name: `, `name = `, `--flag=` or `- `, and the value without its quotes.
fn split(line: &str) -> (&str, &str) {
    static KEY: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let name = "[A-Za-z_][A-Za-z0-9_./-]*";
        let keys =
            format!(r#"(?:- )?"?{name}"?:(?: |$)|(?:- )?["']?--{name}=|{name} ?= ?[^= ]|- "#);
        Regex::new(&format!("^[ \t]*(?:{keys})?")).ok()
    });
    let found = KEY.as_ref().and_then(|key| key.find(line)).map_or("", |it| it.as_str());
    // `KEY` matches one character of the value, to tell `a=b` from base64 padding. Drop it.
    let key = match found.split_once('=') {
        Some((name, rest)) => &found[..=name.len() + usize::from(rest.starts_with(' '))],
        None => found,
    };
    (key, line[key.len()..].trim_matches([' ', '"', '\'', ',', '\\', '[', ']', '{', '}']))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_that_was_changed_or_removed_is_not_shown() {
        secret::register("Fresh-77");
        for form in [
            "colour: {}",
            "  - {}",
            "  - --colour={}",
            "COLOUR=\"--a --b={}\"",
            "colour = [\"{}\"]",
            "    \"--colour={}\" \\",
            "  \"colour\": \"{}\",",
            "a: |\n  {}",
            "a: |\n  {}==",
            "#colour={}",
        ] {
            let with = |value| format!("first\n{}\nlast\n", form.replace("{}", value));
            for (old, new) in [
                ("swordfish", with("Fresh-77")),
                ("swordfish", "first\nlast\n".into()),
                ("swordfish2", with("plain")),
            ] {
                let shown =
                    diff(&with(old), &new) + &found_file("f", with(old).as_bytes(), &new).unwrap();
                assert!(!shown.contains("sword") && !shown.contains("Fresh"), "{shown}");
            }
        }
    }

    #[test]
    fn our_own_changes_are_shown_whole() {
        let old = "- --client-cert-auth=false\n- --state=new\nimage: a.test/b:v3.9\nburst: 4321\n    server m3 10.0.0.3:443 check\n";
        let new = "- --client-cert-auth=true\n- --state=existing\nimage: c.test/b:v3.10\n";
        assert_eq!(diff(old, new), TextDiff::from_lines(old, new).unified_diff().to_string());
    }

    #[test]
    fn a_removed_item_keeps_its_names() {
        let container = |secret: &str, pin: &str| {
            let command = ["--v=2".into(), format!("--colour={secret}")];
            json!({ "name": "a", "command": command, "env": [{ "name": "PIN", "value": pin }], "colour": secret })
        };
        assert_eq!(value(&container("swordfish", "1234"), None), container(HIDDEN, HIDDEN));
    }
}
