//! PEM, the text form of keys and certificates.

use pem::{EncodeConfig, LineEnding, Pem};

use crate::Error;

/// The whole of `bytes` as text, and its first block with a wanted label. `what` names it in errors.
pub(crate) fn find<'a>(
    bytes: &'a [u8],
    what: &'static str,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<(&'a str, Pem), Error> {
    let text = str::from_utf8(bytes).map_err(|_| Error::NotFound(what))?;
    let blocks = pem::parse_many(text).map_err(|_| Error::Damaged(what))?;
    let block =
        blocks.into_iter().find(|block| is_wanted(block.tag())).ok_or(Error::NotFound(what))?;
    Ok((text, block))
}

pub(crate) fn encode(label: &str, der: &[u8]) -> String {
    pem::encode_config(&Pem::new(label, der), EncodeConfig::new().set_line_ending(LineEnding::LF))
}
