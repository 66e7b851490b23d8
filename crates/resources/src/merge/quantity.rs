//! The server respells quantities: `0.5` comes back as `500m`, and `1024Mi` as `1Gi`.

use serde_json::Value;

pub(super) fn held_at(path: &str) -> bool {
    [".requests.", ".limits.", ".capacity.", ".hard."].iter().any(|parent| path.contains(parent))
}

pub(super) fn equal(a: &Value, b: &Value) -> bool {
    thousandths(a).is_some_and(|a| Some(a) == thousandths(b))
}

fn thousandths(value: &Value) -> Option<i128> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = |prefix: &str| {
        ["k", "m", "g", "t", "p", "e"].iter().zip(1..).find(|(p, _)| p.eq_ignore_ascii_case(prefix))
    };
    let scale = match text.strip_prefix(number)? {
        "m" => 1.0,
        "" => 1e3,
        suffix => match suffix.strip_suffix('i') {
            Some(prefix) => 1e3 * 1024_f64.powi(power(prefix)?.1),
            None => 1e3 * 1000_f64.powi(power(suffix)?.1),
        },
    };
    Some((number.parse::<f64>().ok()? * scale).round() as i128)
}
