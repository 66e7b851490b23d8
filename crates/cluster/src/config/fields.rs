//! Reading the mappings inside a variable. No complaint quotes a value, which may be a secret.

use std::{collections::BTreeMap, fmt};

use inventory::Value;
pub use secret::Secret;
use serde::Serialize;
use serde_json::Map;

use crate::{Finding, variables::*};

/// The error is a predicate, such as "must be a list" or "has no `url`".
pub(super) type Reading<T> = Result<T, String>;

pub(super) trait Field: Sized {
    fn read(value: &Value) -> Reading<Self>;
}

/// A mapping that is being read. Keys are asked for as `name|alias`.
pub(super) struct Fields {
    unread: Map<String, Value>,
    known: Vec<&'static str>,
    faults: Vec<String>,
}

impl Fields {
    /// Fails with every fault, beginning with the keys that `read` did not ask for.
    pub(super) fn read<T>(value: &Value, read: impl FnOnce(&mut Self) -> T) -> Reading<T> {
        let unread = mapping(value)?.clone();
        let mut fields = Self { unread, known: Vec::new(), faults: Vec::new() };
        let read = read(&mut fields);
        let unknown = |key: &String| format!("has the unknown key {}", near(key, &fields.known));
        let faults: Vec<_> = fields.unread.keys().map(unknown).chain(fields.faults).collect();
        if faults.is_empty() { Ok(read) } else { Err(faults.join(", and ")) }
    }

    /// `None` if it is absent, empty or faulty.
    pub(super) fn with<T>(
        &mut self,
        names: &'static str,
        read: impl FnOnce(&Value) -> Reading<T>,
    ) -> Option<T> {
        self.known.extend(names.split('|'));
        let given =
            names.split('|').filter_map(|name| Some((name, self.unread.shift_remove(name)?)));
        let given: Vec<_> = given.filter(|(_, value)| !value.is_null() && value != "").collect();
        if let [(first, _), (second, _), ..] = &given[..] {
            self.faults.push(format!("has both `{first}` and `{second}`"));
        }
        let (name, value) = given.first()?;
        read(value).map_err(|why| self.faults.push(format!("has `{name}`, which {why}"))).ok()
    }

    /// Reads a required key. On an error it returns a default, which `Fields::read` discards.
    pub(super) fn need_with<T: Default>(
        &mut self,
        names: &'static str,
        read: impl FnOnce(&Value) -> Reading<T>,
    ) -> T {
        let faults = self.faults.len();
        let value = self.with(names, read);
        let name = names.split('|').next().unwrap_or(names);
        self.refuse_if(value.is_none() && faults == self.faults.len(), &format!("has no `{name}`"));
        value.unwrap_or_default()
    }

    pub(super) fn get<T: Field>(&mut self, names: &'static str) -> Option<T> {
        self.with(names, T::read)
    }

    pub(super) fn need<T: Field + Default>(&mut self, names: &'static str) -> T {
        self.need_with(names, T::read)
    }

    pub(super) fn refuse_if(&mut self, faulty: bool, complaint: &str) {
        self.faults.extend(faulty.then(|| complaint.to_owned()));
    }
}

pub(super) fn mapping(value: &Value) -> Reading<&Map<String, Value>> {
    value.as_object().ok_or_else(|| {
        "must be a mapping such as {'key': 'value'}, with every quote and bracket closed".into()
    })
}

/// Quotes a name for an error, unless it looks odd: a misplaced quote can put a secret in a key.
pub(super) fn shown(name: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "-_./@".contains(c);
    if name.len() <= 80 && name.chars().all(plain) {
        format!("`{name}`")
    } else {
        "(not shown)".into()
    }
}

/// `name`, with the one of `known` that may have been meant.
pub(super) fn near(name: &str, known: &[&str]) -> String {
    let lower = |text: &str| text.chars().take(80).collect::<String>().to_lowercase();
    let distance = |known: &str| strsim::damerau_levenshtein(&lower(name), &lower(known));
    match known.iter().map(|known| (distance(known), known)).min() {
        Some((distance, known)) if distance <= known.len().div_ceil(4) => {
            format!("{} (did you mean `{known}`?)", shown(name))
        }
        _ => format!("{} (known: {})", shown(name), known.join(", ")),
    }
}

pub(super) fn one_of(choices: &'static [&'static str]) -> impl Fn(&Value) -> Reading<&'static str> {
    move |value| {
        let choice = choices.iter().copied().find(|choice| value == choice);
        choice.ok_or_else(|| format!("must be one of: {}", choices.join(", ")))
    }
}

pub(super) fn items<T>(
    value: &Value,
    mut read: impl FnMut(&Value) -> Reading<T>,
) -> Reading<Vec<T>> {
    let item = |(item, number)| {
        read(item).map_err(|why| format!("has an item, number {number}, that {why}"))
    };
    value.as_array().ok_or("must be a list")?.iter().zip(1..).map(item).collect()
}

/// Reads a variable and validates it with `read`, reporting an error at the variable's line.
pub(super) fn checked<V: FromVar, T>(
    vars: Vars,
    variable: &Variable<V>,
    read: impl FnOnce(&V) -> Reading<T>,
) -> Option<T> {
    read(&vars.get(variable)?).map_err(|why| vars.reject(variable, why)).ok()
}

/// Reads a name and its secret. Setting only one of the two is an error.
pub(super) fn together(
    vars: Vars,
    name: &Variable<Word>,
    secret: &Variable<Secret>,
) -> Option<(String, Secret)> {
    match (vars.get(name), vars.get(secret)) {
        (Some(name), Some(secret)) => return Some((name.0, secret)),
        (Some(_), None) if !vars.is_given(secret) => vars.reject(name, format!("needs {secret}")),
        (None, Some(_)) if vars.location(name).is_none() => {
            vars.reject(secret, format!("needs {name}"))
        }
        _ => {}
    }
    None
}

/// Reports a warning that reads "NAME `complaint`".
pub(super) fn warn<T>(vars: Vars, variable: &Variable<T>, complaint: impl fmt::Display) {
    vars.report(variable, Finding::warning("variable", format!("{variable} {complaint}")));
}

impl Field for String {
    fn read(value: &Value) -> Reading<Self> {
        text(value).ok_or_else(|| "must be one line of text".into())
    }
}

impl Field for bool {
    fn read(value: &Value) -> Reading<Self> {
        text(value).as_deref().and_then(truth).ok_or_else(|| "must be true or false".into())
    }
}

impl<T: Field> Field for Vec<T> {
    fn read(value: &Value) -> Reading<Self> {
        items(value, T::read)
    }
}

impl<T: Field> Field for BTreeMap<String, T> {
    fn read(value: &Value) -> Reading<Self> {
        let entry = |(key, value): (&String, _)| {
            Ok((
                key.clone(),
                T::read(value).map_err(|why| format!("has {}, which {why}", shown(key)))?,
            ))
        };
        mapping(value)?.iter().map(entry).collect()
    }
}

/// Words, of which there is at least one.
pub(super) fn some_words(value: &Value) -> Reading<Vec<String>> {
    Some(Vec::read(value)?).filter(|words| !words.is_empty()).ok_or_else(|| "is empty".into())
}

/// A number that fits Origin's `int32` and is not negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Count(pub(super) i32);

const COUNT: &str = "a whole number from 0 to 2147483647";

impl Field for Count {
    fn read(value: &Value) -> Reading<Self> {
        let number = text(value).and_then(|text| text.parse().ok()).filter(|&number| number >= 0);
        number.map(Self).ok_or_else(|| format!("must be {COUNT}"))
    }
}

impl FromVar for Count {
    fn from_var(var: &inventory::Var) -> Result<Self, String> {
        Self::read(&var.value).map_err(|_| COUNT.into())
    }
}

pub(super) fn positive(value: &Value) -> Reading<Count> {
    Count::read(value)
        .ok()
        .filter(|count| count.0 > 0)
        .ok_or_else(|| "must be a number above 0".into())
}

impl Field for Secret {
    fn read(value: &Value) -> Reading<Self> {
        // As a number, 1.10 or 0123 would be another password.
        let text = value.as_str().ok_or("must be text in quotes")?;
        Ok(Self::new(text.to_owned()))
    }
}

/// Implements `FromVar` and `Field` for an enum of names.
macro_rules! choice {
    ($kind:ty) => {
        impl $crate::variables::FromVar for $kind {
            fn from_var(var: &inventory::Var) -> Result<Self, String> {
                let names = <Self as strum::VariantNames>::VARIANTS;
                let parsed = var.value.as_str().and_then(|text| text.parse().ok());
                parsed.ok_or_else(|| format!("one of: {}", names.join(", ")))
            }
        }

        impl $crate::config::fields::Field for $kind {
            fn read(value: &inventory::Value) -> Result<Self, String> {
                let names = <Self as strum::VariantNames>::VARIANTS;
                let name = $crate::config::fields::one_of(names)(value)?;
                name.parse().map_err(|error| format!("{error}"))
            }
        }
    };
}
pub(super) use choice;
