//! The certificates in a bundle, beside a key, or in a kubeconfig.

use base64::prelude::*;

use crate::Certificate;

const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
const END: &str = "-----END CERTIFICATE-----";
const KUBECONFIG_FIELDS: [&str; 2] = ["certificate-authority-data:", "client-certificate-data:"];

type Successor<'a> = dyn FnMut(&Certificate) -> Option<Certificate> + 'a;

/// Every readable certificate of `text`, in order.
pub fn certificates_in(text: &[u8]) -> Vec<Certificate> {
    let mut found = Vec::new();
    replace_in(text, |certificate| {
        found.push(certificate.clone());
        None
    });
    found
}

/// `text` with each certificate replaced by what `successor` returns for it, if anything. `None` if
/// that changes nothing.
pub fn replace_in(
    text: &[u8],
    mut successor: impl FnMut(&Certificate) -> Option<Certificate>,
) -> Option<String> {
    let text = str::from_utf8(text).ok()?;
    let blocks = in_blocks(text, &mut successor);
    let line = |line: &str| in_field(line, &mut successor).unwrap_or_else(|| line.to_owned());
    Some(blocks.split_inclusive('\n').map(line).collect::<String>()).filter(|new| new != text)
}

fn in_blocks(text: &str, successor: &mut Successor) -> String {
    let piece = |piece: &str| {
        let replaced = piece.rfind(BEGIN).and_then(|start| {
            let (before, block) = piece.split_at(start);
            let old = Certificate::parse(block.as_bytes()).ok()?;
            let new = successor(&old).filter(|new| !new.same_as(&old))?;
            Some(format!("{before}{}", new.alone().trim_end()))
        });
        replaced.unwrap_or_else(|| piece.to_owned())
    };
    text.split_inclusive(END).map(piece).collect()
}

fn in_field(line: &str, successor: &mut Successor) -> Option<String> {
    let (_, data) = KUBECONFIG_FIELDS.iter().find_map(|field| line.split_once(field))?;
    let data = data.trim().trim_matches(['"', '\'']);
    let old = String::from_utf8(BASE64_STANDARD.decode(data).ok()?).ok()?;
    let new = in_blocks(&old, successor);
    (new != old).then(|| line.replacen(data, &BASE64_STANDARD.encode(new), 1))
}
