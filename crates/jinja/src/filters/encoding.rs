//! Filters that write a value in some format, or read it from one.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use inventory::Value as Json;
use minijinja::Value;
use serde::Serialize;
use serde_json::ser::{Formatter, PrettyFormatter, Serializer};

use super::{Call, Filter};
use crate::error::{Fault, Result};
use crate::value;

pub(super) const FILTERS: &[(&str, Filter)] = &[
    ("b64decode", b64decode),
    ("b64encode", |call| Ok(BASE64_STANDARD.encode(call.text()?).into())),
    ("from_json", from_json),
    ("from_yaml", from_yaml),
    ("quote", |call| Ok(quote(call.text()?).into())),
    ("to_json", |call| to_json(call, None)),
    ("to_nice_json", |call| to_json(call, Some(4))),
    ("to_nice_yaml", to_yaml),
    ("to_yaml", to_yaml),
];

/// The YAML library recurses with large frames.
const YAML_STACK_BYTES: usize = 64 << 20;

/// What starting the YAML library counts as.
const YAML_STEPS: usize = 100;

const MAX_INDENT: usize = 16;

fn b64decode(call: &mut Call) -> Result<Value> {
    let text: String = call.text()?.split_whitespace().collect();
    let bytes = BASE64_STANDARD.decode(text).or(Err(Fault::unsuitable()))?;
    String::from_utf8(bytes).map(Value::from).or(Err(Fault::unsuitable()))
}

/// Python's `shlex.quote`, to the byte.
fn quote(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c);
    if !text.is_empty() && text.chars().all(is_safe) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r#"'"'"'"#))
}

fn read<E>(parsed: Result<Json, E>) -> Result<Value> {
    parsed.map(|json| value::from_json(&json)).or(Err(Fault::unsuitable()))
}

fn from_json(call: &mut Call) -> Result<Value> {
    let text = call.text()?;
    value::check_parsed_size(text)?;
    read(serde_json::from_str(text))
}

fn from_yaml(call: &mut Call) -> Result<Value> {
    let Some(text) = call.subject.as_str() else { return Ok(call.subject.clone()) };
    call.frame.spend(YAML_STEPS + text.len() / 4)?;
    stacker::grow(YAML_STACK_BYTES, || read(serde_saphyr::from_str(text)))
}

fn to_yaml(call: &mut Call) -> Result<Value> {
    // Layout does not change what the text means.
    let _ = ["indent", "width", "default_flow_style"].map(|name| call.named(name));
    call.frame.spend(YAML_STEPS)?;
    let mut json = value::to_json(call.subject)?;
    json.sort_all_objects();
    let text = stacker::grow(YAML_STACK_BYTES, || serde_saphyr::to_string(&json));
    text.map(Value::from).or(Err(Fault::unsuitable()))
}

/// With an indent of its own, it is the nice form, which also sorts.
fn to_json(call: &Call, indent: Option<usize>) -> Result<Value> {
    let mut json = value::to_json(call.subject)?;
    if call.named("sort_keys").map_or(indent.is_some(), |flag| flag.is_true()) {
        json.sort_all_objects();
    }
    let mut bytes = Vec::new();
    match call.optional(0, "indent").and_then(|width| width.as_usize()).or(indent) {
        Some(width) => {
            let margin = [b' '; MAX_INDENT].get(..width).ok_or_else(Fault::unsuitable)?;
            let pretty = PrettyFormatter::with_indent(margin);
            json.serialize(&mut Serializer::with_formatter(&mut bytes, pretty))
        }
        None => json.serialize(&mut Serializer::with_formatter(&mut bytes, Spaced)),
    }
    .or(Err(Fault::unsuitable()))?;
    let mut ascii = String::new();
    for unit in String::from_utf8_lossy(&bytes).encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(byte.into()),
            _ => ascii.push_str(&format!("\\u{unit:04x}")),
        }
    }
    Ok(ascii.into())
}

/// Python's separators.
struct Spaced;

impl Formatter for Spaced {
    fn begin_array_value<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.begin_array_value(out, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }
}
