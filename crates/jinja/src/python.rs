//! Values as Python spells them, and back.

use std::sync::LazyLock;

use minijinja::Value;
use minijinja::value::ValueKind;
use regex::{Captures, Regex};

use crate::MAX_VALUE_BYTES;
use crate::error::{Fault, Result};
use crate::value::{self, defined};

/// Python's `str`.
pub(crate) fn text(value: &Value) -> Result<String> {
    if let Some(text) = value.as_str() {
        return Ok(text.to_owned());
    }
    let mut out = String::new();
    repr(value, &mut out).map(|()| out)
}

fn repr(value: &Value, out: &mut String) -> Result<()> {
    match defined(value)?.kind() {
        ValueKind::String => quote(value.as_str().unwrap_or_default(), out),
        ValueKind::Seq | ValueKind::Iterable => {
            let items = value::items(value)?;
            out.push(if value.is_tuple() { '(' } else { '[' });
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                repr(item, out)?;
            }
            out.push_str(match (value.is_tuple(), items.len()) {
                (true, 1) => ",)",
                (true, _) => ")",
                (false, _) => "]",
            });
        }
        ValueKind::Map => {
            out.push('{');
            for (index, (key, entry)) in value::entries(value)?.enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                repr(&key, out)?;
                out.push_str(": ");
                repr(&entry, out)?;
            }
            out.push('}');
        }
        _ => out.push_str(&value.to_string()),
    }
    if out.len() > MAX_VALUE_BYTES { Err(Fault::too_large()) } else { Ok(()) }
}

fn quote(text: &str, out: &mut String) {
    let mark = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    out.push(mark);
    for c in text.chars() {
        match c {
            '\\' | '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            _ if c == mark => out.extend(['\\', c]),
            _ if c.is_control() => out.push_str(&format!("\\x{:02x}", u32::from(c))),
            _ => out.push(c),
        }
    }
    out.push(mark);
}

/// The list, mapping or boolean that Ansible takes rendered text for. Beyond Python's literals
/// it knows JSON's three words.
pub(crate) fn literal(text: &str) -> Option<Value> {
    static WORDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|true|false|null|[\r\n]"#).ok()
    });
    if !text.starts_with(['[', '{']) && !matches!(text, "True" | "False") {
        return None;
    }
    let mut has_broken_string = false;
    let python = WORDS.as_ref()?.replace_all(text, |found: &Captures| match &found[0] {
        "true" => "True".to_owned(),
        "false" => "False".to_owned(),
        "null" => "None".to_owned(),
        "\r" | "\n" => " ".to_owned(),
        string => {
            has_broken_string |= string.contains('\n');
            string.to_owned()
        }
    });
    let json = inventory::python_literal(&python).filter(|_| !has_broken_string)?;
    Some(value::from_json(&json))
}
