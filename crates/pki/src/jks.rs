//! Java's key stores, the only form in which Elasticsearch's image takes its keys.
//!
//! The same input gives the same bytes, so that an apply finds nothing to change. The passwords are
//! the image's and public: what protects a store is the Secret that holds it.

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY as SHA1, digest};
use yasna::models::ObjectIdentifier;

use crate::{Certificate, Pair};

const MAGIC: u32 = 0xFEED_FEED;
const VERSION: u32 = 2;
const KEY_ENTRY: u32 = 1;
const TRUSTED_ENTRY: u32 = 2;
/// Sun's scheme for a private key.
const PROTECTION: &[u64] = &[1, 3, 6, 1, 4, 1, 42, 2, 17, 1, 1];
/// What Java hashes between the password and the store.
const WHITENER: &[u8] = b"Mighty Aphrodite";

/// A store of `pair`, whose chain ends with `issuer`.
pub fn key_store(pair: &Pair, issuer: &Certificate, password: &str) -> Vec<u8> {
    let key = protected(&pair.key.pkcs8(), password);
    let entry = [
        head(KEY_ENTRY, &pair.certificate.subject().common_name),
        sized(&key),
        2u32.to_be_bytes().into(),
        certificate(&pair.certificate),
        certificate(issuer),
    ];
    store(&[entry.concat()], password)
}

pub fn trust_store(authorities: &[Certificate], password: &str) -> Vec<u8> {
    let entry =
        |(number, it)| [head(TRUSTED_ENTRY, &format!("ca-{number}")), certificate(it)].concat();
    store(&Vec::from_iter(authorities.iter().enumerate().map(entry)), password)
}

fn store(entries: &[Vec<u8>], password: &str) -> Vec<u8> {
    let header = [MAGIC, VERSION, entries.len() as u32].map(u32::to_be_bytes).concat();
    let body = [header, entries.concat()].concat();
    let seal = sha1(&[&wide(password), WHITENER, &body]);
    [body, seal].concat()
}

/// An entry's kind, its alias, and its date, which is the epoch.
fn head(kind: u32, alias: &str) -> Vec<u8> {
    [&kind.to_be_bytes()[..], &text(alias), &0u64.to_be_bytes()].concat()
}

fn certificate(certificate: &Certificate) -> Vec<u8> {
    [text("X.509"), sized(certificate.der())].concat()
}

/// The key under a stream of chained hashes, between its salt and its checksum.
fn protected(key: &[u8], password: &str) -> Vec<u8> {
    let (password, salt) = (wide(password), sha1(&[key]));
    let blocks = std::iter::successors(Some(salt.clone()), |last| Some(sha1(&[&password, last])));
    let hidden = key.iter().zip(blocks.skip(1).flatten()).map(|(byte, mask)| byte ^ mask);
    let whole = [salt.clone(), hidden.collect(), sha1(&[&password, key])].concat();
    yasna::construct_der(|writer| {
        writer.write_sequence(|info| {
            info.next().write_sequence(|scheme| {
                scheme.next().write_oid(&ObjectIdentifier::from_slice(PROTECTION));
                scheme.next().write_null();
            });
            info.next().write_bytes(&whole);
        });
    })
}

fn sha1(parts: &[&[u8]]) -> Vec<u8> {
    digest(&SHA1, &parts.concat()).as_ref().into()
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_be_bytes).collect()
}

fn text(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}
