//! Private keys.

use std::fmt;
use std::sync::Arc;

use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{self, KeySize};
use aws_lc_rs::signature::{
    ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey,
};
use base64::prelude::*;
use rcgen::{KeyPair, PublicKeyData as _};

use crate::{Error, armor};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    Rsa2048,
    Rsa4096,
    EcdsaP256,
}

/// A private key with its text. Cheap to clone.
#[derive(Clone)]
pub struct Key {
    pem: Arc<str>,
    pair: Arc<KeyPair>,
}

impl Key {
    /// A new key, in PKCS#1 or SEC1: the forms that OpenShift 3 writes itself, and so reads
    /// everywhere. rcgen writes only PKCS#8.
    pub fn generate(kind: KeyKind) -> Result<Key, Error> {
        let pem = match kind {
            KeyKind::Rsa2048 => generate_rsa(KeySize::Rsa2048),
            KeyKind::Rsa4096 => generate_rsa(KeySize::Rsa4096),
            KeyKind::EcdsaP256 => generate_p256(),
        };
        Key::parse(pem.ok_or(Error::Crypto("generate a key"))?.as_bytes())
    }

    /// Reads the first PKCS#1, PKCS#8 or SEC1 key, whatever other blocks surround it.
    pub fn parse(pem: &[u8]) -> Result<Key, Error> {
        let (text, block) =
            armor::find(pem, "private key", |label| label.ends_with("PRIVATE KEY"))?;
        if block.tag().starts_with("ENCRYPTED") || block.headers().get("DEK-Info").is_some() {
            return Err(Error::EncryptedKey);
        }
        let pair = KeyPair::try_from(block.contents()).map_err(|_| Error::UnusableKey)?;
        Ok(Key { pem: text.into(), pair: Arc::new(pair) })
    }

    /// For a key that was parsed, exactly the text that it was parsed from.
    pub fn pem(&self) -> &str {
        &self.pem
    }

    /// The public half, as a `PUBLIC KEY` block.
    pub fn public_pem(&self) -> String {
        self.pair.public_key_pem()
    }

    /// How the service account tokens that Kubernetes signs with this RSA key begin.
    pub fn token_header(&self) -> String {
        let id =
            BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, &self.pair.subject_public_key_info()));
        BASE64_URL_SAFE_NO_PAD.encode(format!(r#"{{"alg":"RS256","kid":"{id}"}}"#)) + "."
    }

    /// Whether this RSA key signed a service account's token.
    pub fn has_signed(&self, token: &str) -> bool {
        let (signed, signature) = token.rsplit_once('.').unwrap_or_default();
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap_or_default();
        let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, self.pair.der_bytes());
        key.verify(signed.as_bytes(), &signature).is_ok()
    }

    pub(crate) fn pair(&self) -> &KeyPair {
        &self.pair
    }

    /// This RSA key in PKCS#8, the only form that Java reads.
    pub(crate) fn pkcs8(&self) -> Vec<u8> {
        let der = self.pair.serialized_der();
        let converted = rsa::KeyPair::from_der(der).ok().and_then(|it| it.as_der().ok());
        converted.map_or_else(|| der.into(), |it| it.as_ref().into())
    }

    pub(crate) fn is_rsa(&self) -> bool {
        self.pair.algorithm() == &rcgen::PKCS_RSA_SHA256
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key").finish_non_exhaustive()
    }
}

fn generate_rsa(size: KeySize) -> Option<String> {
    let pkcs8 = rsa::KeyPair::generate(size).ok()?.as_der().ok()?;
    let pkcs1 = yasna::parse_der(pkcs8.as_ref(), |reader| {
        reader.read_sequence(|fields| {
            let _version = fields.next().read_der()?;
            let _algorithm = fields.next().read_der()?;
            fields.next().read_bytes()
        })
    });
    Some(armor::encode("RSA PRIVATE KEY", &pkcs1.ok()?))
}

fn generate_p256() -> Option<String> {
    let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_ASN1_SIGNING).ok()?;
    Some(armor::encode("EC PRIVATE KEY", pair.private_key().as_der().ok()?.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_of_either_form_is_given_in_pkcs8() {
        let pkcs8 = Key::generate(KeyKind::Rsa2048).unwrap().pkcs8();
        rsa::KeyPair::from_pkcs8(&pkcs8).unwrap();
        let parsed = Key::parse(armor::encode("PRIVATE KEY", &pkcs8).as_bytes()).unwrap();
        assert_eq!(parsed.pkcs8(), pkcs8);
    }
}
