//! Python 3's integers and floats.

use serde_json::Number;

/// Reads an unsigned number that fills `token`. One that JSON cannot hold counts as none.
pub(super) fn parse(token: &str) -> Option<Number> {
    let token = token.to_ascii_lowercase();
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(rest) = token.strip_prefix(prefix) {
            let digits = digits(rest.strip_prefix('_').unwrap_or(rest), radix)?;
            return u64::from_str_radix(&digits, radix).ok().map(Number::from);
        }
    }
    if let Some(digits) = digits(&token, 10) {
        // A leading zero, as in the mode 0644, is a syntax error.
        let integer: u64 = digits.parse().ok()?;
        return (integer == 0 || !digits.starts_with('0')).then(|| integer.into());
    }
    let mut runs = token.split(['.', 'e', '+', '-']);
    if !runs.all(|run| run.is_empty() || digits(run, 10).is_some()) {
        return None;
    }
    Number::from_f64(token.replace('_', "").parse().ok()?)
}

pub(super) fn negate(number: &Number) -> Option<Number> {
    match number.as_i128() {
        Some(integer) => Number::from_i128(-integer),
        None => Number::from_f64(-number.as_f64()?),
    }
}

/// The digits of `text`, which may have single underscores between them.
fn digits(text: &str, radix: u32) -> Option<String> {
    let is_run = |run: &str| !run.is_empty() && run.chars().all(|c| c.is_digit(radix));
    text.split('_').all(is_run).then(|| text.replace('_', ""))
}
