//! The test `version`, after Python's `LooseVersion`.

use std::cmp::Ordering;

use minijinja::Value;

use super::Call;
use crate::error::{Fault, Result};
use crate::python;

/// As in Python 2, a number sorts before a word.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part<'a> {
    Number(u128),
    Word(&'a [u8]),
}

fn parts(version: &str) -> impl Iterator<Item = Part<'_>> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_lowercase());
    let runs = version
        .split('.')
        .flat_map(move |it| it.as_bytes().chunk_by(move |a, b| class(a) == class(b)));
    runs.map(|run| {
        let number = str::from_utf8(run).ok().and_then(|digits| digits.parse().ok());
        number.map_or(Part::Word(run), Part::Number)
    })
}

pub(super) fn compare(call: &mut Call) -> Result<Value> {
    let other = python::text(&call.required(0, "version")?)?;
    let (mut ours, mut theirs) = (call.text()?, other.as_str());
    if call.flag(2, "strict") {
        // `StrictVersion` takes 3.9 for 3.9.0.
        (ours, theirs) = (ours.trim_end_matches(".0"), theirs.trim_end_matches(".0"));
    }
    let holds = match call.text_or(1, "operator", "eq")?.as_str() {
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        _ => return Err(Fault::unsuitable()),
    };
    Ok(holds(parts(ours).cmp(parts(theirs))).into())
}
