//! Ansible Vault's format 1.1, for writing.

use std::num::NonZeroU32;

use aws_lc_rs::{
    cipher::{AES_256, EncryptingKey, EncryptionContext, UnboundCipherKey},
    hmac, pbkdf2,
};

/// Its name, and the password in it.
pub const PASSWORD_FILE: (&str, &str) = ("vault-pass", "open sesame");

pub fn encrypt(plain: &str) -> String {
    let (salt, mut keys, rounds) = ([7; 32], [0; 80], NonZeroU32::new(10_000).unwrap());
    let password = PASSWORD_FILE.1.as_bytes();
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA256, rounds, &salt, password, &mut keys);
    let mut data = plain.as_bytes().to_vec();
    let padding = 16 - data.len() % 16;
    data.resize(data.len() + padding, padding as u8);
    let key = EncryptingKey::ctr(UnboundCipherKey::new(&AES_256, &keys[..32]).unwrap()).unwrap();
    let counter = EncryptionContext::Iv128(keys[64..].try_into().unwrap());
    key.less_safe_encrypt(&mut data, counter).unwrap();
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &keys[32..64]), &data);
    let body = [&salt, tag.as_ref(), &data].map(hex::encode).join("\n");
    format!("$ANSIBLE_VAULT;1.1;AES256\n{}\n", hex::encode(body))
}
