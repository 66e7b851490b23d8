//! The types that PyYAML gives to plain scalars. They are YAML 1.1's: `yes` is true, `0644` is
//! octal and `22:22` is in base 60. A date, and a number that JSON cannot hold, stay text.

use serde_json::Number;

use super::events::Tag;
use crate::Value;

pub(super) fn resolve(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        _ => integer(text).or_else(|| float(text)).map_or_else(|| text.into(), Value::Number),
    }
}

/// `text` as the type that `tag` demands, if it can be read so.
pub(super) fn cast(text: &str, tag: Tag) -> Option<Value> {
    match tag {
        Tag::String | Tag::Unsafe => Some(text.into()),
        Tag::Null => Some(Value::Null),
        Tag::Boolean => Some(resolve(&text.to_lowercase())).filter(Value::is_boolean),
        Tag::Integer => integer(text).map(Value::Number),
        Tag::Float => {
            float(text).or_else(|| Number::from_f64(text.parse().ok()?)).map(Value::Number)
        }
        Tag::Vault | Tag::Collection | Tag::Unknown => None,
    }
}

fn integer(text: &str) -> Option<Number> {
    let (sign, body) = signed(text);
    let magnitude = if let Some(rest) = body.strip_prefix("0b") {
        digits(rest, 2)
    } else if let Some(rest) = body.strip_prefix("0x") {
        digits(rest, 16)
    } else if body.starts_with('0') {
        digits(body, 8)
    } else {
        sexagesimal(body)
    };
    Number::from_i128(i128::from(sign) * magnitude?)
}

/// Needs a point, and a sign on any exponent.
fn float(text: &str) -> Option<Number> {
    let (sign, body) = signed(text);
    let (whole, rest) = body.split_once('.')?;
    let (fraction, exponent) = rest.split_at(rest.find(['e', 'E']).unwrap_or(rest.len()));
    let is_decimal = |run: &str| run.chars().all(|c| c.is_ascii_digit() || c == '_');
    let first = if whole.is_empty() && body == text { fraction } else { whole };
    if !starts_with_digit(first) || !is_decimal(fraction) {
        return None;
    }
    let decimal = if whole.contains(':') && exponent.is_empty() {
        format!("{}.{fraction}", sexagesimal(whole)?)
    } else if is_decimal(whole) && (exponent.is_empty() || exponent.contains(['+', '-'])) {
        format!("{whole}.{fraction}")
    } else {
        return None;
    };
    let magnitude: f64 = (decimal.replace('_', "") + exponent).parse().ok()?;
    Number::from_f64(f64::from(sign) * magnitude)
}

fn signed(text: &str) -> (i8, &str) {
    match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// A decimal number, then any number of places in base 60, each after a colon.
fn sexagesimal(text: &str) -> Option<i128> {
    let mut places = text.split(':');
    let first = digits(places.next().filter(|first| starts_with_digit(first))?, 10)?;
    places.try_fold(first, |total, place| {
        let is_place = matches!(place.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
        total.checked_mul(60)?.checked_add(digits(place, 10).filter(|_| is_place)?)
    })
}

fn digits(text: &str, radix: u32) -> Option<i128> {
    let is_valid = text.chars().all(|c| c.is_digit(radix) || c == '_');
    is_valid.then(|| i128::from_str_radix(&text.replace('_', ""), radix).ok()).flatten()
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}
