//! What can go wrong. No message holds any part of a key or token.

use jiff::Timestamp;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no {0} in PEM form was found")]
    NotFound(&'static str),
    #[error("the {0} is damaged")]
    Damaged(&'static str),
    #[error("the private key is protected by a passphrase")]
    EncryptedKey,
    #[error(
        "the private key is damaged, or is neither RSA of 2048 bits or more nor on a NIST curve"
    )]
    UnusableKey,
    #[error("the certificate request's signature does not verify")]
    BadRequestSignature,

    #[error("the CA has a certificate but no private key")]
    AuthorityKeyMissing,
    #[error("the CA's private key does not belong to its certificate")]
    AuthorityKeyMismatch,
    #[error("the CA's certificate does not allow it to sign certificates")]
    NotAnAuthority,
    #[error("another CA signed it, and only that one can extend it")]
    NotSelfSigned,
    #[error("the CA expired at {0}")]
    AuthorityExpired(Timestamp),
    #[error("signatures by the CA's kind of key cannot be verified; RSA, P-256 and P-384 can")]
    AuthorityUnverifiable,

    #[error("{0:?} cannot be a DNS name in a certificate, which must be ASCII")]
    InvalidName(String),
    #[error("a certificate cannot last {0} days")]
    InvalidLifetime(u32),
    #[error("a certificate cannot hold the date {0}")]
    InvalidDate(Timestamp),

    #[error("the kubeconfig is not valid YAML of the expected shape")]
    MalformedKubeconfig,
    #[error("the kubeconfig has no {0}")]
    IncompleteKubeconfig(&'static str),

    #[error("the cryptography library failed to {0}")]
    Crypto(&'static str),
}
