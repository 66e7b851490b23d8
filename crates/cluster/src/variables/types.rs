//! The types that variables are read as, in the spellings that inventories use.

use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, Ipv6Addr},
    num::NonZeroU16,
};

use inventory::{Value, Var};
use ipnet::{Ipv4Net, Ipv6Net};
use secret::Secret;
use serde_json::Map;
use strum::VariantNames;

use crate::{Deployment, PodNetwork, StorageKind, Termination, Version};

pub trait FromVar: Sized {
    /// Whether `name=` is a value, rather than a way to leave it unset.
    const MAY_BE_EMPTY: bool = false;

    /// The error completes "NAME must be …".
    fn from_var(var: &Var) -> Result<Self, String>;
}

/// Text without white space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word(pub String);

/// A host name or an address, in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DnsName(pub String);

/// Words, as a list or separated by commas.
#[derive(Clone, Debug, Default)]
pub struct List(pub Vec<String>);

/// A program's flags, each with its values.
#[derive(Clone, Debug, Default)]
pub struct Arguments(pub BTreeMap<String, Vec<String>>);

/// An absolute path that needs no escaping in any file that names it.
#[derive(Clone, Debug)]
pub struct Folder(pub String);

/// A [`Folder`] that is only a parent of others, so it may be `/`, kept as an empty string.
#[derive(Clone, Debug)]
pub struct Parent(pub String);

/// One of the variants of an addon's own enum.
#[derive(Clone, Copy, Debug)]
pub struct OneOf<T>(pub T);

/// An amount of memory, disk or processor, as Kubernetes spells it.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Quantity(pub String);

/// Text that may have several lines, such as a whole file.
#[derive(Clone, Debug)]
pub struct Lines(pub String);

/// The same, with passwords in it.
#[derive(Clone, Debug)]
pub struct SecretLines(pub Secret);

/// A mapping of names to text.
#[derive(Clone, Debug, Default)]
pub struct Pairs(pub BTreeMap<String, String>);

/// Part of another program's configuration.
#[derive(Clone, Debug, Default)]
pub struct Settings(Map<String, Value>);

impl From<Value> for Settings {
    fn from(fields: Value) -> Self {
        if let Value::Object(fields) = fields { Self(fields) } else { Self::default() }
    }
}

impl Settings {
    /// Merges these settings over `ours`, recursing into mappings.
    pub fn over(&self, mut ours: Value) -> Value {
        fn lay(ours: &mut Value, theirs: &Map<String, Value>) {
            for (name, value) in theirs {
                match (&mut ours[name], value) {
                    (place @ Value::Object(_), Value::Object(fields)) => lay(place, fields),
                    (place, _) => *place = value.clone(),
                }
            }
        }
        lay(&mut ours, &self.0);
        ours
    }
}

/// A number is taken as it was written: `3.10` is not 3.1.
pub(super) fn scalar(var: &Var) -> Option<String> {
    match &var.value {
        Value::Number(_) => Some(var.text.clone()),
        other => text(other),
    }
}

/// A scalar inside a list or mapping, as one line of text.
pub(crate) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => (!text.contains(char::is_control)).then(|| text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A literal in quotes, or with JSON's `true` in it, is text to the inventory, and is parsed
/// later by Ansible's templates or by openshift-ansible.
pub(crate) fn structure(var: &Var) -> Value {
    let parse = |text: &str| {
        let literal = || inventory::python_literal(text).filter(|_| text.starts_with(['[', '{']));
        serde_json::from_str(text).ok().or_else(literal)
    };
    var.value.as_str().and_then(parse).unwrap_or_else(|| var.value.clone())
}

fn expect<T>(value: Option<T>, var: &Var, expected: &str) -> Result<T, String> {
    let commented = var.value.as_str().is_some_and(|text| text.contains(" #"));
    let hint = if commented { "; a comment on its line counts as part of the value" } else { "" };
    value.ok_or_else(|| format!("{expected}{hint}"))
}

macro_rules! parsed {
    ($($kind:ty: $expected:expr;)*) => {$(
        impl FromVar for $kind {
            fn from_var(var: &Var) -> Result<Self, String> {
                expect(scalar(var).and_then(|text| text.parse().ok()), var, &$expected)
            }
        }
    )*};
}

parsed! {
    u8: "a number up to 255";
    u16: "a number up to 65535";
    u32: "a whole number";
    NonZeroU16: "a number from 1 to 65535";
    f64: "a number";
    Ipv4Addr: "an IPv4 address";
    Ipv4Net: "an IPv4 range such as 10.128.0.0/14";
    Ipv6Addr: "an IPv6 address";
    Ipv6Net: "an IPv6 range such as fd12:3456:789a::/55";
    Version: "a version such as 3.11";
    Deployment: format!("one of: {}", Deployment::VARIANTS.join(", "));
    StorageKind: format!("one of: {}", StorageKind::VARIANTS.join(", "));
    Termination: format!("one of: {}", Termination::VARIANTS.join(", "));
    PodNetwork: format!("one of: {}", PodNetwork::VARIANTS.join(", "));
}

impl<T: std::str::FromStr + VariantNames> FromVar for OneOf<T> {
    fn from_var(var: &Var) -> Result<Self, String> {
        let chosen = scalar(var).and_then(|text| text.parse().ok());
        expect(chosen.map(Self), var, &format!("one of: {}", T::VARIANTS.join(", ")))
    }
}

impl Quantity {
    /// In bytes or cores. `None` unless it is a positive number with a known unit.
    pub fn amount(&self) -> Option<f64> {
        let number = self.0.trim_end_matches(char::is_alphabetic);
        let position =
            |units: [&'static str; 4]| (1..).zip(units).find(|it| it.1 == &self.0[number.len()..]);
        let unit = match &self.0[number.len()..] {
            "" => 1.0,
            "m" => 0.001,
            _ => position(["k", "M", "G", "T"])
                .map(|(power, _)| 1000f64.powi(power))
                .or(position(["Ki", "Mi", "Gi", "Ti"]).map(|(power, _)| 1024f64.powi(power)))?,
        };
        let is_plain = number.bytes().all(|it| it.is_ascii_digit() || it == b'.');
        Some(number.parse::<f64>().ok().filter(|it| is_plain && *it > 0.0)? * unit)
    }
}

impl FromVar for Quantity {
    fn from_var(var: &Var) -> Result<Self, String> {
        let given = scalar(var).map(Self).filter(|it| it.amount().is_some());
        expect(given, var, "an amount such as 2Gi, 500M or 100m")
    }
}

impl FromVar for SecretLines {
    fn from_var(var: &Var) -> Result<Self, String> {
        Lines::from_var(var).map(|it| Self(Secret::new(it.0)))
    }
}

impl FromVar for Lines {
    fn from_var(var: &Var) -> Result<Self, String> {
        let text = var.value.as_str().filter(|it| !it.contains('\0'));
        expect(text.map(|it| Self(it.to_owned())), var, "text")
    }
}

pub fn truth(word: &str) -> Option<bool> {
    match word.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}

impl FromVar for bool {
    fn from_var(var: &Var) -> Result<Self, String> {
        expect(scalar(var).as_deref().and_then(truth), var, "true or false")
    }
}

impl FromVar for String {
    const MAY_BE_EMPTY: bool = true;

    fn from_var(var: &Var) -> Result<Self, String> {
        expect(scalar(var), var, "one line of text")
    }
}

impl FromVar for Secret {
    fn from_var(var: &Var) -> Result<Self, String> {
        // Use the text as written, even if it looks like a number or a list.
        let text = var.value.as_str().unwrap_or(&var.text);
        expect(
            (!text.contains(char::is_control)).then(|| Self::new(text.to_owned())),
            var,
            "one line of text",
        )
    }
}

impl FromVar for Word {
    fn from_var(var: &Var) -> Result<Self, String> {
        expect(scalar(var).filter(|text| is_word(text)).map(Self), var, "one word")
    }
}

pub(crate) fn is_word(text: &str) -> bool {
    !text.is_empty()
        && !text.contains(|c: char| c.is_whitespace() || c.is_control() || "\"'".contains(c))
}

impl DnsName {
    pub fn parse(text: &str) -> Option<Self> {
        let is_label = |label: &str| {
            let inner = label.trim_matches('-');
            inner == label
                && (1..=63).contains(&label.len())
                && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        };
        (text.len() <= 253 && text.split('.').all(is_label))
            .then(|| Self(text.to_ascii_lowercase()))
    }
}

impl FromVar for DnsName {
    fn from_var(var: &Var) -> Result<Self, String> {
        expect(
            scalar(var).as_deref().and_then(Self::parse),
            var,
            "a host name of letters, digits, `-` and `.`",
        )
    }
}

impl FromVar for Folder {
    fn from_var(var: &Var) -> Result<Self, String> {
        let is_plain = |path: &String| {
            path.starts_with('/')
                && !path.contains(['"', '\\', '#'])
                && !path.split('/').any(|part| part == "..")
        };
        let path = scalar(var).map(|path| path.trim_end_matches('/').to_owned()).filter(is_plain);
        expect(path.map(Self), var, "an absolute path below /, without `..`, `\"`, `\\` or `#`")
    }
}

impl FromVar for Parent {
    fn from_var(var: &Var) -> Result<Self, String> {
        if var.value == "/" {
            Ok(Self(String::new()))
        } else {
            Folder::from_var(var).map(|it| Self(it.0))
        }
    }
}

impl FromVar for Pairs {
    fn from_var(var: &Var) -> Result<Self, String> {
        let pair = |(name, value): (&String, &Value)| Some((name.clone(), text(value)?));
        let pairs = structure(var).as_object().and_then(|pairs| pairs.iter().map(pair).collect());
        expect(pairs.map(Self), var, "a mapping such as {'name': 'text'}")
    }
}

impl FromVar for List {
    fn from_var(var: &Var) -> Result<Self, String> {
        let words = match structure(var) {
            Value::Array(items) => items.iter().map(text).collect(),
            _ => scalar(var).map(|text| {
                text.split(',')
                    .map(str::trim)
                    .filter(|word| !word.is_empty())
                    .map(str::to_owned)
                    .collect()
            }),
        };
        let words = words.filter(|words: &Vec<String>| {
            words.iter().all(|word| is_word(word) && !word.starts_with('['))
        });
        expect(words.map(Self), var, "a list of words, or words separated by commas")
    }
}

impl FromVar for Arguments {
    fn from_var(var: &Var) -> Result<Self, String> {
        let flag = |(name, values): (&String, &Value)| {
            let values = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
            Some((
                is_word(name).then(|| name.clone())?,
                values.iter().map(text).collect::<Option<_>>()?,
            ))
        };
        let flags = structure(var).as_object().and_then(|flags| flags.iter().map(flag).collect());
        expect(
            flags.map(Self),
            var,
            "a mapping such as {'flag': ['value']}, with every quote and bracket closed",
        )
    }
}

impl FromVar for Vec<Value> {
    fn from_var(var: &Var) -> Result<Self, String> {
        let expected = "a list such as [{'key': 'value'}], with every quote and bracket closed, and True or False capitalised";
        expect(structure(var).as_array().cloned(), var, expected)
    }
}

impl FromVar for Settings {
    fn from_var(var: &Var) -> Result<Self, String> {
        fn has_none(value: &Value) -> bool {
            match value {
                Value::Array(items) => items.iter().any(has_none),
                Value::Object(fields) => fields.values().any(has_none),
                other => other.is_null(),
            }
        }
        let fields = Some(structure(var))
            .filter(|value| !has_none(value))
            .and_then(|value| value.as_object().cloned());
        expect(
            fields.map(Self),
            var,
            "a mapping such as {'section': {'key': 'value'}}, without None",
        )
    }
}

impl FromVar for Value {
    fn from_var(var: &Var) -> Result<Self, String> {
        Ok(structure(var))
    }
}
