//! Vault formats 1.1 and 1.2: AES-256 in counter mode under an HMAC, both keyed by PBKDF2.

use std::num::NonZeroU32;

use aws_lc_rs::cipher::{AES_256, DecryptingKey, DecryptionContext, UnboundCipherKey};
use aws_lc_rs::{hmac, pbkdf2};

pub(super) const MARKER: &str = "$ANSIBLE_VAULT;";
const ITERATIONS: u32 = 10_000;
const KEY_BYTES: usize = 32;
const BLOCK_BYTES: usize = 16;
const TAG_BYTES: usize = 32;

pub(super) struct Envelope {
    salt: Vec<u8>,
    tag: Vec<u8>,
    ciphertext: Vec<u8>,
}

/// What follows the first word of the header, if `text` is a vault.
pub(super) fn strip_marker(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix(MARKER)
}

impl Envelope {
    /// The error says what is damaged.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let text = strip_marker(text).ok_or("it does not start with $ANSIBLE_VAULT")?;
        let (header, body) = text.split_once(['\n', '\r']).unwrap_or((text, ""));
        if !matches!(Vec::from_iter(header.trim().split(';'))[..], ["1.1" | "1.2", "AES256", ..]) {
            return Err("its first line does not end in version 1.1 or 1.2 and AES256");
        }
        Self::from_body(body).ok_or("it is cut short, or is not all hexadecimal digits")
    }

    /// The body is the hexadecimal of three lines of hexadecimal.
    fn from_body(body: &str) -> Option<Self> {
        let lines = hex::decode(String::from_iter(body.split_whitespace())).ok()?;
        let mut parts = lines.splitn(3, |&byte| byte == b'\n').map(|line| hex::decode(line).ok());
        let (salt, tag, ciphertext) = (parts.next()??, parts.next()??, parts.next()??);
        let is_whole = tag.len() == TAG_BYTES
            && !ciphertext.is_empty()
            && ciphertext.len().is_multiple_of(BLOCK_BYTES);
        is_whole.then_some(Self { salt, tag, ciphertext })
    }

    /// The plain text, if `password` is the right one.
    pub fn open(&self, password: &[u8]) -> Option<Vec<u8>> {
        let mut keys = [0; 2 * KEY_BYTES + BLOCK_BYTES];
        let iterations = NonZeroU32::new(ITERATIONS)?;
        pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, iterations, &self.salt, password, &mut keys);
        let (cipher_key, rest) = keys.split_at(KEY_BYTES);
        let (tag_key, counter) = rest.split_at(KEY_BYTES);
        let tag_key = hmac::Key::new(hmac::HMAC_SHA256, tag_key);
        hmac::verify(&tag_key, &self.ciphertext, &self.tag).ok()?;

        let cipher = DecryptingKey::ctr(UnboundCipherKey::new(&AES_256, cipher_key).ok()?).ok()?;
        let mut plain = self.ciphertext.clone();
        cipher.decrypt(&mut plain, DecryptionContext::Iv128(counter.try_into().ok()?)).ok()?;
        let padding = usize::from(*plain.last()?);
        plain.truncate(plain.len().checked_sub(padding)?);
        Some(plain)
    }
}
