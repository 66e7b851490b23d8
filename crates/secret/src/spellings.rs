//! The forms in which a secret may turn up.

use base64::{Engine as _, prelude::BASE64_STANDARD_NO_PAD};

use crate::is_plain;

const LONGEST_ENCODED: usize = 4096;

/// JSON, YAML, TOML, shells and systemd escape text by adding and doubling these. With them left
/// out of both a secret and the text, one search finds it at any depth of quoting.
pub(crate) fn is_quoting(byte: u8) -> bool {
    matches!(byte, b'\\' | b'"' | b'\'' | b'$' | b'%' | b'`')
}

pub(crate) fn of(secret: &str) -> Vec<String> {
    let mut all = vec![secret.trim().to_owned()];
    // A diff shows a text line by line, and a server may quote the token of `Bearer TOKEN` alone.
    let lines = secret.lines().map(str::trim).filter(|it| !it.starts_with("-----"));
    all.extend(
        lines.filter(|line| line.len() < secret.len() && !is_plain(line)).map(str::to_owned),
    );
    let parts = secret.split(|c: char| c.is_whitespace() || ",;=".contains(c));
    all.extend(parts.filter(|part| looks_generated(part)).map(str::to_owned));

    // A longer secret is a file, which is encoded only as the data of a Secret.
    if secret.len() > LONGEST_ENCODED {
        return all;
    }
    let json = serde_json::to_string(secret).unwrap_or_default();
    let go = json.replace('<', r"\u003c").replace('>', r"\u003e").replace('&', r"\u0026");
    all.extend([json, go, percent_encoded(secret)]);
    all.extend(in_base64(secret.as_bytes()));
    all
}

fn looks_generated(part: &str) -> bool {
    part.len() >= 8
        && part.contains(|c: char| c.is_ascii_digit())
        && !part.contains('.')
        && !is_plain(part)
}

fn percent_encoded(text: &str) -> String {
    let encode = |byte: u8| match byte {
        b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}

/// The secret in base64: alone, and at each of its three possible offsets in a longer text such as
/// `user:password`. There the end characters depend on their neighbours, so they are left off.
fn in_base64(bytes: &[u8]) -> impl Iterator<Item = String> {
    let within = (0..3).filter_map(|offset: usize| {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], bytes].concat());
        let own = encoded.get((offset * 4).div_ceil(3)..(offset + bytes.len()) * 4 / 3)?;
        Some(own.to_owned())
    });
    within.chain([BASE64_STANDARD_NO_PAD.encode(bytes)]).filter(|encoded| encoded.len() >= 7)
}
